# A policy as it is written for OCM: it has no strategy, and its Placement has no groups.
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: motd
  namespace: policies
spec:
  disabled: false
  remediationAction: enforce
  policy-templates:
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: motd
        spec:
          object-templates:
            - complianceType: musthave
              objectDefinition:
                apiVersion: v1
                kind: ConfigMap
                metadata:
                  name: motd
                  namespace: default
                data:
                  text: hello
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: everywhere
  namespace: policies
spec: {}
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  name: motd
  namespace: policies
placementRef: { apiGroup: cluster.open-cluster-management.io, kind: Placement, name: everywhere }
subjects:
  - { apiGroup: policy.open-cluster-management.io, kind: Policy, name: motd }
