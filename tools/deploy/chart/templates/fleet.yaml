# Gates are never allocated: they stay Ready, and login chooses among them. So Agones may replace any of them, and its
# clients move to the others.
apiVersion: agones.dev/v1
kind: Fleet
metadata: {{- include "vivarium.metadata" (list $ "gate") | nindent 2 }}
spec:
  replicas: {{ .Values.gate.replicas }}
  scheduling: Distributed
  # Agones takes no zero here.
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 1 }
  template:
    metadata:
      labels: {{- include "vivarium.labels" (list $ "gate") | nindent 8 }}
    spec:
      # The gate asks the sidecar for the outer numbers by these names.
      ports:
        - { name: http, portPolicy: Dynamic, protocol: TCP, containerPort: 7700 }
        - { name: quic, portPolicy: Dynamic, protocol: UDP, containerPort: 7700 }
        - { name: udp, portPolicy: Dynamic, protocol: UDP, containerPort: 7701 }
      health: { initialDelaySeconds: 30, periodSeconds: 5, failureThreshold: 3 }
      # By default Agones blocks a machine's drain for as long as a game server runs on it.
      eviction: { safe: Always }
      template: {{- include "vivarium.pod" (list $ "gate") | nindent 8 }}
