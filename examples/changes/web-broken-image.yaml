# A bad change to ../web.yaml: an image that cannot be pulled.
# The canary's old Pods stay up, its new one never starts, and the rollout halts there.
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: web
  namespace: policies
spec:
  disabled: false
  remediationAction: enforce
  rolloutStrategy:
    type: ProgressivePerGroup
    # Until its turn a cluster goes on enforcing what it has, and reports what the change would do.
    waitingClusters: Preview
    progressivePerGroup:
      mandatoryDecisionGroups:
        - groupName: canary
      # Short enough to watch. A real fleet would soak for minutes or hours.
      minSuccessTime: 3s
      # A cluster may recover until its deadline, so this is how long you wait for the halt.
      progressDeadline: 15s
  policy-templates:
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: web
        spec:
          object-templates:
            - complianceType: musthave
              objectDefinition:
                apiVersion: v1
                kind: Namespace
                metadata:
                  name: shop
            - complianceType: musthave
              objectDefinition:
                apiVersion: apps/v1
                kind: Deployment
                metadata:
                  name: web
                  namespace: shop
                spec:
                  replicas: 3
                  selector:
                    matchLabels: { app: web }
                  template:
                    metadata:
                      labels: { app: web }
                    spec:
                      containers:
                        - name: web
                          image: nginx:broken
