{{- define "podfitter.cniBinding" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "podfitter.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .name }}
subjects:
  {{- include "podfitter.serviceAccount" .root | nindent 2 }}
{{- end }}

{{- if has "cni-config" .Values.features -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfitter-cni
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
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
{{ include "podfitter.cniBinding" (dict "root" . "name" "podfitter-cni") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfitter-cni-settings
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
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
{{ include "podfitter.cniBinding" (dict "root" . "name" "podfitter-cni-settings" "namespace" "kube-system") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfitter-cni-departures
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [podfitter-cni-departures]
    verbs: [get, create, patch, delete]
{{ include "podfitter.cniBinding" (dict "root" . "name" "podfitter-cni-departures" "namespace" .Release.Namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfitter-cni-pods
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
{{- range $namespace := .Values.namespaces | default (list "") }}
{{ include "podfitter.cniBinding" (dict "root" $ "name" "podfitter-cni-pods" "namespace" $namespace) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfitter-cni-events
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
rules:
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
{{- /* Events about nodes go to default, and those about the ConfigMap to kube-system. */}}
{{- $withEvents := list "" }}
{{- with .Values.namespaces }}
{{- $withEvents = concat . (list "default" "kube-system") | uniq }}
{{- end }}
{{- range $namespace := $withEvents }}
{{ include "podfitter.cniBinding" (dict "root" $ "name" "podfitter-cni-events" "namespace" $namespace) }}
{{- end }}
{{- end }}
