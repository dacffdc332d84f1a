apiVersion: v1
kind: Secret
metadata: {name: storefront}
stringData: {API_KEY: first}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  annotations: {podfitter.dev/roll-on-config-change: "true"}
spec:
  replicas: 2
  selector: {matchLabels: {app: storefront}}
  template:
    metadata: {labels: {app: storefront}}
    spec:
      containers:
        - name: app
          image: podfitter.test/app:e2e
          args: ["-print=API_KEY is $(API_KEY)", "-stay"]
          envFrom: [{secretRef: {name: storefront}}]
