image:
  # No image is published. Build the Dockerfile, push the result, and name it here.
  repository: tranche
  # The chart's appVersion by default.
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2
# Applies with two replicas or more.
disruptionBudget:
  enabled: true
  maxUnavailable: 1

# builtin, or external where another controller writes PlacementDecisions.
placement: builtin
logLevel: info
# More flags for `tranche hub`, such as --removal-grace=1m.
extraArgs: []
extraEnv: []

# A proxy on the way to webhooks and checks. The cluster's own API server and Services are reached directly.
proxy:
  # Such as http://proxy.example.com:3128.
  url: ''
  # In its place, for a URL with a password: a Secret whose key `url` holds it.
  urlSecret: ''
  # More names, domains and address ranges to reach directly.
  noProxy: []

# How long the audit record of a past rollout is kept, and how many of them in each namespace.
audit:
  days: 400
  records: 5000

# Only in these namespaces may the hub read Secrets, act as a policy's service account and start
# AnsibleJobs. Policies that need none of that work in any namespace. Each must exist already.
policyNamespaces: []
# More RBAC rules for the hub in those namespaces, for other kinds that hub templates look up.
policyNamespaceRules: []

redis:
  # valkey: run one beside the hub. external: use yours. none: one hub works, and the others stand by.
  mode: valkey
  valkey:
    image: valkey/valkey:9.1-alpine
    # A Secret whose key `password` holds letters and digits. Empty makes one, which only
    # `helm install` and `helm upgrade` keep: set this if you deploy what `helm template` prints.
    passwordSecret: ''
    # Lets only the hub connect.
    networkPolicy: true
    resources:
      requests: { cpu: 50m, memory: 64Mi }
      limits: { memory: 256Mi }
  external:
    # A Secret whose key `url` holds rediss://[user]:password@host:port.
    urlSecret: ''
    # For Sentinel: a Secret whose key `sentinels` holds their URLs, with commas between.
    # `url` then has the primary's name in place of host:port.
    sentinelsSecret: ''
    # A Secret whose key `ca.crt` holds the server's CA. Empty trusts the system's.
    caSecret: ''

# PostgreSQL, for clusters that use a gateway.
database:
  # A Secret whose key `url` holds postgres://user:password@host/database?sslmode=verify-full.
  # For a private CA, add the key `ca.crt`, and &sslrootcert=/etc/tranche/database/ca.crt.
  urlSecret: ''

# What agents dial in place of the API server. It needs the database.
gateway:
  enabled: false
  replicas: 2
  # For each pod.
  maxConnections: 15000
  # A Secret of type kubernetes.io/tls. Empty leaves TLS to the Ingress or a load balancer.
  tlsSecret: ''
  service:
    type: ClusterIP
    port: 8443
    annotations: {}
  # Its controller must pass WebSockets, and bear 30 s of silence on one.
  ingress:
    enabled: false
    host: ''
    className: ''
    # Empty uses the controller's default certificate.
    tlsSecret: ''
    annotations: {}
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }

tls:
  # A Secret of type kubernetes.io/tls. Empty serves plain HTTP.
  secretName: ''

service:
  type: ClusterIP
  port: 8080
  annotations: {}

# These two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
  # With TLS: how Prometheus verifies the hub, such as `ca` and `serverName`.
  tlsConfig: {}
alerts:
  enabled: false
  labels: {}

# The FleetStrategy `recommended`, which puts every policy into waves. Install the CRDs first.
fleetStrategy:
  enabled: false
  spec:
    mode: Required
    stages:
      - name: canary
        clusterSelector: { matchLabels: { environment: canary } }
      - name: stage
        clusterSelector: { matchLabels: { environment: stage } }
      - name: prod
        clusterSelector: { matchLabels: { environment: prod } }
        waveSizes: [1, 10%, 50%]
    rolloutStrategy:
      type: ProgressivePerGroup
      progressivePerGroup:
        minSuccessTime: 10m
        progressDeadline: 30m
        mandatoryDecisionGroups:
          - groupName: canary
      # A cluster that lacks the label is among the others, and may well be in production.
      requireApproval: [prod, others]
      groupSettings:
        - { name: prod, minSuccessTime: 30m, progressDeadline: 1h }

admission:
  # Holds the rules that RBAC cannot express. Without it, authors can bind any cluster set,
  # and any approver can expedite, or approve in another's name.
  enabled: true
  # The longest life that an agent may ask for its token: 30 days.
  maxAgentTokenSeconds: 2592000

resources:
  requests: { cpu: 250m, memory: 512Mi }
  limits: { memory: 2Gi }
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
