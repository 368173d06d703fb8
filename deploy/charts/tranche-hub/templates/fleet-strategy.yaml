{{- if .Values.fleetStrategy.enabled }}
apiVersion: tranche.dev/v1alpha1
kind: FleetStrategy
metadata:
  name: recommended
  labels: {{- include "hub.labels" . | nindent 4 }}
spec: {{- toYaml .Values.fleetStrategy.spec | nindent 2 }}
{{- end }}
