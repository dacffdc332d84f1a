{{- if has "policy-endpoints" .Values.features }}
{{- $policy := include "podfitter.policyValues" . | fromYaml }}
{{- $selector := dict "app.kubernetes.io/name" "podfitter" "app.kubernetes.io/component" "node" -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: podfitter-node
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
spec:
  # Never a surge: two enforcers on a node would share its ports and its table. The rules stay in between.
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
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
      serviceAccountName: podfitter-node
      hostNetwork: true
      enableServiceLinks: false
      {{- with $policy.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      nodeSelector:
        {{- merge (dict "kubernetes.io/os" "linux") ($policy.nodeSelector | default dict) | toYaml | nindent 8 }}
      # Pods on a node without an enforcer are not protected.
      tolerations:
        - operator: Exists
      securityContext:
        # Kubernetes gives added capabilities only to root.
        runAsUser: 0
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: node
          {{- pick (include "podfitter.container" . | fromYaml) "image" "imagePullPolicy" "terminationMessagePolicy" | toYaml | nindent 10 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [NET_ADMIN]
          {{- with $policy.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          args:
            - node
            - --node-name=$(NODE_NAME)
            - --mode={{ $policy.mode }}
            {{- if $policy.matchServiceAddresses }}
            - --match-service-addresses
            {{- end }}
            - --system-namespace={{ .Release.Namespace }}
            {{- with .Values.namespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
            - --health-probe-bind-address=127.0.0.1:{{ int $policy.healthPort }}
            - --metrics-bind-address={{ with int $policy.metricsPort }}[$(NODE_IP)]:{{ . }}{{ else }}0{{ end }}
            - --log-level={{ .Values.log.level }}
            - --log-format={{ .Values.log.format }}
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: NODE_IP
              valueFrom: {fieldRef: {fieldPath: status.hostIP}}
          # These are the node's ports. Declaring them lets the scheduler see a clash.
          ports:
            - name: health
              containerPort: {{ int $policy.healthPort }}
            {{- with int $policy.metricsPort }}
            - name: metrics
              containerPort: {{ . }}
            {{- end }}
          readinessProbe:
            httpGet: {host: 127.0.0.1, path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {host: 127.0.0.1, path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - {name: socket, mountPath: /run/podfitter}
      volumes:
        - name: socket
          emptyDir: {}
{{- end }}
