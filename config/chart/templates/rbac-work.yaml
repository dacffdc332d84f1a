{{- if has "work" .Values.features }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podfitter-work
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: podfitter-work
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podfitter-work]
    verbs: [get, update]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
{{- include "podfitter.bindings" (dict "root" . "account" "podfitter-work" "role" "podfitter-work" "kind" "Role" "namespaces" (list .Release.Namespace)) }}
---
{{ include "podfitter.clusterRole" (list . "podfitter-work") }}
rules:
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [appliedworks]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [appliedworks/status]
    verbs: [patch]
  # Some clusters ask for this of whoever sets blockOwnerDeletion.
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [appliedworks/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  {{- if not .Values.work.hubKubeconfigSecret }}
  # This cluster is its own hub. The member's namespace need not exist yet, so it cannot hold a Role.
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [works]
    verbs: [get, list, watch, patch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [works/status]
    verbs: [patch]
  - apiGroups: [cluster.kubernetes-fleet.io]
    resources: [internalmemberclusters]
    resourceNames: [{{ quote .Values.work.memberName }}]
    verbs: [get]
  - apiGroups: [cluster.kubernetes-fleet.io]
    resources: [internalmemberclusters/status]
    resourceNames: [{{ quote .Values.work.memberName }}]
    verbs: [patch]
  {{- end }}
{{- include "podfitter.bindings" (dict "root" . "account" "podfitter-work" "role" "podfitter-work") }}
{{- /* A binding's role cannot change, so the role is part of its name. */}}
{{- $placing := printf "podfitter-work-as-%s" .Values.work.clusterRole }}
{{- include "podfitter.bindings" (dict "root" . "account" "podfitter-work" "name" $placing "role" .Values.work.clusterRole "namespaces" .Values.namespaces) }}
{{- end }}
