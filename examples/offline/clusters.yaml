# Clusters for `tranche plan`, which needs no hub.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: canary-1
  labels: { environment: canary }
spec:
  hubAcceptsClient: true
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: stage-1
  labels: { environment: stage }
spec:
  hubAcceptsClient: true
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: stage-2
  labels: { environment: stage }
spec:
  hubAcceptsClient: true
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: prod-1
  labels: { environment: prod }
spec:
  hubAcceptsClient: true
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: prod-2
  labels: { environment: prod }
spec:
  hubAcceptsClient: true
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: prod-3
  labels: { environment: prod }
spec:
  hubAcceptsClient: true
