{{- define "podfitter.monitoringMetadata" -}}
name: podfitter
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- merge (include "podfitter.labels" . | fromYaml) ((.Values.monitoring).labels | default dict) | toYaml | nindent 2 }}
{{- end }}

{{- if (.Values.monitoring).serviceMonitor }}
{{- if include "podfitter.managerFeatures" . }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "podfitter.monitoringMetadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: podfitter
  endpoints:
    - port: metrics
      scheme: https
      tlsConfig:
        {{- if include "podfitter.admissionFeatures" . }}
        serverName: podfitter.{{ .Release.Namespace }}.svc
        ca:
          secret: {name: podfitter-serving-cert, key: ca.crt}
        {{- else }}
        insecureSkipVerify: true
        {{- end }}
{{- end }}
{{- if or (has "work" .Values.features) (has "policy-endpoints" .Values.features) }}
---
# These pods may not read the serving certificate, and make up their own.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "podfitter.monitoringMetadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: podfitter
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [work, node]}
  podMetricsEndpoints:
    - port: metrics
      scheme: https
      tlsConfig:
        insecureSkipVerify: true
{{- end }}
{{- end }}
{{- if (.Values.monitoring).alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "podfitter.monitoringMetadata" . | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if (.Values.monitoring).dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- merge (dict "name" "podfitter-dashboard" "labels" (dict "grafana_dashboard" "1")) (include "podfitter.monitoringMetadata" . | fromYaml) | toYaml | nindent 2 }}
data:
  podfitter.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
