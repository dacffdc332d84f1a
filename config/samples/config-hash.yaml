# The Deployment rolls when API_KEY changes, and not when any other key does.
apiVersion: v1
kind: Secret
metadata:
  name: storefront
stringData:
  API_KEY: change-me
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  annotations:
    podfitter.dev/roll-on-config-change: "true"
spec:
  replicas: 2
  selector:
    matchLabels:
      app: storefront
  template:
    metadata:
      labels:
        app: storefront
    spec:
      containers:
        - name: app
          image: example.com/storefront:1.0
          env:
            - name: API_KEY
              valueFrom:
                secretKeyRef:
                  name: storefront
                  key: API_KEY
