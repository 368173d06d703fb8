# Creates a custom resource, and moves on only when its operator reports it ready.
# No operator runs in the sandbox, so each wave waits until you write the status yourself:
#
#   kubectl --kubeconfig CLUSTER_KUBECONFIG -n default patch database orders \
#     --subresource status --type merge -p '{"status": {"phase": "Ready", "version": "17"}}'
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: orders-database
  namespace: policies
spec:
  disabled: false
  remediationAction: enforce
  rolloutStrategy:
    type: ProgressivePerGroup
    waitingClusters: Preview
    progressivePerGroup:
      mandatoryDecisionGroups:
        - groupName: canary
      progressDeadline: 30m
  policy-templates:
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: database-kind
        spec:
          object-templates:
            - complianceType: musthave
              objectDefinition:
                apiVersion: apiextensions.k8s.io/v1
                kind: CustomResourceDefinition
                metadata:
                  name: databases.example.com
                spec:
                  group: example.com
                  scope: Namespaced
                  names: { kind: Database, plural: databases }
                  versions:
                    - name: v1
                      served: true
                      storage: true
                      subresources: { status: {} }
                      schema:
                        openAPIV3Schema:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
    - executionTier: 1
      objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: orders-database
        spec:
          object-templates:
            - complianceType: musthave
              objectDefinition:
                apiVersion: example.com/v1
                kind: Database
                metadata: { name: orders, namespace: default }
                spec:
                  version: '17'
    # The gate names the version, so that a status left from before an upgrade does not open it.
    - executionTier: 2
      objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: orders-database-ready
        spec:
          remediationAction: informOnly
          object-templates:
            - complianceType: musthave
              objectDefinition:
                apiVersion: example.com/v1
                kind: Database
                metadata: { name: orders, namespace: default }
                status:
                  phase: Ready
                  version: '17'
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  name: orders-database
  namespace: policies
placementRef: { apiGroup: cluster.open-cluster-management.io, kind: Placement, name: fleet }
subjects:
  - { apiGroup: policy.open-cluster-management.io, kind: Policy, name: orders-database }
