apiVersion: v1
kind: Service
metadata: {{- include "vivarium.metadata" (list $ "login") | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  {{- if ne .Values.service.type "ClusterIP" }}
  # Keeps each client's own address, which the rate limits go by.
  externalTrafficPolicy: Local
  {{- end }}
  selector: {{- include "vivarium.labels" (list $ "login") | nindent 4 }}
  # A pod's one port takes both. It redirects plain requests, unless they come from `trusted_proxies`.
  ports:
    - { name: https, port: {{ .Values.service.httpsPort }}, targetPort: http }
    - { name: http, port: {{ .Values.service.port }}, targetPort: http }
