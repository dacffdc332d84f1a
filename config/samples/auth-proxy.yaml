# Pods of the Deployment get a Cloud SQL Auth Proxy, and variables that say where it listens.
apiVersion: cloudsql.cloud.google.com/v1
kind: AuthProxyWorkload
metadata:
  name: orders
spec:
  workloadSelector:
    kind: Deployment
    name: orders
  instances:
    - connectionString: my-project:europe-west1:orders
      hostEnvName: DB_HOST
      portEnvName: DB_PORT
  authProxyContainer:
    resources:
      requests:
        cpu: 100m
        memory: 128Mi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  selector:
    matchLabels:
      app: orders
  template:
    metadata:
      labels:
        app: orders
    spec:
      containers:
        - name: app
          image: example.com/orders:1.0
          env:
            - name: DATABASE_URL
              value: postgres://$(DB_HOST):$(DB_PORT)/orders
