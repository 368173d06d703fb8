# Clusters for `tranche render web --cluster eu-1 -f examples/ examples/overrides/`, which needs no hub.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: eu-1
  labels: { environment: prod, region: eu }
spec:
  hubAcceptsClient: true
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: us-1
  labels: { environment: prod, region: us }
spec:
  hubAcceptsClient: true
