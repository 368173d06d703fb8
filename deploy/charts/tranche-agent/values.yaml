# The name that was given to `tranche join`. Required.
clusterName: ''

image:
  # No image is published. Build the Dockerfile, push the result, and name it here.
  repository: tranche
  # The chart's appVersion by default.
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

hub:
  # The Secret that `tranche join` makes. Its key `kubeconfig` leads to the hub.
  secretName: tranche-hub-kubeconfig
  # Turn this off if that kubeconfig holds anything but a token from `tranche join`.
  renewToken: true
  # A gateway to dial instead, such as wss://gateway.example.com.
  url: ''
  # The Secret that `tranche join --gateway` makes.
  joinSecretName: tranche-hub-join
  # Trusts that Secret's `ca.crt`, which `tranche join --hub-ca-file` adds.
  privateCa: false

rbac:
  # Policies may manage any kind, so by default the agent may too.
  clusterAdmin: true
  # Otherwise: rules for what your policies manage or look up, each with get, list, watch and update.
  # The namespace named like the cluster must then exist before the chart is installed.
  rules: []

logLevel: info
extraEnv: []

# A proxy on the way to the hub. The cluster's own API server and Services are reached directly.
proxy:
  # Such as http://proxy.example.com:3128.
  url: ''
  # In its place, for a URL with a password: a Secret whose key `url` holds it.
  urlSecret: ''
  # More names, domains and address ranges to reach directly.
  noProxy: []

resources:
  requests: { cpu: 20m, memory: 128Mi }
  limits: { memory: 512Mi }
# On OpenShift, set these three to null.
podSecurityContext:
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
podAnnotations: {}
priorityClassName: ''
nodeSelector: {}
tolerations: []
affinity: {}
