apiVersion: v1
kind: Secret
metadata:
  name: login
stringData:
  OAUTH2_PROXY_CLIENT_ID: dashboard
  OAUTH2_PROXY_CLIENT_SECRET: client-secret
  OAUTH2_PROXY_COOKIE_SECRET: 0123456789abcdef0123456789abcdef
  # There is no TLS in front of it here.
  OAUTH2_PROXY_COOKIE_SECURE: "false"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: issuer
spec:
  selector:
    matchLabels: {app: issuer}
  template:
    metadata:
      labels: {app: issuer}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: issuer
          image: podfitter.test/oidc-issuer:e2e
          args: ["-address=$(POD_IP):8080", "-client-id=dashboard", "-client-secret=client-secret"]
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
        - name: browser
          image: podfitter.test/web:e2e
          args: ["-listen=127.0.0.1:8081"]
