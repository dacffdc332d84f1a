{{- if include "podfitter.admissionFeatures" . -}}
{{- /*
podfitter adds caBundle, the closed entry and the conditions that keep the open
entry out of closed namespaces. None of those may appear here, or an upgrade
would reset them. reconcilers/registration builds the same entries for --webhook-url.
*/}}
{{- $exempt := list "kube-system" .Release.Namespace | uniq }}
{{- $only := .Values.namespaces | default list | sortAlpha }}
{{- $contains := `" %s ".contains(" " + request.namespace + " ")` }}
{{- $served := printf "!%s" (printf $contains (join " " $exempt)) }}
{{- if $only }}
{{- if not (without $only "kube-system" .Release.Namespace) }}
{{- fail "namespaces leaves nothing to serve: kube-system and the release's namespace are never intercepted" }}
{{- end }}
{{- $served = printf "%s && %s" $served (printf $contains (join " " $only)) }}
{{- end -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: podfitter
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
webhooks:
  - name: open.pods.podfitter.dev
    clientConfig:
      service:
        name: podfitter
        namespace: {{ .Release.Namespace | quote }}
        path: /mutate-pods
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: {{ toJson $exempt }}
        {{- with $only }}
        - key: kubernetes.io/metadata.name
          operator: In
          values: {{ toJson . }}
        {{- end }}
    matchConditions:
      - name: not-a-mirror-pod
        expression: '!has(object.metadata.annotations) || !("kubernetes.io/config.mirror" in object.metadata.annotations)'
      - name: namespace-is-served
        expression: {{ squote $served }}
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    sideEffects: None
    timeoutSeconds: 5
    admissionReviewVersions: [v1]
{{- $validated := list }}
{{- if has "auth-proxy" .Values.features }}
{{- $validated = append $validated (dict "group" "cloudsql.cloud.google.com" "version" "v1" "kind" "authproxyworkload" "plural" "authproxyworkloads") }}
{{- $validated = append $validated (dict "group" "podfitter.dev" "version" "v1alpha1" "kind" "authproxy" "plural" "authproxies") }}
{{- end }}
{{- if has "agent" .Values.features }}
{{- $validated = append $validated (dict "group" "agent.k8s.elastic.co" "version" "v1alpha1" "kind" "agent" "plural" "agents") }}
{{- end }}
{{- if $validated }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: podfitter
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
webhooks:
  {{- range $validated }}
  - name: {{ .plural }}.podfitter.dev
    clientConfig:
      service:
        name: podfitter
        namespace: {{ $.Release.Namespace | quote }}
        path: /validate-{{ replace "." "-" .group }}-{{ .version }}-{{ .kind }}
    rules:
      - apiGroups: [{{ .group }}]
        apiVersions: [{{ .version }}]
        resources: [{{ .plural }}]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    {{- with $only }}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: {{ concat . $exempt | toJson }}
    {{- end }}
    matchConditions:
      - name: spec-changes
        expression: 'request.operation != "UPDATE" || object.?spec != oldObject.?spec || object.metadata.?annotations[?"podfitter.dev/sidecar-placement"] != oldObject.metadata.?annotations[?"podfitter.dev/sidecar-placement"]'
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 5
    admissionReviewVersions: [v1]
  {{- end }}
{{- end }}
{{- end }}
