{{/* All but the first take a list of the root context and a role. */}}

{{- define "vivarium.config" -}}
{{- if regexMatch "(?m)^\\s*(udp_clients|udp_ports|clients_per_port|quic|udp|domain|tls)\\s*=|^\\s*\\[tls\\]" .Values.config -}}
{{- fail "config cannot set udp_clients, udp_ports, clients_per_port, quic, udp, domain or tls: use the values gate.udpClients, domain and tlsSecret" -}}
{{- end -}}
{{- if and .Values.domain .Values.tlsSecret -}}
{{- fail "set either domain or tlsSecret" -}}
{{- end -}}
udp_clients = {{ .Values.gate.udpClients }}
{{ .Values.config }}
{{- end }}

{{- define "vivarium.labels" -}}
app.kubernetes.io/name: vivarium
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "vivarium.metadata" -}}
name: {{ (first .).Release.Name }}-{{ last . }}
labels: {{- include "vivarium.labels" . | nindent 2 }}
{{- end }}

{{- define "vivarium.pod" -}}
{{- $root := first . -}}
{{- $role := last . -}}
{{- $values := $root.Values -}}
{{- $own := get $values $role -}}
{{- $hasCertificate := and (eq $role "login") (ne $values.tlsSecret "") -}}
metadata:
  labels: {{- include "vivarium.labels" . | nindent 4 }}
  annotations:
    # A node reads its configuration once, so a change has to replace the pods.
    checksum/config: {{ include "vivarium.config" $root | sha256sum | quote }}
    {{- with $values.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  # A scene host may take a minute to move its rooms.
  terminationGracePeriodSeconds: 75
  enableServiceLinks: false
  {{- if ne $role "gate" }}
  {{- /* A gate's sidecar needs the token, and Agones hides it from the gate. */}}
  automountServiceAccountToken: false
  {{- end }}
  {{- if $own.editor }}
  hostUsers: false
  {{- end }}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- with pick $own "nodeSelector" "tolerations" "affinity" }}{{ toYaml . | nindent 2 }}{{ end }}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "vivarium.labels" . | nindent 10 }}
  containers:
    - name: vivarium
      {{- $repository := required "set image.repository to where you pushed the image" $values.image.repository }}
      image: {{ printf "%s:%s" $repository ($values.image.tag | default $root.Chart.AppVersion) | quote }}
      imagePullPolicy: {{ $values.image.pullPolicy }}
      args: [serve, --role, {{ $role }}]
      env:
        - { name: VIVARIUM_HTTP, value: "0.0.0.0:7700" }
        - { name: VIVARIUM_DATA, value: /var/lib/vivarium }
        - { name: VIVARIUM_CONFIG, value: /etc/vivarium/config/{{ ternary "login" "vivarium" $hasCertificate }}.toml }
        - { name: VIVARIUM_LOG, value: {{ quote $values.log }} }
        - name: VIVARIUM_ADMIN_TOKEN
          valueFrom: { secretKeyRef: { name: {{ quote $values.secret }}, key: admin-token } }
        - name: VIVARIUM_METRICS_TOKEN
          valueFrom: { secretKeyRef: { name: {{ quote $values.secret }}, key: metrics-token, optional: true } }
        {{- if and (eq $role "login") $values.domain }}
        - { name: VIVARIUM_DOMAIN, value: {{ quote $values.domain }} }
        {{- end }}
        - name: VIVARIUM_BUS
          valueFrom: { secretKeyRef: { name: {{ quote $values.secret }}, key: bus } }
      {{- /* A gate has no store, and Agones gives it its ports and its liveness probe. */}}
      {{- if ne $role "gate" }}
        - name: VIVARIUM_STORE
          valueFrom: { secretKeyRef: { name: {{ quote $values.secret }}, key: store } }
      ports:
        - { name: http, containerPort: 7700 }
      # Nodes find each other through NATS, ready or not, and none is restarted for what another lacks.
      startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 60 }
      livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5 }
      readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 5, timeoutSeconds: 3 }
      {{- end }}
      {{- if eq $role "login" }}
      # Requests go on arriving until every proxy has heard that the pod is leaving.
      lifecycle: { preStop: { sleep: { seconds: 5 } } }
      {{- end }}
      {{- with $own.resources }}
      resources: {{- toYaml . | nindent 8 }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: { drop: [ALL] }
        {{- if $own.editor }}
        procMount: Unmasked
        seccompProfile: { type: Unconfined }
        appArmorProfile: { type: Unconfined }
        {{- else }}
        seccompProfile: { type: RuntimeDefault }
        {{- end }}
      volumeMounts:
        - { name: data, mountPath: /var/lib/vivarium }
        - { name: tmp, mountPath: /tmp }
        - { name: config, mountPath: /etc/vivarium/config, readOnly: true }
        {{- if $values.filesSecret }}
        - { name: files, mountPath: /etc/vivarium/files, readOnly: true }
        {{- end }}
        {{- if $hasCertificate }}
        - { name: tls, mountPath: /etc/vivarium/tls, readOnly: true }
        {{- end }}
  volumes:
    - { name: data, emptyDir: {} }
    - { name: tmp, emptyDir: {} }
    - { name: config, configMap: { name: {{ $root.Release.Name }}-config } }
    {{- if $hasCertificate }}
    - { name: tls, secret: { secretName: {{ quote $values.tlsSecret }} } }
    {{- end }}
    {{- with $values.filesSecret }}
    - { name: files, secret: { secretName: {{ quote . }} } }
    {{- end }}
{{- end }}
