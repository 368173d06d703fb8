{{/* Its rights on its own cluster. Those on the hub come from `tranche join`. */}}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" "tranche-agent" "namespace" .Release.Namespace) | toJson }}
{{- $role := ternary "cluster-admin" "tranche-agent" .Values.rbac.clusterAdmin }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tranche-agent
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "agent.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  # A binding's role cannot change, so each role has a binding of its own name.
  name: {{ ternary "tranche-agent-admin" "tranche-agent" .Values.rbac.clusterAdmin }}
  labels: {{- include "agent.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role }} }
subjects: {{ $subjects }}
{{- if not .Values.rbac.clusterAdmin }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tranche-agent
  labels: {{- include "agent.labels" . | nindent 4 }}
rules:
  - apiGroups: ['']
    resources: [namespaces, nodes]
    verbs: [get, list, watch]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [clusterclaims]
    verbs: [get, list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  # To judge health: watched workloads, and the pods of those that roll out, soak or are unhealthy.
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: [list, watch]
  {{- with .Values.rbac.rules }}{{ toYaml . | nindent 2 }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tranche-agent-policies
  namespace: {{ include "agent.clusterName" . | quote }}
  labels: {{- include "agent.labels" . | nindent 4 }}
rules:
  - apiGroups: [policy.open-cluster-management.io]
    resources: [policies, configurationpolicies, certificatepolicies, operatorpolicies]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [policy.open-cluster-management.io]
    resources: [policies/status, configurationpolicies/status, certificatepolicies/status, operatorpolicies/status]
    verbs: [patch]
  - apiGroups: ['']
    resources: [secrets, configmaps]
    verbs: [get, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tranche-agent-token
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "agent.labels" . | nindent 4 }}
rules:
  # An apply that creates is authorized by name, so it needs no right to create other Secrets.
  - apiGroups: ['']
    resources: [secrets]
    resourceNames: [tranche-hub-token, tranche-hub-key]
    verbs: [get, create, patch]
{{- range $name, $namespace := dict "tranche-agent-policies" .Values.clusterName "tranche-agent-token" .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "agent.labels" $ | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects: {{ $subjects }}
{{- end }}
{{- end }}
