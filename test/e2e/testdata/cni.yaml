apiVersion: v1
kind: Service
metadata: {namespace: stand-in, name: ec2}
spec:
  selector: {app: ec2}
  ports: [{port: 8080}]
---
apiVersion: v1
kind: Pod
metadata: {namespace: stand-in, name: ec2, labels: {app: ec2}}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: ec2
      image: podfitter.test/ec2:e2e
      args: [i-0e2e]
      readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
---
# No kubelet runs this node, so nothing makes its capacity allocatable, or starts its pods.
apiVersion: v1
kind: Node
metadata:
  name: windows
  labels: {kubernetes.io/os: windows}
spec:
  providerID: aws:///us-west-2a/i-0e2e
