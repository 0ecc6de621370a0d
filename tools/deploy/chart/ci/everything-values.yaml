# Takes every branch of the templates that the defaults do not, but for `domain`, which rules out `tlsSecret`.
image: { repository: registry.example.org/vivarium, tag: "1.0", pullSecrets: [registry] }
filesSecret: vivarium-files
tlsSecret: vivarium-tls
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
  udpClients: 4096
  nodeSelector: { example.org/public: "true" }
  tolerations: [{ key: example.org/public, operator: Exists }]
