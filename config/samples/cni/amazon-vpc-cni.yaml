apiVersion: v1
kind: ConfigMap
metadata:
  name: amazon-vpc-cni
  namespace: kube-system
data:
  enable-windows-ipam: "true"
  enable-windows-prefix-delegation: "false"
  warm-ip-target: "3"
  minimum-ip-target: "3"
  branch-eni-cooldown: "60"
