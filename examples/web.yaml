# Runs a Deployment on every cluster: canary first, then stage, then prod.
# A cluster passes only once the new Pods are ready.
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
      # Leave time to pull the image and to start every Pod.
      progressDeadline: 5m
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
                          image: nginx:1.28
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  name: web
  namespace: policies
placementRef: { apiGroup: cluster.open-cluster-management.io, kind: Placement, name: fleet }
subjects:
  - { apiGroup: policy.open-cluster-management.io, kind: Policy, name: web }
