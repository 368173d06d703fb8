# The policy that the guides change: one ConfigMap, in waves. It needs examples/fleet.yaml.
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: settings
  namespace: policies
spec:
  disabled: false
  remediationAction: enforce
  rolloutStrategy:
    type: ProgressivePerGroup
    waitingClusters: Preview
    # It has no soak, so that the guides are quick.
    progressivePerGroup:
      mandatoryDecisionGroups:
        - groupName: canary
      progressDeadline: 10m
  policy-templates:
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: settings
        spec:
          object-templates:
            - complianceType: musthave
              recordDiff: InStatus
              objectDefinition:
                apiVersion: v1
                kind: ConfigMap
                metadata:
                  name: settings
                  namespace: default
                data:
                  colour: blue
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  name: settings
  namespace: policies
placementRef: { apiGroup: cluster.open-cluster-management.io, kind: Placement, name: fleet }
subjects:
  - { apiGroup: policy.open-cluster-management.io, kind: Policy, name: settings }
