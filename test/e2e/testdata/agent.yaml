apiVersion: agent.k8s.elastic.co/v1alpha1
kind: Agent
metadata:
  name: fleet
spec:
  version: 9.5.0
  image: podfitter.test/agent:e2e
  mode: fleet
  fleetServerEnabled: true
  http:
    tls:
      client: {authentication: true}
  deployment:
    podTemplate:
      spec:
        # As in Elastic's image, whose user is in group 0.
        securityContext: {runAsUser: 1000, runAsGroup: 0}
        containers:
          - name: agent
            resources:
              requests: {cpu: 10m}
---
apiVersion: agent.k8s.elastic.co/v1alpha1
kind: Agent
metadata:
  name: nodes
spec:
  version: 9.5.0
  image: podfitter.test/agent:e2e
  mode: fleet
  fleetServerRef: {name: fleet}
  daemonSet:
    podTemplate:
      spec:
        securityContext: {runAsUser: 0}
        containers:
          - name: agent
            resources:
              requests: {cpu: 10m}
