apiVersion: v1
kind: ConfigMap
metadata: {{- include "vivarium.metadata" (list $ "config") | nindent 2 }}
data:
  vivarium.toml: | {{- include "vivarium.config" $ | nindent 4 }}
