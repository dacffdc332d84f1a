{{- if has "cni-config" .Values.features -}}
{{- $annotation := "vpc.amazonaws.com/PrivateIPv4Address" -}}
{{- /* EKS's controller is always let through, so that it works whether or not podfitter runs. */}}
{{- $writers := list
  (printf "system:serviceaccount:%s:podfitter" .Release.Namespace)
  "eks:vpc-resource-controller"
  "system:serviceaccount:kube-system:eks-vpc-resource-controller"
  "system:serviceaccount:kube-system:vpc-resource-controller" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: podfitter-pod-addresses
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # A status update can change annotations, and a binding's are copied to its pod.
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods, pods/status, pods/binding, bindings]
        operations: [CREATE, UPDATE]
  validations:
    - expression: >-
        object.?metadata.?annotations[?{{ quote $annotation }}] ==
        (oldObject == null ? optional.none() : oldObject.?metadata.?annotations[?{{ quote $annotation }}])
        || request.userInfo.username in {{ toJson $writers }}
      reason: Forbidden
      message: only podfitter's ServiceAccount may set, change or remove the annotation {{ $annotation }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: podfitter-pod-addresses
  labels:
    {{- include "podfitter.labels" . | nindent 4 }}
spec:
  policyName: podfitter-pod-addresses
  validationActions: [Deny]
{{- end }}
