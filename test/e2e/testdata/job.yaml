apiVersion: cloudsql.cloud.google.com/v1
kind: AuthProxyWorkload
metadata: {name: migrate}
spec:
  workloadSelector: {kind: Job, name: migrate}
  authProxyContainer:
    resources: {requests: {cpu: 10m, memory: 32Mi}}
  instances:
    - connectionString: shop:us-central1:orders
      hostEnvName: DB_HOST
      portEnvName: DB_PORT
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  backoffLimit: 0
  template:
    metadata: {labels: {app: migrate}}
    spec:
      restartPolicy: Never
      initContainers:
        - &querying
          name: init
          image: podfitter.test/app:e2e
          args: ["-tcp=$(DB_HOST):$(DB_PORT)"]
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      containers:
        - <<: *querying
          name: app
