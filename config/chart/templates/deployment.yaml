{{- if include "podfitter.managerFeatures" . -}}
{{- $agentCA := and (has "agent" .Values.features) (.Values.agent).caSecret }}
{{- $ownerKinds := list }}
{{- range .Values.ownerKinds }}
{{- $ownerKinds = append $ownerKinds (printf "%s.%s" .kind .group) }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podfitter
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  # The Service reaches a pod a moment after it is ready. This makes --wait and a rolling update wait for that.
  minReadySeconds: 5
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- include "podfitter.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "podfitter.selector" . | fromYaml) (include "podfitter.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: podfitter
      {{- include "podfitter.pod" . | nindent 6 }}
      {{- with .Values.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range $key := list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ $key }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "podfitter.selector" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: manager
          {{- include "podfitter.container" . | nindent 10 }}
          args:
            - manager
            - --features={{ include "podfitter.managerFeatures" . }}
            - --system-namespace={{ .Release.Namespace }}
            {{- with .Values.namespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
            - --cert-source={{ .Values.certSource }}
            - --leader-elect
            - --owner-kinds={{ join "," $ownerKinds }}
            {{- with (.Values.authProxy).image }}
            - {{ printf "--proxy-image=%s" . | quote }}
            {{- end }}
            {{- if (.Values.agent).checkReferences }}
            - --agent-check-references
            {{- end }}
            {{- if $agentCA }}
            - --agent-ca-dir=/etc/podfitter/agent-ca
            {{- end }}
            {{- if and (has "policy-endpoints" .Values.features) (not (include "podfitter.policyValues" . | fromYaml).resolver) }}
            - --resolve-policies=false
            {{- end }}
            - --rollouts={{ .Values.rollouts.mode }}
            - --max-concurrent-rollouts={{ int .Values.rollouts.maxConcurrent }}
            - --log-level={{ .Values.log.level }}
            - --log-format={{ .Values.log.format }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: webhook
              containerPort: 9443
            - name: metrics
              containerPort: 8443
            - name: health
              containerPort: 8081
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
      {{- with $agentCA }}
          volumeMounts:
            - name: agent-ca
              mountPath: /etc/podfitter/agent-ca
              readOnly: true
      volumes:
        - name: agent-ca
          secret:
            secretName: {{ quote . }}
      {{- end }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: podfitter
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "podfitter.selector" . | nindent 6 }}
{{- end }}
{{- end }}
