apiVersion: v1
kind: Namespace
metadata: {name: cert-manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cert-manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: cert-manager, name: default}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: cert-manager, name: cert-manager}
spec:
  selector: {matchLabels: {app: cert-manager}}
  template:
    metadata: {labels: {app: cert-manager}}
    spec:
      containers:
        - name: controllers
          image: podfitter.test/cert-manager:e2e
          args: ["-ready-address=:9403"]
          readinessProbe: {httpGet: {port: 9403}, periodSeconds: 1}
---
apiVersion: v1
kind: Namespace
metadata: {name: stand-in}
---
apiVersion: v1
kind: Service
metadata: {namespace: stand-in, name: cloudsql}
spec:
  selector: {app: cloudsql}
  ports: [{port: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: stand-in, name: cloudsql}
spec:
  selector: {matchLabels: {app: cloudsql}}
  template:
    metadata: {labels: {app: cloudsql}}
    spec:
      containers:
        - name: cloudsql
          image: podfitter.test/cloudsql:e2e
          args: ["-ip=$(POD_IP)"]
          env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
