# Syncs a folder of policies to the hub. Install deploy/argocd/health.yaml first, or Argo CD judges by compliance.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: policies
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/fleet.git
    targetRevision: main
    path: policies
  destination:
    server: https://kubernetes.default.svc
    namespace: policies
  syncPolicy:
    automated:
      # A policy that is deleted from Git leaves every cluster. `removal: Staged` makes that go in waves.
      prune: true
      selfHeal: true
    syncOptions:
      # A large policy does not fit in kubectl's last-applied annotation.
      - ServerSideApply=true
