{{- if not .Values.job.args }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "recant.name" . }}
  labels: {{- include "recant.labels" . | nindent 4 }}
spec:
  selector: {{- include "recant.selector" . | nindent 4 }}
  ports:
    - name: grpc
      port: 50051
      targetPort: grpc
    - name: metrics
      port: 9464
      targetPort: metrics
{{- end }}
