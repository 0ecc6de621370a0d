# Takes every branch of the templates that the defaults do not.
image: { repository: registry.example.org/vivarium, tag: "1.0", pullSecrets: [registry] }
filesSecret: vivarium-files
config: |
  trusted_proxies = ["10.0.0.0/8"]

  [login]
  guests = false
log: "off"
podAnnotations: null
service: { type: LoadBalancer, annotations: { example.org/pool: public } }
center: { resources: null }
scene:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{ matchExpressions: [{ key: example.org/fast, operator: Exists }] }]
bots: { editor: true }
gate:
  udpPorts: 32
  nodeSelector: { example.org/public: "true" }
  tolerations: [{ key: example.org/public, operator: Exists }]
