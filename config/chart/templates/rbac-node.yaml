{{- if has "policy-endpoints" .Values.features -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podfitter-node
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
---
{{ include "podfitter.clusterRole" (list . "podfitter-node") }}
rules:
  # Each enforcer asks only for its own Node and that node's pods, which RBAC cannot express.
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
{{- include "podfitter.bindings" (dict "root" . "role" "podfitter-node" "account" "podfitter-node") }}
---
{{ include "podfitter.clusterRole" (list . "podfitter-node-slices") }}
rules:
  - apiGroups: [networking.k8s.aws]
    resources: [policyendpoints]
    verbs: [list, watch]
{{- include "podfitter.bindings" (dict "root" . "role" "podfitter-node-slices" "account" "podfitter-node" "namespaces" .Values.namespaces) }}
---
{{ include "podfitter.clusterRole" (list . "podfitter-node-system") }}
rules:
  # To tell uninstalling from a restart.
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [podfitter-node]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
{{- include "podfitter.bindings" (dict "root" . "role" "podfitter-node-system" "account" "podfitter-node" "namespaces" (list .Release.Namespace)) }}
{{- end }}
