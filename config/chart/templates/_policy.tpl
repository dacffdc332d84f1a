{{/* The values under policyEndpoints. An upgrade with --reuse-values may have none of them, so the defaults are here too. */}}
{{- define "podfitter.policyValues" -}}
{{- $values := dict "resolver" true "mode" "standard" "matchServiceAddresses" false "healthPort" 19781 "metricsPort" 19782
  "priorityClassName" "system-node-critical" "nodeSelector" (dict) "resources" (dict "requests" (dict "cpu" "25m" "memory" "64Mi")) }}
{{- range $key, $value := .Values.policyEndpoints }}
{{- $_ := set $values $key $value }}
{{- end }}
{{- toYaml $values }}
{{- end }}
