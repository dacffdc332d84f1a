# Only callers whom RBAC allows to get the URL /metrics reach the exporter.
# First create its certificate, here or with cert-manager:
#
#   kubectl -n default create secret tls exporter-tls --cert=tls.crt --key=tls.key
apiVersion: podfitter.dev/v1alpha1
kind: AuthProxy
metadata:
  name: rbac
  namespace: default
spec:
  workloadSelector: {kind: Deployment, name: exporter}
  ports:
    - {name: https, port: 8443}
    - {name: rbac-health}
    - {name: upstream, fromApplication: metrics}
  container:
    image: quay.io/brancz/kube-rbac-proxy:v0.21.0
    args:
      - --secure-listen-address=:$(ports.https)
      - --proxy-endpoints-port=$(ports.rbac-health)
      - --upstream=http://127.0.0.1:$(ports.upstream)/
      - --allow-paths=/metrics
      - --tls-cert-file=/tls/tls.crt
      - --tls-private-key-file=/tls/tls.key
    volumeMounts:
      - {name: tls, mountPath: /tls, readOnly: true}
    readinessProbe:
      httpGet: {scheme: HTTPS, path: /healthz, port: rbac-health}
    resources:
      requests: {cpu: 10m, memory: 32Mi}
  volumes:
    - name: tls
      secret: {secretName: exporter-tls}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: exporter
  namespace: default
spec:
  selector:
    matchLabels: {app: exporter}
  template:
    metadata:
      labels: {app: exporter}
    spec:
      serviceAccountName: exporter
      containers:
        - name: app
          image: hashicorp/http-echo:1.0
          # On loopback, nothing reaches it but through the proxy, and nothing at all without one.
          args: ["-listen=127.0.0.1:8080", "-text=up 1"]
          ports:
            - {name: metrics, containerPort: 8080}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: exporter
  namespace: default
---
# Lets the proxy ask the API server who a caller is, and what they may do.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: exporter-auth-delegator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:auth-delegator"}
subjects:
  - {kind: ServiceAccount, name: exporter, namespace: default}
---
apiVersion: v1
kind: Service
metadata:
  name: exporter
  namespace: default
spec:
  selector: {app: exporter}
  ports:
    - {name: https, port: 443, targetPort: 8443}
---
# A second lock, for the day that the application listens on every address.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: exporter
  namespace: default
spec:
  podSelector:
    matchLabels: {app: exporter}
  ingress:
    - ports: [{port: 8443}]
