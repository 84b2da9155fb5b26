{{- if .Values.job.args }}
{{- $name := include "recant.name" . }}
{{- $peers := list }}
{{- range until (int .Values.job.pods) }}
{{- $peers = append $peers (printf "%s-%d.%s.%s.svc.%s:7400" $name . $name $.Release.Namespace $.Values.job.clusterDomain) }}
{{- end }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "recant.labels" . | nindent 4 }}
spec:
  # It only gives each pod a name.
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "recant.selector" . | nindent 4 }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  labels: {{- include "recant.labels" . | nindent 4 }}
spec:
  completionMode: Indexed
  completions: {{ int .Values.job.pods }}
  parallelism: {{ int .Values.job.pods }}
  # When one process fails, all do, and Kubernetes counts each.
  backoffLimit: {{ mul .Values.job.pods .Values.job.restarts }}
  template:
    metadata:
      labels: {{- include "recant.labels" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      subdomain: {{ $name }}
      restartPolicy: OnFailure
      {{- include "recant.pod" . | nindent 6 }}
      containers:
        - {{- include "recant.container" . | nindent 10 }}
          workingDir: /data
          args:
            {{- range .Values.job.args }}
            {{- /* Kubernetes would take $(NAME) for a variable. */}}
            - {{ toString . | replace "$" "$$" | toJson }}
            {{- end }}
            - --peers={{ join "," $peers }}
            - --process=$(JOB_COMPLETION_INDEX)
            - --peer-secret=/etc/recant/peers/secret
            - --peer-timeout={{ int .Values.job.timeoutSeconds }}
            - --workers={{ int .Values.workers }}
            {{- with .Values.job.state }}
            - {{ printf "--state=%s-$(JOB_COMPLETION_INDEX)" . | quote }}
            {{- end }}
            {{- with .Values.kafka.brokers }}
            - {{ print "--kafka=" . | quote }}
            {{- end }}
            {{- if .Values.kafka.configSecret }}
            - --kafka-config=/etc/recant/kafka/config
            {{- end }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: scratch, mountPath: /tmp}
            - {name: peers, mountPath: /etc/recant/peers, readOnly: true}
            {{- if .Values.kafka.configSecret }}
            - {name: kafka, mountPath: /etc/recant/kafka, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: {{ required "job.claimName is required with job.args" .Values.job.claimName | quote }}
        - name: scratch
          emptyDir: {}
        - name: peers
          secret:
            secretName: {{ required "job.secretName is required with job.args" .Values.job.secretName | quote }}
        {{- with .Values.kafka.configSecret }}
        - name: kafka
          secret:
            secretName: {{ . | quote }}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
