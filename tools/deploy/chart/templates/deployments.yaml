{{- range $role := list "login" "center" "scene" "bots" }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "vivarium.metadata" (list $ $role) | nindent 2 }}
spec:
  replicas: {{ (get $.Values $role).replicas }}
  # A new node is ready before an old one leaves, so that its work has somewhere to go.
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: {{- include "vivarium.labels" (list $ $role) | nindent 6 }}
  template: {{- include "vivarium.pod" (list $ $role) | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "vivarium.metadata" (list $ $role) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "vivarium.labels" (list $ $role) | nindent 6 }}
{{- end }}
