{{- if include "podfitter.rolloutFeatures" . -}}
{{ include "podfitter.clusterRole" (list . "podfitter-workloads") }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list, watch, patch]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get, list, watch]
  {{- range .Values.ownerKinds }}
  - apiGroups: [{{ quote .group }}]
    resources: [{{ quote .resource }}]
    verbs: [get, list, watch{{ if and (eq .group "argoproj.io") (eq .resource "rollouts") }}, patch{{ end }}]
  {{- end }}
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  {{- if has "auth-proxy" .Values.features }}
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list, watch]
  {{- end }}
  {{- if has "config-hash" .Values.features }}
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  {{- end }}
{{- include "podfitter.bindings" (dict "root" . "role" "podfitter-workloads" "namespaces" (without (.Values.namespaces | default list) "kube-system" .Release.Namespace)) }}
{{- end }}
