# For a podfitter that is its own hub, with the member name "local".
apiVersion: v1
kind: Namespace
metadata:
  name: fleet-member-local
---
apiVersion: placement.kubernetes-fleet.io/v1beta1
kind: Work
metadata:
  name: greeting
  namespace: fleet-member-local
spec:
  workload:
    manifests:
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: greeting
          namespace: greeting
        data:
          text: hello
      - apiVersion: v1
        kind: Namespace
        metadata:
          name: greeting
