apiVersion: cloudsql.cloud.google.com/v1
kind: AuthProxyWorkload
metadata: {name: tcp}
spec:
  workloadSelector: {kind: Deployment, name: tcp}
  authProxyContainer:
    resources: {requests: {cpu: 10m, memory: 32Mi}}
  instances:
    - connectionString: shop:us-central1:orders
      hostEnvName: DB_HOST
      portEnvName: DB_PORT
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tcp}
spec:
  selector: {matchLabels: {app: tcp}}
  template:
    metadata: {labels: {app: tcp}}
    spec:
      containers:
        - name: app
          image: podfitter.test/app:e2e
          args: ["-tcp=$(DB_HOST):$(DB_PORT)", "-stay"]
          # Set on the container, so that the sidecar inherits nothing.
          securityContext:
            runAsUser: 1000
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
