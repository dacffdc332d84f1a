{{/* Starts a ClusterRole, whose rules follow. It takes the root context and a name. */}}
{{- define "podfitter.clusterRole" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ index . 1 }}
  labels:
    {{- include "podfitter.labels" (first .) | nindent 4 }}
{{- end }}

{{/*
Binds .role to the ServiceAccount .account (default podfitter) in each of .namespaces, or else in the
whole cluster. The role is a ClusterRole unless .kind says otherwise, and .name defaults to its name.
*/}}
{{- define "podfitter.bindings" -}}
{{- range $namespace := .namespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if $namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $.name | default $.role }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "podfitter.labels" $.root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $.kind | default "ClusterRole" }}
  name: {{ quote $.role }}
subjects:
  - kind: ServiceAccount
    name: {{ $.account | default "podfitter" }}
    namespace: {{ $.root.Release.Namespace | quote }}
{{- end }}
{{- end }}
