apiVersion: cloudsql.cloud.google.com/v1
kind: AuthProxyWorkload
metadata: {name: root}
spec:
  workloadSelector: {kind: Deployment, name: root}
  authProxyContainer:
    resources: {requests: {cpu: 10m, memory: 32Mi}}
  instances:
    - connectionString: shop:us-central1:orders
      hostEnvName: DB_HOST
      portEnvName: DB_PORT
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: root}
spec:
  selector: {matchLabels: {app: root}}
  template:
    metadata: {labels: {app: root}}
    spec:
      securityContext: {runAsUser: 0}
      containers:
        - name: app
          image: podfitter.test/app:e2e
          args: ["-tcp=$(DB_HOST):$(DB_PORT)", "-stay"]
