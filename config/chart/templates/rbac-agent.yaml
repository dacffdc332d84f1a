{{- if has "agent" .Values.features -}}
{{ include "podfitter.clusterRole" (list . "podfitter-agents") }}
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
{{- include "podfitter.bindings" (dict "root" . "role" "podfitter-agents" "namespaces" .Values.namespaces) }}
{{- end }}
