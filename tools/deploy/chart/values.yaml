image:
  # Where you pushed the image of tools/deploy/Dockerfile. Required.
  repository: ""
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# A Secret with the keys `bus` and `store`, the URLs of NATS and PostgreSQL, and `admin-token`, of at least 16
# characters. It may have `metrics-token` too, with which Prometheus reads /metrics.
secret: vivarium

# A Secret whose keys appear as files in /etc/vivarium/files: certificates and credentials that the URLs name, or bots.
filesSecret: ""

# Login serves HTTPS with a certificate of its own making, unless one of these is set: a name that leads to the
# Service's port 443, for which it gets one by ACME, or a Secret of the type kubernetes.io/tls.
domain: ""
tlsSecret: ""

# Every node's configuration, as TOML. The chart sets `udp_clients` from `gate` below.
config: ""

log: info

# The annotations by which many Prometheus installations find pods.
podAnnotations:
  prometheus.io/scrape: "true"
  prometheus.io/port: "7700"
  prometheus.io/scheme: https

service:
  type: ClusterIP
  port: 80
  httpsPort: 443
  annotations: {}

# Each role also takes `nodeSelector`, `tolerations` and `affinity`. None has a CPU limit: throttling makes ticks late.
login:
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 256Mi }

center:
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 256Mi }

scene:
  replicas: 2
  resources:
    requests: { cpu: "1", memory: 512Mi }

bots:
  replicas: 1
  resources:
    requests: { cpu: "1", memory: 1Gi }
  # Lets the editor's sandbox start: these pods get a user namespace and a whole /proc, and lose seccomp and AppArmor.
  editor: false

gate:
  replicas: 2
  resources:
    requests: { cpu: "1", memory: 256Mi }
  # The most netcode clients on one gate.
  udpClients: 2048
