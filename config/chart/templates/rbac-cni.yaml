{{- if has "cni-config" .Values.features -}}
{{ include "podfitter.clusterRole" (list . "podfitter-cni") }}
rules:
  # Always cluster-wide: an address that an unseen pod holds would be given out again.
  - apiGroups: [""]
    resources: [pods, nodes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [vpc-resource-mutating-webhook, vpc-resource-validating-webhook]
    verbs: [list, watch]
{{- include "podfitter.bindings" (dict "root" . "role" "podfitter-cni") }}
---
{{ include "podfitter.clusterRole" (list . "podfitter-cni-settings") }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [amazon-vpc-cni]
    verbs: [list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [cp-vpc-resource-controller]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [vpc-resource-controller]
    verbs: [list, watch]
{{- include "podfitter.bindings" (dict "root" . "role" "podfitter-cni-settings" "namespaces" (list "kube-system")) }}
---
{{ include "podfitter.clusterRole" (list . "podfitter-cni-departures") }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [podfitter-cni-departures]
    verbs: [get, create, patch, delete]
{{- include "podfitter.bindings" (dict "root" . "role" "podfitter-cni-departures" "namespaces" (list .Release.Namespace)) }}
---
{{ include "podfitter.clusterRole" (list . "podfitter-cni-pods") }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
{{- include "podfitter.bindings" (dict "root" . "role" "podfitter-cni-pods" "namespaces" .Values.namespaces) }}
---
{{ include "podfitter.clusterRole" (list . "podfitter-cni-events") }}
rules:
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
{{- /* Events about nodes go to default, and those about the ConfigMap to kube-system. */}}
{{- $withEvents := list }}
{{- with .Values.namespaces }}
{{- $withEvents = concat . (list "default" "kube-system") | uniq }}
{{- end }}
{{- include "podfitter.bindings" (dict "root" . "role" "podfitter-cni-events" "namespaces" $withEvents) }}
{{- end }}
