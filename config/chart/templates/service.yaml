{{- if include "podfitter.managerFeatures" . -}}
apiVersion: v1
kind: Service
metadata:
  name: podfitter
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "podfitter.selector" . | nindent 4 }}
  ports:
    - name: webhook
      port: 443
      targetPort: webhook
    - name: metrics
      port: 8443
      targetPort: metrics
{{- end }}
