{{- if .Values.admission.enabled }}
{{- range $name, $spec := tpl (.Files.Get "files/admission.yaml") . | fromYaml }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tranche-{{ $name }}
  labels: {{- include "hub.labels" $ | nindent 4 }}
spec:
  failurePolicy: Fail
  {{- toYaml $spec | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tranche-{{ $name }}
  labels: {{- include "hub.labels" $ | nindent 4 }}
spec:
  policyName: tranche-{{ $name }}
  validationActions: [{{ hasSuffix "-advice" $name | ternary "Warn" "Deny" }}]
{{- end }}
{{- end }}
