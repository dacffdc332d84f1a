{{- define "podfitter.hookMetadata" -}}
name: podfitter-uninstall
labels:
  {{- include "podfitter.labels" . | nindent 2 }}
annotations:
  helm.sh/hook: pre-delete
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}

{{- if .Values.uninstallHook }}
{{- /* A feature that has been turned off may have left finalizers. */}}
{{- $features := .Values.features }}
{{- if .Capabilities.APIVersions.Has "cloudsql.cloud.google.com/v1/AuthProxyWorkload" }}
{{- $features = append $features "auth-proxy" | uniq }}
{{- end }}
{{- if .Capabilities.APIVersions.Has "placement.kubernetes-fleet.io/v1beta1/AppliedWork" }}
{{- $features = append $features "work" | uniq }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "podfitter.hookMetadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "podfitter.hookMetadata" . | nindent 2 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [podfitter]
    verbs: [get, patch, delete]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [podfitter]
    verbs: [delete]
  {{- if has "auth-proxy" $features }}
  - apiGroups: [cloudsql.cloud.google.com]
    resources: [authproxyworkloads]
    verbs: [list, patch]
  {{- end }}
  {{- if has "work" $features }}
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [appliedworks]
    verbs: [list]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [works]
    verbs: [list, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "podfitter.hookMetadata" . | nindent 2 }}
rules:
  - apiGroups: [apps]
    resources: [deployments/scale]
    resourceNames: [podfitter, podfitter-work]
    verbs: [patch]
  {{- if has "policy-endpoints" $features }}
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [podfitter-node]
    verbs: [delete]
  {{- end }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [podfitter-serving-cert, podfitter-issued-cert, podfitter-hash-key]
    verbs: [delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podfitter, podfitter-work]
    verbs: [delete]
  - apiGroups: [cert-manager.io]
    resources: [certificates, issuers]
    resourceNames: [podfitter]
    verbs: [delete]
{{- range $role := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}Binding
metadata:
  {{- if eq $role "Role" }}
  namespace: {{ $.Release.Namespace | quote }}
  {{- end }}
  {{- include "podfitter.hookMetadata" $ | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $role }}
  name: podfitter-uninstall
subjects:
  - kind: ServiceAccount
    name: podfitter-uninstall
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "podfitter.hookMetadata" . | nindent 2 }}
    helm.sh/hook-weight: "1"
spec:
  backoffLimit: 2
  template:
    metadata:
      labels:
        {{- include "podfitter.labels" . | nindent 8 }}
        app.kubernetes.io/component: uninstall
    spec:
      serviceAccountName: podfitter-uninstall
      restartPolicy: Never
      {{- include "podfitter.pod" . | nindent 6 }}
      {{- with (.Values.affinity).nodeAffinity }}
      affinity:
        nodeAffinity:
          {{- toYaml . | nindent 10 }}
      {{- end }}
      containers:
        - name: uninstall
          {{- include "podfitter.container" . | nindent 10 }}
          args:
            - uninstall
            - --system-namespace={{ .Release.Namespace }}
            - --features={{ join "," $features }}
            {{- if has "work" .Values.features }}
            - --member-name={{ .Values.work.memberName }}
            {{- end }}
            {{- include "podfitter.hubAccess" . | nindent 10 }}
      {{- include "podfitter.hubVolume" . | nindent 6 }}
{{- end }}
