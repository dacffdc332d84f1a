kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
networking:
  # kind's own network plugin enforces NetworkPolicy, which would hide whether podfitter does.
  disableDefaultCNI: true
nodes:
  - role: control-plane
  - role: worker
