# A bad change to ../web.yaml: an upgrade that also scales the Deployment to zero.
# The canary takes it and breaks the guard, so the rollout halts there.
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
    progressivePerGroup:
      mandatoryDecisionGroups:
        - groupName: canary
      # Short enough to watch. A real fleet would soak for minutes or hours.
      minSuccessTime: 3s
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
                  replicas: 0
                  selector:
                    matchLabels: { app: web }
                  template:
                    metadata:
                      labels: { app: web }
                    spec:
                      containers:
                        - name: web
                          image: nginx:1.29
    # A guard. It changes nothing, but a cluster succeeds only while it holds.
    - executionTier: 1
      objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: nothing-scaled-to-zero
        spec:
          remediationAction: informOnly
          object-templates:
            - complianceType: mustnothave
              objectDefinition:
                apiVersion: apps/v1
                kind: Deployment
                metadata:
                  namespace: shop
                spec:
                  replicas: 0
