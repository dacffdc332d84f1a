{{- if include "podfitter.rolloutFeatures" . -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfitter-workloads
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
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
{{- /* The empty name stands for the whole cluster. */}}
{{- range $namespace := without (.Values.namespaces | default (list "")) "kube-system" .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if $namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: podfitter-workloads
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "podfitter.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: podfitter-workloads
subjects:
  {{- include "podfitter.serviceAccount" $ | nindent 2 }}
{{- end }}
{{- end }}
