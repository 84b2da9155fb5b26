{{- if not .Values.job.args }}
{{- $secrets := dict "tls" .Values.tls.secretName "otlp" .Values.otlp.headersSecret "kafka" .Values.kafka.configSecret }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "recant.name" . }}
  labels: {{- include "recant.labels" . | nindent 4 }}
spec:
  # A second pod would have jobs of its own, behind the same address.
  replicas: 1
  serviceName: {{ include "recant.name" . }}
  # Lets an upgrade replace a pod that has never become ready.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "recant.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "recant.labels" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- include "recant.pod" . | nindent 6 }}
      containers:
        - {{- include "recant.container" . | nindent 10 }}
          args:
            - serve
            - --state=/var/lib/recant
            - --listen=0.0.0.0:50051
            - --metrics=0.0.0.0:9464
            - --workers={{ int .Values.workers }}
            - --max-jobs={{ int .Values.limits.maxJobs }}
            - --max-job-memory={{ int .Values.limits.maxJobMemoryMiB }}
            - --backlog={{ int .Values.limits.backlogMiB }}
            - --max-series={{ int .Values.limits.maxSeries }}
            {{- if .Values.insecure }}
            - --insecure
            {{- end }}
            {{- if .Values.tls.secretName }}
            - --tls-cert=/etc/recant/tls/tls.crt
            - --tls-key=/etc/recant/tls/tls.key
            {{- end }}
            {{- with .Values.tokens }}
            {{- if or .jwksUrl .jwksConfigMap }}
            - {{ print "--jwks=" (default "/etc/recant/jwks/jwks.json" .jwksUrl) | quote }}
            - {{ print "--issuer=" (required "tokens.issuer is required with the keys" .issuer) | quote }}
            - {{ print "--audience=" (required "tokens.audience is required with the keys" .audience) | quote }}
            - {{ print "--roles-claim=" .rolesClaim | quote }}
            {{- end }}
            {{- end }}
            {{- with .Values.otlp.url }}
            - {{ print "--otlp=" . | quote }}
            {{- end }}
            {{- if .Values.otlp.headersSecret }}
            - --otlp-headers=/etc/recant/otlp/headers
            {{- end }}
            {{- with .Values.kafka.brokers }}
            - {{ print "--kafka=" . | quote }}
            {{- end }}
            {{- if .Values.kafka.configSecret }}
            - --kafka-config=/etc/recant/kafka/config
            {{- end }}
          ports:
            - name: grpc
              containerPort: 50051
            - name: metrics
              containerPort: 9464
          startupProbe:
            {{- include "recant.probe" . | nindent 12 }}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe: {{- include "recant.probe" . | nindent 12 }}
          livenessProbe: {{- include "recant.probe" . | nindent 12 }}
          volumeMounts:
            - name: state
              mountPath: /var/lib/recant
            {{- range $name, $secret := $secrets }}
            {{- if $secret }}
            - name: {{ $name }}
              mountPath: /etc/recant/{{ $name }}
              readOnly: true
            {{- end }}
            {{- end }}
            {{- if .Values.tokens.jwksConfigMap }}
            - name: jwks
              mountPath: /etc/recant/jwks
              readOnly: true
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        {{- range $name, $secret := $secrets }}
        {{- if $secret }}
        - name: {{ $name }}
          secret:
            secretName: {{ $secret | quote }}
        {{- end }}
        {{- end }}
        {{- with .Values.tokens.jwksConfigMap }}
        - name: jwks
          configMap:
            name: {{ . | quote }}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.storage.size }}
{{- end }}
