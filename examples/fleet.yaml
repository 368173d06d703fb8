# Which clusters the examples reach, and in which order.
apiVersion: v1
kind: Namespace
metadata:
  name: policies
---
apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSetBinding
metadata:
  name: global
  namespace: policies
spec:
  clusterSet: global
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: fleet
  namespace: policies
spec:
  predicates:
    - requiredClusterSelector:
        labelSelector:
          matchExpressions:
            - { key: environment, operator: In, values: [canary, stage, prod] }
  decisionStrategy:
    groupStrategy:
      decisionGroups:
        - groupName: canary
          groupClusterSelector:
            labelSelector:
              matchLabels: { environment: canary }
        - groupName: stage
          groupClusterSelector:
            labelSelector:
              matchLabels: { environment: stage }
        - groupName: prod
          groupClusterSelector:
            labelSelector:
              matchLabels: { environment: prod }
