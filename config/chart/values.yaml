image:
  # No image is published: build one with `make image`, and push it.
  repository: podfitter
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# A feature that is off has no RBAC rule and no webhook.
features: [auth-proxy, config-hash]

# The namespaces to serve, which must exist. Empty means all. kube-system and
# the release's own namespace are never served.
namespaces: []

# cert-manager or self-signed.
certSource: cert-manager
certManager:
  # {name, kind, group} of an issuer to use instead of the chart's self-signed one.
  issuerRef: {}

# Custom kinds that own pods, which podfitter may read. They need not be installed.
ownerKinds:
  - {group: argoproj.io, kind: Rollout, resource: rollouts}
  - {group: serving.knative.dev, kind: Service, resource: services}
  - {group: serving.knative.dev, kind: Configuration, resource: configurations}
  - {group: serving.knative.dev, kind: Revision, resource: revisions}

authProxy:
  # Replaces the default proxy image.
  image: ""

agent:
  # A Secret in the release's namespace with a CA that signs for every Fleet Server.
  caSecret: ""
  # Lets an Agent use a Fleet Server of another namespace only if its account may get it.
  checkReferences: false

# The Work applier runs in pods of its own.
work:
  # Works are read from the hub's namespace fleet-member-<memberName>.
  memberName: local
  # A Secret with the hub's kubeconfig under the key "kubeconfig". Empty makes this cluster its own hub.
  hubKubeconfigSecret: ""
  # What Works may place, and so what their authors can do here.
  clusterRole: cluster-admin
  pruneGrace: 5s
  replicas: 1

# Network policy. The enforcer runs on every Linux node, whatever its taints.
policyEndpoints:
  # Turn this off where EKS writes the PolicyEndpoints.
  resolver: true
  # A pod that no policy selects may do everything in standard mode, and nothing in strict mode.
  mode: standard
  # Lets an egress ipBlock of one address match a Service's cluster IP.
  matchServiceAddresses: false
  # Ports on each node: the first on loopback, the second on the node's address, or 0 for none.
  healthPort: 19781
  metricsPort: 19782
  # These three are for the enforcer. Pods on a node that it leaves out are not protected.
  nodeSelector: {}
  priorityClassName: system-node-critical
  resources:
    requests:
      cpu: 25m
      memory: 64Mi

rollouts:
  # apply, or report to show what would roll without rolling it.
  mode: apply
  maxConcurrent: 10

log:
  level: info
  format: json

# More flags for `podfitter manager`.
extraArgs: []
# Variables for it and for the Work applier, such as AWS_REGION or OTEL_EXPORTER_OTLP_ENDPOINT.
env: []
# For its ServiceAccount, such as eks.amazonaws.com/role-arn.
serviceAccountAnnotations: {}

monitoring:
  # These two need the Prometheus Operator's CRDs.
  serviceMonitor: false
  alerts: false
  # A ConfigMap that Grafana's sidecar loads.
  dashboard: false
  # For all three, so that Prometheus or Grafana selects them.
  labels: {}

replicas: 2
# Memory grows with the number of pods and workloads, so there is no default limit.
resources:
  requests:
    cpu: 50m
    memory: 128Mi

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# Empty spreads replicas over nodes and zones where it can.
topologySpreadConstraints: []

# Runs `podfitter uninstall` before Helm deletes the release.
uninstallHook: true
