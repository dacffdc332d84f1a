apiVersion: cloudsql.cloud.google.com/v1
kind: AuthProxyWorkload
metadata: {name: unix}
spec:
  workloadSelector: {kind: Deployment, name: unix}
  authProxyContainer:
    resources: {requests: {cpu: 10m, memory: 32Mi}}
  instances:
    - connectionString: shop:us-central1:orders
      unixSocketPath: /cloudsql/orders
      unixSocketPathEnvName: DB_SOCKET
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unix}
spec:
  selector: {matchLabels: {app: unix}}
  template:
    metadata: {labels: {app: unix}}
    spec:
      containers:
        - name: app
          image: podfitter.test/app:e2e
          args: ["-unix=$(DB_SOCKET)", "-stay"]
          # Set on the container, so that the sidecar inherits nothing.
          securityContext:
            runAsUser: 1000
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
