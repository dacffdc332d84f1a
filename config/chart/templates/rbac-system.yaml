{{- if include "podfitter.managerFeatures" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podfitter
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
  {{- with .Values.serviceAccountAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: podfitter
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
rules:
  {{- if include "podfitter.admissionFeatures" . }}
  # RBAC cannot limit create by name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [podfitter-serving-cert]
    verbs: [get, list, watch, update]
  {{- if eq .Values.certSource "cert-manager" }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [podfitter-issued-cert]
    verbs: [list, watch]
  {{- end }}
  {{- end }}
  {{- if or (has "config-hash" .Values.features) (has "agent" .Values.features) }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [podfitter-hash-key]
    verbs: [get, list, watch]
  {{- end }}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podfitter]
    verbs: [get, update]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
{{- include "podfitter.bindings" (dict "root" . "role" "podfitter" "kind" "Role" "namespaces" (list .Release.Namespace)) }}
{{- end }}
{{- if include "podfitter.admissionFeatures" . }}
---
{{ include "podfitter.clusterRole" (list . "podfitter") }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [podfitter]
    verbs: [get, list, watch, patch]
  {{- if or (has "auth-proxy" .Values.features) (has "agent" .Values.features) }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [podfitter]
    verbs: [list, watch, patch]
  {{- end }}
  {{- if has "agent" .Values.features }}
  # To check an Agent's access to a Fleet Server in another namespace.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  {{- end }}
  {{- if has "auth-proxy" .Values.features }}
  # Always cluster-wide: a namespace being deleted loses its RoleBindings before its finalizers are cleared.
  - apiGroups: [cloudsql.cloud.google.com]
    resources: [authproxyworkloads]
    verbs: [get, list, watch, patch]
  - apiGroups: [cloudsql.cloud.google.com]
    resources: [authproxyworkloads/status]
    verbs: [patch]
  - apiGroups: [podfitter.dev]
    resources: [authproxies]
    verbs: [get, list, watch]
  - apiGroups: [podfitter.dev]
    resources: [authproxies/status]
    verbs: [patch]
  # Either of the two may be installed later.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [authproxyworkloads.cloudsql.cloud.google.com, authproxies.podfitter.dev]
    verbs: [list, watch]
  {{- end }}
{{- include "podfitter.bindings" (dict "root" . "role" "podfitter") }}
{{- end }}
