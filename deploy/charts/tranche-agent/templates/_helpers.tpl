{{- define "agent.labels" -}}
app.kubernetes.io/name: tranche-agent
app.kubernetes.io/part-of: tranche
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "agent.clusterName" -}}
{{ required "set clusterName to the name that was given to tranche join" .Values.clusterName }}
{{- end }}

{{- define "agent.proxyEnv" -}}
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
