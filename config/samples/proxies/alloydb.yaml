# The application reaches AlloyDB on loopback, as the pod's Workload Identity.
apiVersion: podfitter.dev/v1alpha1
kind: AuthProxy
metadata:
  name: alloydb
spec:
  workloadSelector: {kind: Deployment, name: billing}
  ports: [{name: db}, {name: db-health}]
  applicationEnv:
    - {name: DB_ADDRESS, value: "127.0.0.1:$(ports.db)"}
  container:
    image: gcr.io/alloydb-connectors/alloydb-auth-proxy:1.15.2
    args:
      - projects/my-project/locations/europe-west1/clusters/billing/instances/primary
      - --port=$(ports.db)
      - --health-check
      - --http-address=0.0.0.0
      - --http-port=$(ports.db-health)
      - --exit-zero-sigterm
    startupProbe:
      httpGet: {path: /startup, port: db-health}
      periodSeconds: 1
      failureThreshold: 60
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
spec:
  selector:
    matchLabels: {app: billing}
  template:
    metadata:
      labels: {app: billing}
    spec:
      containers:
        - name: app
          image: example.com/billing:1.0
          env:
            - name: DATABASE_URL
              value: postgres://$(DB_ADDRESS)/billing
