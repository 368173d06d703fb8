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
