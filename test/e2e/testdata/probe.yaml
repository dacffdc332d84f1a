# Matches the pods that tests create to see whether admission works.
apiVersion: cloudsql.cloud.google.com/v1
kind: AuthProxyWorkload
metadata: {name: probe}
spec:
  workloadSelector: {kind: Pod, name: probe}
  authProxyContainer:
    resources: {requests: {cpu: 10m, memory: 32Mi}}
  instances:
    - connectionString: shop:us-central1:orders
      hostEnvName: DB_HOST
      portEnvName: DB_PORT
