{{- if has "agent" .Values.features -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfitter-agents
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
rules:
  - apiGroups: [agent.k8s.elastic.co]
    resources: [agents]
    verbs: [list, watch, patch]
  - apiGroups: [agent.k8s.elastic.co]
    resources: [agents/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [secrets, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [cert-manager.io]
    resources: [certificates]
    verbs: [get, create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
{{- /* Agents are served in kube-system too, if it is listed. */}}
{{- range $namespace := .Values.namespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if $namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: podfitter-agents
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "podfitter.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: podfitter-agents
subjects:
  {{- include "podfitter.serviceAccount" $ | nindent 2 }}
{{- end }}
{{- end }}
