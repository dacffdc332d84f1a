{{/* Each of these lists features, and is empty if none is on. */}}

{{/* Those of the manager's pods. The Work applier has pods of its own. */}}
{{- define "podfitter.managerFeatures" -}}
{{ without .Values.features "work" | join "," }}
{{- end }}

{{/* Those that need the pod webhook, and so a certificate. */}}
{{- define "podfitter.admissionFeatures" -}}
{{ without .Values.features "work" "policy-endpoints" | join "," }}
{{- end }}

{{/* Those that follow workloads and replace their stale pods. */}}
{{- define "podfitter.rolloutFeatures" -}}
{{ without .Values.features "work" "policy-endpoints" "cni-config" | join "," }}
{{- end }}
