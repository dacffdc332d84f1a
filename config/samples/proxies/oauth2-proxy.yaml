# Only people with an address at example.com reach the dashboard. First create the Secret:
#
#   kubectl create secret generic login --from-literal=OAUTH2_PROXY_CLIENT_ID=... \
#     --from-literal=OAUTH2_PROXY_CLIENT_SECRET=... --from-literal=OAUTH2_PROXY_COOKIE_SECRET=$(openssl rand -hex 16)
apiVersion: podfitter.dev/v1alpha1
kind: AuthProxy
metadata:
  name: login
spec:
  workloadSelector: {kind: Deployment, name: dashboard}
  ports:
    - {name: login, port: 4180}
    - {name: upstream, fromApplication: http}
  container:
    image: quay.io/oauth2-proxy/oauth2-proxy:v7.15.1
    args:
      - --http-address=:$(ports.login)
      - --upstream=http://127.0.0.1:$(ports.upstream)
      - --provider=oidc
      - --oidc-issuer-url=https://login.example.com
      - --redirect-url=https://dashboard.example.com/oauth2/callback
      - --email-domain=example.com
      - --code-challenge-method=S256
    envFrom:
      - secretRef: {name: login}
    readinessProbe:
      httpGet: {path: /ready, port: login}
    resources:
      requests: {cpu: 10m, memory: 32Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dashboard
spec:
  selector:
    matchLabels: {app: dashboard}
  template:
    metadata:
      labels: {app: dashboard}
    spec:
      containers:
        - name: app
          image: hashicorp/http-echo:1.0
          # On loopback, nothing reaches it but through the proxy, and nothing at all without one.
          args: ["-listen=127.0.0.1:8080", "-text=the dashboard"]
          ports:
            - {name: http, containerPort: 8080}
---
# Put an Ingress or Gateway with TLS in front: the session cookie is sent over HTTPS only.
apiVersion: v1
kind: Service
metadata:
  name: dashboard
spec:
  selector: {app: dashboard}
  ports:
    - {port: 80, targetPort: 4180}
---
# A second lock, for the day that the application listens on every address.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dashboard
spec:
  podSelector:
    matchLabels: {app: dashboard}
  ingress:
    - ports: [{port: 4180}]
