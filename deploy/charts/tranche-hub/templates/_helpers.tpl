{{/* A cluster has one hub, so names are fixed and do not follow the release's. */}}
{{- define "hub.labels" -}}
app.kubernetes.io/part-of: tranche
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "hub.user" -}}
system:serviceaccount:{{ .Release.Namespace }}:tranche-hub
{{- end }}

{{- define "hub.scheme" -}}
{{ if .Values.tls.secretName }}https{{ else }}http{{ end }}
{{- end }}

{{/* What both pods share. Service links would set TRANCHE_* variables, which are flags. */}}
{{- define "hub.pod" -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }
  {{- with .Values.podSecurityContext }}{{ toYaml . | nindent 2 }}{{ end }}
{{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $.Values $field }}
{{ dict $field . | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- define "hub.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* In base64. It is drawn once for a rendering, and an upgrade keeps the one in use. */}}
{{- define "hub.valkeyPassword" -}}
{{- if not .Release.valkeyPassword }}
{{- $kept := dig "data" "password" "" (lookup "v1" "Secret" .Release.Namespace "tranche-valkey") }}
{{- $_ := set .Release "valkeyPassword" ($kept | default (randAlphaNum 32 | b64enc)) }}
{{- end }}
{{- .Release.valkeyPassword }}
{{- end }}

{{- define "hub.valkeyPasswordEnv" -}}
- name: VALKEY_PASSWORD
  valueFrom:
    secretKeyRef:
      name: {{ .Values.redis.valkey.passwordSecret | default "tranche-valkey" | quote }}
      key: password
{{- end }}

{{/* Hub and Valkey read the password at their start, so both must restart when it changes. */}}
{{- define "hub.podAnnotations" -}}
{{- $annotations := deepCopy .Values.podAnnotations }}
{{- if and (eq .Values.redis.mode "valkey") (not .Values.redis.valkey.passwordSecret) }}
{{- $_ := set $annotations "checksum/valkey-password" (include "hub.valkeyPassword" . | sha256sum) }}
{{- end }}
{{- toYaml $annotations }}
{{- end }}

{{- define "hub.proxyEnv" -}}
{{- if .urlSecret }}
- name: HTTPS_PROXY
  valueFrom:
    secretKeyRef: { name: {{ quote .urlSecret }}, key: url }
{{- else if .url }}
- { name: HTTPS_PROXY, value: {{ quote .url }} }
{{- end }}
{{- if or .url .urlSecret }}
- { name: NO_PROXY, value: {{ concat (list ".svc" ".cluster.local") (.noProxy | default list) | join "," | quote }} }
{{- end }}
{{- end }}

{{- define "hub.databaseEnv" -}}
{{- with .Values.database.urlSecret }}
- name: TRANCHE_DATABASE_URL
  valueFrom:
    secretKeyRef: { name: {{ quote . }}, key: url }
{{- end }}
{{- end }}
