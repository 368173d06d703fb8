# On EU clusters, pulls every image of a Deployment, StatefulSet, DaemonSet or Job from a private mirror.
apiVersion: tranche.dev/v1alpha1
kind: PolicyOverride
metadata:
  name: eu-mirror
  namespace: policies
spec:
  clusterSelector:
    matchLabels: { region: eu }
  executionTier: 0
  patch:
    - op: replace
      select: $.spec.template.spec.containers[*].image
      path: /spec/template/spec/containers/#0/image
      # nginx and docker.io/library/nginx are the same image, and get the same name.
      value: &mirrored |-
        {{- $image := .SelectedItem | trimPrefix "mirror.example.com/" | trimPrefix "docker.io/" -}}
        mirror.example.com/{{ if not (contains "/" $image) }}library/{{ end }}{{ $image }}
    - op: replace
      select: $.spec.template.spec.initContainers[*].image
      path: /spec/template/spec/initContainers/#0/image
      value: *mirrored
---
# A later tier sees the rewritten images, so only workloads that use the mirror get its pull secret.
apiVersion: tranche.dev/v1alpha1
kind: PolicyOverride
metadata:
  name: eu-pull-secret
  namespace: policies
spec:
  clusterSelector:
    matchLabels: { region: eu }
  executionTier: 1
  match:
    - select: $.spec.template.spec['containers', 'initContainers'][*].image
      matchRegex: ^mirror\.example\.com/
    - select: $.spec.template.spec.imagePullSecrets[*].name
      matchValue: mirror
      negate: true
  patch:
    # Makes the list only where there is none, so that other pull secrets stay.
    - op: add
      select: $.spec.template[?(@.containers || @.initContainers) && !@.imagePullSecrets]
      path: /spec/template/spec/imagePullSecrets
      value: []
    - op: add
      path: /spec/template/spec/imagePullSecrets/-
      value: { name: mirror }
