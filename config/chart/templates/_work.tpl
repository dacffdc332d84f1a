{{/* Ends a container's args, and mounts the hub's kubeconfig. Without a subPath, a changed Secret reaches the pod. */}}
{{- define "podfitter.hubAccess" -}}
{{- if (.Values.work).hubKubeconfigSecret -}}
{{ "  " }}- --hub-kubeconfig=/etc/podfitter/hub/kubeconfig
volumeMounts:
  - {name: hub, mountPath: /etc/podfitter/hub, readOnly: true}
{{- end }}
{{- end }}

{{- define "podfitter.hubVolume" -}}
{{- with (.Values.work).hubKubeconfigSecret -}}
volumes:
  - name: hub
    secret:
      secretName: {{ quote . }}
{{- end }}
{{- end }}
