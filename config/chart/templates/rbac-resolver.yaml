{{- if and (has "policy-endpoints" .Values.features) (include "podfitter.policyValues" . | fromYaml).resolver -}}
{{ include "podfitter.clusterRole" (list . "podfitter-resolver") }}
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
{{- include "podfitter.bindings" (dict "root" . "role" "podfitter-resolver" "namespaces" .Values.namespaces) }}
---
{{ include "podfitter.clusterRole" (list . "podfitter-resolver-namespaces") }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
{{- include "podfitter.bindings" (dict "root" . "role" "podfitter-resolver-namespaces") }}
{{- end }}
