# Closes a namespace to traffic from other namespaces, a tenth of the fleet at a time.
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: isolate-payments
  namespace: policies
spec:
  disabled: false
  remediationAction: enforce
  rolloutStrategy:
    type: Progressive
    waitingClusters: Preview
    progressive:
      mandatoryDecisionGroups:
        - groupName: canary
      maxConcurrency: 10%
      progressDeadline: 5m
  policy-templates:
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: isolate-payments
        spec:
          object-templates:
            - complianceType: musthave
              objectDefinition:
                apiVersion: v1
                kind: Namespace
                metadata:
                  name: payments
            # With mustonlyhave, a rule that someone adds by hand is taken out again.
            - complianceType: mustonlyhave
              objectDefinition:
                apiVersion: networking.k8s.io/v1
                kind: NetworkPolicy
                metadata:
                  name: same-namespace-only
                  namespace: payments
                spec:
                  podSelector: {}
                  policyTypes: [Ingress]
                  ingress:
                    - from:
                        - podSelector: {}
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  name: isolate-payments
  namespace: policies
placementRef: { apiGroup: cluster.open-cluster-management.io, kind: Placement, name: fleet }
subjects:
  - { apiGroup: policy.open-cluster-management.io, kind: Policy, name: isolate-payments }
