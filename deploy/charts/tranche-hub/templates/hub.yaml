{{- $redis := .Values.redis }}
{{- $redisCa := and (eq $redis.mode "external") $redis.external.caSecret }}
{{- $scheme := include "hub.scheme" . | upper }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tranche-hub
  namespace: {{ .Release.Namespace | quote }}
  labels:
    app.kubernetes.io/name: tranche-hub
    {{- include "hub.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: tranche-hub }
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tranche-hub
        {{- include "hub.labels" . | nindent 8 }}
      annotations: {{- include "hub.podAnnotations" . | nindent 8 }}
    spec:
      serviceAccountName: tranche-hub
      {{- include "hub.pod" . | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: tranche-hub }
      containers:
        - name: hub
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - hub
            - --listen=:8080
            - --placement={{ .Values.placement }}
            - --audit-days={{ int .Values.audit.days }}
            - --audit-records={{ int .Values.audit.records }}
            - --log-level={{ .Values.logLevel }}
            {{- if .Values.tls.secretName }}
            - --tls-cert-file=/etc/tranche/tls/tls.crt
            - --tls-key-file=/etc/tranche/tls/tls.key
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- if eq $redis.mode "valkey" }}
            {{- include "hub.valkeyPasswordEnv" . | nindent 12 }}
            - name: TRANCHE_REDIS_URL
              value: redis://:$(VALKEY_PASSWORD)@tranche-valkey:6379
            {{- else if eq $redis.mode "external" }}
            - name: TRANCHE_REDIS_URL
              valueFrom:
                secretKeyRef:
                  name: {{ required "redis.mode=external needs redis.external.urlSecret" $redis.external.urlSecret | quote }}
                  key: url
            {{- with $redis.external.sentinelsSecret }}
            - name: TRANCHE_REDIS_SENTINELS
              valueFrom:
                secretKeyRef: { name: {{ quote . }}, key: sentinels }
            {{- end }}
            {{- end }}
            {{- if $redisCa }}
            - name: TRANCHE_REDIS_CA_FILE
              value: /etc/tranche/redis/ca.crt
            {{- end }}
            {{- include "hub.databaseEnv" . | nindent 12 }}
            {{- include "hub.proxyEnv" .Values.proxy | nindent 12 }}
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /livez, port: http, scheme: {{ $scheme }} }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /livez, port: http, scheme: {{ $scheme }} }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http, scheme: {{ $scheme }} }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          {{- include "hub.containerSecurity" . | nindent 10 }}
          volumeMounts:
            {{- if .Values.database.urlSecret }}
            - { name: database, mountPath: /etc/tranche/database, readOnly: true }
            {{- end }}
            {{- if .Values.tls.secretName }}
            - { name: tls, mountPath: /etc/tranche/tls, readOnly: true }
            {{- end }}
            {{- if $redisCa }}
            - { name: redis-ca, mountPath: /etc/tranche/redis, readOnly: true }
            {{- end }}
      volumes:
        {{- with .Values.database.urlSecret }}
        - name: database
          secret: { secretName: {{ quote . }} }
        {{- end }}
        {{- with .Values.tls.secretName }}
        - name: tls
          secret: { secretName: {{ quote . }} }
        {{- end }}
        {{- with $redisCa }}
        - name: redis-ca
          secret:
            secretName: {{ quote . }}
            items: [{ key: ca.crt, path: ca.crt }]
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: tranche-hub
  namespace: {{ .Release.Namespace | quote }}
  labels:
    app.kubernetes.io/name: tranche-hub
    {{- include "hub.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: { app.kubernetes.io/name: tranche-hub }
  ports:
    - name: http
      port: {{ .Values.service.port }}
      targetPort: http
      appProtocol: {{ include "hub.scheme" . }}
{{- if and .Values.disruptionBudget.enabled (gt (int .Values.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tranche-hub
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.disruptionBudget.maxUnavailable }}
  # While Redis is away no hub is ready, and that must not stop a node from draining.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: tranche-hub }
{{- end }}
