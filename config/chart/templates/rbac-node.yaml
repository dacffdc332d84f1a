{{- if has "policy-endpoints" .Values.features -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podfitter-node
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfitter-node
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
rules:
  # Each enforcer asks only for its own Node and that node's pods, which RBAC cannot express.
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
{{- include "podfitter.policyBindings" (dict "root" . "role" "podfitter-node" "account" "podfitter-node") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfitter-node-slices
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
rules:
  - apiGroups: [networking.k8s.aws]
    resources: [policyendpoints]
    verbs: [list, watch]
{{- include "podfitter.policyBindings" (dict "root" . "role" "podfitter-node-slices" "account" "podfitter-node" "namespaces" .Values.namespaces) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfitter-node-system
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
rules:
  # To tell uninstalling from a restart.
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [podfitter-node]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
{{- include "podfitter.policyBindings" (dict "root" . "role" "podfitter-node-system" "account" "podfitter-node" "namespaces" (list .Release.Namespace)) }}
{{- end }}
