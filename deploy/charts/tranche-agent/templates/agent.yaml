apiVersion: apps/v1
kind: Deployment
metadata:
  name: tranche-agent
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "agent.labels" . | nindent 4 }}
spec:
  # Agents elect no leader, so two must never run at once.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: tranche-agent }
  template:
    metadata:
      labels: {{- include "agent.labels" . | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: tranche-agent
      # Service links would set TRANCHE_* variables, which are flags.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
        {{- with .Values.podSecurityContext }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}{{ dict $field . | toYaml | nindent 6 }}{{ end }}
      {{- end }}
      containers:
        - name: agent
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - agent
            - --cluster-name={{ include "agent.clusterName" . }}
            {{- if .Values.hub.url }}
            - {{ printf "--hub-url=%s" .Values.hub.url | quote }}
            - --join-token-file=/etc/tranche/hub/token
            {{- if .Values.hub.privateCa }}
            - --hub-ca-file=/etc/tranche/hub/ca.crt
            {{- end }}
            {{- else }}
            - --hub-kubeconfig=/etc/tranche/hub/kubeconfig
            {{- if .Values.hub.renewToken }}
            - --hub-token-secret=tranche-hub-token
            {{- end }}
            {{- end }}
            - --listen=:8080
            - --log-level={{ .Values.logLevel }}
          env:
            {{- include "agent.proxyEnv" .Values.proxy | nindent 12 }}
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - { name: http, containerPort: 8080 }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: hub, mountPath: /etc/tranche/hub, readOnly: true }
      volumes:
        - name: hub
          secret: { secretName: {{ ternary .Values.hub.secretName .Values.hub.joinSecretName (empty .Values.hub.url) | quote }} }
