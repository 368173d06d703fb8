{{- $rights := .Files.Get "files/hub-rights.yaml" | fromYaml }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" "tranche-hub" "namespace" .Release.Namespace) | toJson }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tranche-hub
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tranche:hub
  labels: {{- include "hub.labels" . | nindent 4 }}
rules:
  {{- toYaml $rights.everywhere | nindent 2 }}
  {{- if eq .Values.placement "builtin" }}{{ toYaml $rights.builtinPlacement | nindent 2 }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tranche:hub
  labels: {{- include "hub.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'tranche:hub' }
subjects: {{ $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tranche-hub
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
rules: {{- toYaml $rights.ownNamespace | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tranche-hub
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: tranche-hub }
subjects: {{ $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tranche:hub-policy-namespace
  labels: {{- include "hub.labels" . | nindent 4 }}
rules: {{- concat $rights.policyNamespaces .Values.policyNamespaceRules | toYaml | nindent 2 }}
{{- range .Values.policyNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tranche:hub-policy-namespace
  namespace: {{ quote . }}
  labels: {{- include "hub.labels" $ | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'tranche:hub-policy-namespace' }
subjects: {{ $subjects }}
{{- end }}
