# Syncs a folder of policies to the hub, and is Ready once they have reached every cluster.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: fleet
  namespace: flux-system
spec:
  url: https://git.example.com/platform/fleet.git
  ref: { branch: main }
  interval: 1m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: policies
  namespace: flux-system
spec:
  sourceRef: { kind: GitRepository, name: fleet }
  path: ./policies
  # A policy that is deleted from Git leaves every cluster. `removal: Staged` makes that go in waves.
  prune: true
  wait: true
  # Flux applies no newer commit while it waits, so a long timeout would hold up a revert.
  # A rollout that takes longer goes on, and Flux turns Ready at the first retry after its end.
  timeout: 2m
  retryInterval: 1m
  interval: 10m
