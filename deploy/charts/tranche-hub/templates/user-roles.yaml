{{- define "hub.fleetRules" -}}
- apiGroups: [cluster.open-cluster-management.io]
  resources: [managedclusters, managedclustersets]
  verbs: [get, list, watch]
- apiGroups: [tranche.dev]
  resources: [fleetstrategies, changefreezes]
  verbs: [get, list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [tranche-standstill]
  verbs: [list]
{{- end }}
{{- define "hub.viewerRules" -}}
- apiGroups: [policy.open-cluster-management.io]
  resources: [policies, policysets, placementbindings, policyautomations]
  verbs: [get, list, watch]
- apiGroups: [tranche.dev]
  resources: [policyrollouts, rolloutrecords, policyoverrides, policyexceptions]
  verbs: [get, list, watch]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [placements, placementdecisions, managedclustersetbindings]
  verbs: [get, list, watch]
- apiGroups: [apps.open-cluster-management.io]
  resources: [placementrules]
  verbs: [get, list, watch]
- apiGroups: ['']
  resources: [events]
  verbs: [get, list, watch]
{{ include "hub.fleetRules" . }}
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tranche:viewer
  labels: {{- include "hub.labels" . | nindent 4 }}
rules: {{- include "hub.viewerRules" . | nindent 2 }}
---
# No PlacementRules, PlacementDecisions or statuses: each could name a cluster of a set that is not bound.
# No PolicyAutomations: they start jobs with the hub's rights.
# No FleetStrategies, ChangeFreezes, PolicyExceptions or orders: they are what holds an author's change back.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tranche:author
  labels: {{- include "hub.labels" . | nindent 4 }}
rules:
  {{- include "hub.viewerRules" . | nindent 2 }}
  - apiGroups: [policy.open-cluster-management.io]
    resources: [policies, policysets, placementbindings]
    verbs: [create, update, patch, delete]
  - apiGroups: [tranche.dev]
    resources: [policyoverrides]
    verbs: [create, update, patch, delete]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [placements, managedclustersetbindings]
    verbs: [create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tranche:approver
  labels: {{- include "hub.labels" . | nindent 4 }}
rules:
  {{- include "hub.viewerRules" . | nindent 2 }}
  - apiGroups: [tranche.dev]
    resources: [policyrollouts]
    verbs: [update, patch]
---
# For whoever handles an incident. Freezes belong to no namespace, so they take a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tranche:responder
  labels: {{- include "hub.labels" . | nindent 4 }}
rules:
  {{- include "hub.viewerRules" . | nindent 2 }}
  - apiGroups: [tranche.dev]
    resources: [policyrollouts]
    verbs: [update, patch, expedite]
  - apiGroups: [tranche.dev]
    resources: [changefreezes, policyexceptions]
    verbs: [create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tranche:strategist
  labels: {{- include "hub.labels" . | nindent 4 }}
rules:
  {{- include "hub.fleetRules" . | nindent 2 }}
  - apiGroups: [tranche.dev]
    resources: [fleetstrategies]
    verbs: [create, update, patch, delete]
---
# Clusters, FleetStrategies and freezes belong to no namespace, so a RoleBinding to the roles above does not show them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tranche:fleet-viewer
  labels: {{- include "hub.labels" . | nindent 4 }}
rules: {{- include "hub.fleetRules" . | nindent 2 }}
