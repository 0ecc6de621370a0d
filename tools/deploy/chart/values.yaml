image:
  # Where you pushed the image of tools/deploy/Dockerfile. Required.
  repository: ""
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# A Secret with the keys `bus` and `store`, the URLs of NATS and PostgreSQL, and `admin-token`.
secret: vivarium

# A Secret whose keys appear as files in /etc/vivarium/files: certificates and credentials that the URLs name, or bots.
filesSecret: ""

# Every node's configuration, as TOML. The chart sets `udp_ports` and `clients_per_port` from `gate` below.
config: ""

log: info

# The annotations by which many Prometheus installations find pods.
podAnnotations:
  prometheus.io/scrape: "true"
  prometheus.io/port: "7700"

service:
  type: ClusterIP
  port: 80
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
  # A gate takes this many of its machine's ports for netcode, and one each for QUIC and WebSocket.
  udpPorts: 8
  clientsPerPort: 256
