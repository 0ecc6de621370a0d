apiVersion: v1
kind: ConfigMap
metadata: {{- include "vivarium.metadata" (list $ "config") | nindent 2 }}
data:
  vivarium.toml: | {{- include "vivarium.config" $ | nindent 4 }}
  {{- if .Values.tlsSecret }}
  login.toml: |
    tls = { certificate = "/etc/vivarium/tls/tls.crt", key = "/etc/vivarium/tls/tls.key" }
    {{- include "vivarium.config" $ | nindent 4 }}
  {{- end }}
