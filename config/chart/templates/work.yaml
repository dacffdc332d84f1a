{{- if has "work" .Values.features }}
{{- $work := .Values.work }}
{{- $selector := dict "app.kubernetes.io/name" "podfitter" "app.kubernetes.io/component" "work" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podfitter-work
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
spec:
  replicas: {{ $work.replicas }}
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (dict) $selector (include "podfitter.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: podfitter-work
      {{- include "podfitter.pod" . | nindent 6 }}
      {{- with (.Values.affinity).nodeAffinity }}
      affinity:
        nodeAffinity:
          {{- toYaml . | nindent 10 }}
      {{- end }}
      containers:
        - name: work
          {{- include "podfitter.container" . | nindent 10 }}
          args:
            - manager
            - --features=work
            - --system-namespace={{ .Release.Namespace }}
            {{- with .Values.namespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
            - --prune-grace={{ $work.pruneGrace }}
            - --log-level={{ .Values.log.level }}
            - --log-format={{ .Values.log.format }}
            - --member-name={{ $work.memberName }}
            {{- include "podfitter.hubAccess" . | nindent 10 }}
          {{- with .Values.env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: metrics
              containerPort: 8443
            - name: health
              containerPort: 8081
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
      {{- include "podfitter.hubVolume" . | nindent 6 }}
{{- end }}
