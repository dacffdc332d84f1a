{{/* The values under policyEndpoints. An upgrade with --reuse-values may have none of them, so the defaults are here too. */}}
{{- define "podfitter.policyValues" -}}
{{- $values := dict "resolver" true "mode" "standard" "matchServiceAddresses" false "healthPort" 19781 "metricsPort" 19782
  "priorityClassName" "system-node-critical" "nodeSelector" (dict) "resources" (dict "requests" (dict "cpu" "25m" "memory" "48Mi")) }}
{{- range $key, $value := .Values.policyEndpoints }}
{{- $_ := set $values $key $value }}
{{- end }}
{{- toYaml $values }}
{{- end }}

{{/* Binds the ClusterRole .role to the ServiceAccount .account in each served namespace, or in all. */}}
{{- define "podfitter.policyBindings" -}}
{{- range $namespace := .namespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if $namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $.role }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "podfitter.labels" $.root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $.role }}
subjects:
  - kind: ServiceAccount
    name: {{ $.account }}
    namespace: {{ $.root.Release.Namespace | quote }}
{{- end }}
{{- end }}
