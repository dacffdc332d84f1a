{{- if and (has "policy-endpoints" .Values.features) (include "podfitter.policyValues" . | fromYaml).resolver -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfitter-resolver
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
rules:
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch]
  # Some clusters ask for this before an owner reference may block deletion.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies/finalizers]
    verbs: [update]
  - apiGroups: [networking.k8s.aws]
    resources: [policyendpoints]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
{{- include "podfitter.policyBindings" (dict "root" . "role" "podfitter-resolver" "account" "podfitter" "namespaces" .Values.namespaces) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfitter-resolver-namespaces
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
{{- include "podfitter.policyBindings" (dict "root" . "role" "podfitter-resolver-namespaces" "account" "podfitter") }}
{{- end }}
