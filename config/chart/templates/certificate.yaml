{{- if include "podfitter.admissionFeatures" . -}}
{{- if eq .Values.certSource "cert-manager" }}
{{- $issuer := (.Values.certManager).issuerRef }}
{{- if not $issuer }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: podfitter
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
spec:
  selfSigned: {}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: podfitter
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
spec:
  secretName: podfitter-issued-cert
  {{- $host := printf "podfitter.%s.svc" .Release.Namespace }}
  {{- /* A common name holds at most 64 characters. */}}
  commonName: {{ le (len $host) 64 | ternary $host "podfitter" }}
  dnsNames:
    - {{ $host }}
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    {{- $issuer | default (dict "kind" "Issuer" "name" "podfitter") | toYaml | nindent 4 }}
{{- end }}
{{- end }}
