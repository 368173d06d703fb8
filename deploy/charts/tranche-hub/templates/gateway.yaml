{{- $gateway := .Values.gateway }}
{{- if $gateway.enabled }}
{{- $_ := required "gateway.enabled needs database.urlSecret" .Values.database.urlSecret }}
{{- $scheme := ternary "https" "http" (ne $gateway.tlsSecret "") }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tranche-gateway
  namespace: {{ .Release.Namespace | quote }}
  labels:
    app.kubernetes.io/name: tranche-gateway
    {{- include "hub.labels" . | nindent 4 }}
spec:
  replicas: {{ $gateway.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: tranche-gateway }
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tranche-gateway
        {{- include "hub.labels" . | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      # It faces the network, and needs nothing of the API server.
      automountServiceAccountToken: false
      {{- include "hub.pod" . | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: tranche-gateway }
      containers:
        - name: gateway
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - gateway
            - --listen=:8443
            - --metrics-listen=:8080
            - --max-connections={{ int $gateway.maxConnections }}
            - --log-level={{ .Values.logLevel }}
            {{- if $gateway.tlsSecret }}
            - --tls-cert-file=/etc/tranche/tls/tls.crt
            - --tls-key-file=/etc/tranche/tls/tls.key
            {{- end }}
          env: {{- include "hub.databaseEnv" . | nindent 12 }}
          ports:
            - { name: agents, containerPort: 8443 }
            - { name: metrics, containerPort: 8080 }
          livenessProbe:
            httpGet: { path: /livez, port: agents, scheme: {{ upper $scheme }} }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: agents, scheme: {{ upper $scheme }} }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml $gateway.resources | nindent 12 }}
          {{- include "hub.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - { name: database, mountPath: /etc/tranche/database, readOnly: true }
            {{- if $gateway.tlsSecret }}
            - { name: tls, mountPath: /etc/tranche/tls, readOnly: true }
            {{- end }}
      volumes:
        - name: database
          secret: { secretName: {{ quote .Values.database.urlSecret }} }
        {{- with $gateway.tlsSecret }}
        - name: tls
          secret: { secretName: {{ quote . }} }
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: tranche-gateway
  namespace: {{ .Release.Namespace | quote }}
  labels:
    app.kubernetes.io/name: tranche-gateway
    {{- include "hub.labels" . | nindent 4 }}
  annotations: {{- toYaml $gateway.service.annotations | nindent 4 }}
spec:
  type: {{ $gateway.service.type }}
  selector: { app.kubernetes.io/name: tranche-gateway }
  ports:
    - name: agents
      port: {{ $gateway.service.port }}
      targetPort: agents
      appProtocol: kubernetes.io/{{ replace "http" "ws" $scheme }}
{{- if and .Values.disruptionBudget.enabled (gt (int $gateway.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tranche-gateway
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hub.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.disruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: tranche-gateway }
{{- end }}
{{- with $gateway.ingress }}
{{- if .enabled }}
{{- $host := required "gateway.ingress.enabled needs gateway.ingress.host" .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: tranche-gateway
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "hub.labels" $ | nindent 4 }}
  annotations: {{- toYaml .annotations | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with .tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: tranche-gateway, port: { name: agents } }
{{- end }}
{{- end }}
{{- end }}
