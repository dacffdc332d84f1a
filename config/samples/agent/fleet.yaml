# A Fleet Server, and an agent on every node, for an Elasticsearch and a Kibana elsewhere.
apiVersion: v1
kind: Secret
metadata:
  name: elasticsearch
stringData:
  url: https://elasticsearch.example.com:9200
  username: elastic
  password: change-me
---
apiVersion: v1
kind: Secret
metadata:
  name: kibana
stringData:
  url: https://kibana.example.com:5601
  username: elastic
  password: change-me
---
apiVersion: agent.k8s.elastic.co/v1alpha1
kind: Agent
metadata:
  name: fleet-server
spec:
  version: 9.1.0
  mode: fleet
  fleetServerEnabled: true
  policyID: fleet-server-policy
  kibanaRef: {secretName: kibana}
  elasticsearchRefs: [{secretName: elasticsearch}]
  deployment: {}
---
apiVersion: agent.k8s.elastic.co/v1alpha1
kind: Agent
metadata:
  name: nodes
spec:
  version: 9.1.0
  mode: fleet
  policyID: kubernetes-policy
  kibanaRef: {secretName: kibana}
  fleetServerRef: {name: fleet-server}
  daemonSet:
    podTemplate:
      spec:
        # The state directory on the node belongs to root.
        securityContext: {runAsUser: 0}
