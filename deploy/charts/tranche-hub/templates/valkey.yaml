{{- if eq .Values.redis.mode "valkey" }}
{{- $valkey := .Values.redis.valkey }}
# The queue holds no truth, so one Valkey with no disk is enough.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tranche-valkey
  namespace: {{ .Release.Namespace | quote }}
  labels:
    app.kubernetes.io/name: tranche-valkey
    {{- include "hub.labels" . | nindent 4 }}
spec:
  replicas: 1
  # Two at once would split the hubs between two queues.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: tranche-valkey }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tranche-valkey, app.kubernetes.io/part-of: tranche }
      annotations: {{- include "hub.podAnnotations" . | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "hub.pod" . | nindent 6 }}
      containers:
        - name: valkey
          image: {{ quote $valkey.image }}
          command: [valkey-server]
          args: [--port, '6379', --save, '', --appendonly, 'no', --maxmemory-policy, noeviction, --requirepass, $(VALKEY_PASSWORD)]
          env: {{- include "hub.valkeyPasswordEnv" . | nindent 12 }}
          ports:
            - { name: redis, containerPort: 6379 }
          livenessProbe:
            tcpSocket: { port: redis }
          readinessProbe:
            tcpSocket: { port: redis }
            periodSeconds: 2
          resources: {{- toYaml $valkey.resources | nindent 12 }}
          {{- include "hub.containerSecurity" . | nindent 10 }}
---
apiVersion: v1
kind: Service
metadata:
  name: tranche-valkey
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
spec:
  selector: { app.kubernetes.io/name: tranche-valkey }
  ports:
    - { name: redis, port: 6379, targetPort: redis }
{{- if not $valkey.passwordSecret }}
---
apiVersion: v1
kind: Secret
metadata:
  name: tranche-valkey
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
data:
  password: {{ include "hub.valkeyPassword" . | quote }}
{{- end }}
{{- if $valkey.networkPolicy }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tranche-valkey
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: tranche-valkey }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: tranche-hub }
      ports: [{ port: 6379 }]
{{- end }}
{{- end }}
