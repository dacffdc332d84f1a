---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: agents.agent.k8s.elastic.co
spec:
  group: agent.k8s.elastic.co
  names:
    categories:
    - elastic
    kind: Agent
    listKind: AgentList
    plural: agents
    singular: agent
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.health
      name: Health
      type: string
    - jsonPath: .status.availableNodes
      name: Available
      type: integer
    - jsonPath: .status.expectedNodes
      name: Expected
      type: integer
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'Agent runs Elastic Agent: standalone, enrolled in Fleet, or
          as Fleet Server.'
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: AgentSpec describes the agent. Exactly one of daemonSet,
              deployment and statefulSet must be set.
            properties:
              config:
                description: Config is merged over the generated elastic-agent.yml.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              configRef:
                description: ConfigRef names a Secret whose key agent.yml takes the
                  place of config.
                properties:
                  secretName:
                    type: string
                type: object
              daemonSet:
                description: DaemonSet runs one pod on each node.
                properties:
                  podTemplate:
                    description: PodTemplate is merged over the generated one. The
                      agent's container is named agent.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  updateStrategy:
                    description: DaemonSetUpdateStrategy is a struct used to control
                      the update strategy for a DaemonSet.
                    properties:
                      rollingUpdate:
                        description: Rolling update config params. Present only if
                          type = "RollingUpdate".
                        properties:
                          maxSurge:
                            anyOf:
                            - type: integer
                            - type: string
                            description: |-
                              The maximum number of nodes with an existing available DaemonSet pod that
                              can have an updated DaemonSet pod during during an update.
                              Value can be an absolute number (ex: 5) or a percentage of desired pods (ex: 10%).
                              This can not be 0 if MaxUnavailable is 0.
                              Absolute number is calculated from percentage by rounding up to a minimum of 1.
                              Default value is 0.
                              Example: when this is set to 30%, at most 30% of the total number of nodes
                              that should be running the daemon pod (i.e. status.desiredNumberScheduled)
                              can have their a new pod created before the old pod is marked as deleted.
                              The update starts by launching new pods on 30% of nodes. Once an updated
                              pod is available (Ready for at least minReadySeconds) the old DaemonSet pod
                              on that node is marked deleted. If the old pod becomes unavailable for any
                              reason (Ready transitions to false, is evicted, or is drained) an updated
                              pod is immediately created on that node without considering surge limits.
                              Allowing surge implies the possibility that the resources consumed by the
                              daemonset on any given node can double if the readiness check fails, and
                              so resource intensive daemonsets should take into account that they may
                              cause evictions during disruption.
                            x-kubernetes-int-or-string: true
                          maxUnavailable:
                            anyOf:
                            - type: integer
                            - type: string
                            description: |-
                              The maximum number of DaemonSet pods that can be unavailable during the
                              update. Value can be an absolute number (ex: 5) or a percentage of total
                              number of DaemonSet pods at the start of the update (ex: 10%). Absolute
                              number is calculated from percentage by rounding up.
                              This cannot be 0 if MaxSurge is 0
                              Default value is 1.
                              Example: when this is set to 30%, at most 30% of the total number of nodes
                              that should be running the daemon pod (i.e. status.desiredNumberScheduled)
                              can have their pods stopped for an update at any given time. The update
                              starts by stopping at most 30% of those DaemonSet pods and then brings
                              up new DaemonSet pods in their place. Once the new pods are available,
                              it then proceeds onto other DaemonSet pods, thus ensuring that at least
                              70% of original number of DaemonSet pods are available at all times during
                              the update.
                            x-kubernetes-int-or-string: true
                        type: object
                      type:
                        description: Type of daemon set update. Can be "RollingUpdate"
                          or "OnDelete". Default is RollingUpdate.
                        type: string
                    type: object
                type: object
              deployment:
                description: Deployment runs pods that keep no state.
                properties:
                  podTemplate:
                    description: PodTemplate is merged over the generated one. The
                      agent's container is named agent.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  replicas:
                    description: Replicas starts at 1 if unset, and is then left to
                      an autoscaler.
                    format: int32
                    minimum: 0
                    type: integer
                  strategy:
                    description: DeploymentStrategy describes how to replace existing
                      pods with new ones.
                    properties:
                      rollingUpdate:
                        description: |-
                          Rolling update config params. Present only if DeploymentStrategyType =
                          RollingUpdate.
                        properties:
                          maxSurge:
                            anyOf:
                            - type: integer
                            - type: string
                            description: |-
                              The maximum number of pods that can be scheduled above the desired number of
                              pods.
                              Value can be an absolute number (ex: 5) or a percentage of desired pods (ex: 10%).
                              This can not be 0 if MaxUnavailable is 0.
                              Absolute number is calculated from percentage by rounding up.
                              Defaults to 25%.
                              Example: when this is set to 30%, the new ReplicaSet can be scaled up immediately when
                              the rolling update starts, such that the total number of old and new pods do not exceed
                              130% of desired pods. Once old pods have been killed,
                              new ReplicaSet can be scaled up further, ensuring that total number of pods running
                              at any time during the update is at most 130% of desired pods.
                            x-kubernetes-int-or-string: true
                          maxUnavailable:
                            anyOf:
                            - type: integer
                            - type: string
                            description: |-
                              The maximum number of pods that can be unavailable during the update.
                              Value can be an absolute number (ex: 5) or a percentage of desired pods (ex: 10%).
                              Absolute number is calculated from percentage by rounding down.
                              This can not be 0 if MaxSurge is 0.
                              Defaults to 25%.
                              Example: when this is set to 30%, the old ReplicaSet can be scaled down to 70% of desired pods
                              immediately when the rolling update starts. Once new pods are ready, old ReplicaSet
                              can be scaled down further, followed by scaling up the new ReplicaSet, ensuring
                              that the total number of pods available at all times during the update is at
                              least 70% of desired pods.
                            x-kubernetes-int-or-string: true
                        type: object
                      type:
                        description: Type of deployment. Can be "Recreate" or "RollingUpdate".
                          Default is RollingUpdate.
                        type: string
                    type: object
                type: object
              elasticsearchRefs:
                description: ElasticsearchRefs are a standalone agent's outputs, or
                  the one cluster of a Fleet Server.
                items:
                  description: Output is a reference to Elasticsearch.
                  properties:
                    clientCertificateSecretName:
                      description: ClientCertificateSecretName is a TLS Secret to
                        present in place of a generated client certificate.
                      type: string
                    name:
                      description: Name is an Agent that runs Fleet Server. Elasticsearch
                        and Kibana can be named only under ECK.
                      type: string
                    namespace:
                      description: Namespace of that Agent. The default is this one's.
                      type: string
                    outputName:
                      description: OutputName is its key under outputs in the config.
                        The default is "default".
                      type: string
                    secretName:
                      description: SecretName is a Secret with url, and as needed
                        ca.crt, username, password, api-key and service-token.
                      type: string
                    serviceName:
                      description: ServiceName replaces that Agent's own Service.
                      type: string
                  type: object
                maxItems: 16
                type: array
              fleetServerEnabled:
                description: FleetServerEnabled runs Fleet Server.
                type: boolean
              fleetServerRef:
                description: FleetServerRef is the Fleet Server to enroll with.
                properties:
                  clientCertificateSecretName:
                    description: ClientCertificateSecretName is a TLS Secret to present
                      in place of a generated client certificate.
                    type: string
                  name:
                    description: Name is an Agent that runs Fleet Server. Elasticsearch
                      and Kibana can be named only under ECK.
                    type: string
                  namespace:
                    description: Namespace of that Agent. The default is this one's.
                    type: string
                  secretName:
                    description: SecretName is a Secret with url, and as needed ca.crt,
                      username, password, api-key and service-token.
                    type: string
                  serviceName:
                    description: ServiceName replaces that Agent's own Service.
                    type: string
                type: object
              http:
                description: HTTP configures Fleet Server's Service and certificate.
                properties:
                  service:
                    description: 'Service is the start of Fleet Server''s Service:
                      metadata and spec.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  tls:
                    description: TLS says where Fleet Server's certificate comes from.
                    properties:
                      certificate:
                        description: Certificate is a Secret with tls.crt and tls.key
                          to serve, or with ca.crt and ca.key to sign with.
                        properties:
                          secretName:
                            type: string
                        type: object
                      client:
                        description: ClientTLS says what Fleet Server asks of its
                          clients.
                        properties:
                          authentication:
                            description: Authentication requires a client certificate.
                            type: boolean
                        type: object
                      selfSignedCertificate:
                        description: SelfSignedCertificate adjusts a certificate that
                          podfitter issues or requests.
                        properties:
                          disabled:
                            description: Disabled serves plain HTTP, unless there
                              is a certificate.secretName.
                            type: boolean
                          subjectAltNames:
                            description: SubjectAltNames are added to the Service's
                              own names.
                            items:
                              description: SubjectAltName is a DNS name, an IP address,
                                or both.
                              properties:
                                dns:
                                  type: string
                                ip:
                                  type: string
                              type: object
                            maxItems: 100
                            type: array
                        type: object
                    type: object
                type: object
              image:
                description: Image replaces Elastic's image for that version.
                type: string
              kibanaRef:
                description: KibanaRef is where podfitter gets an enrollment token.
                properties:
                  clientCertificateSecretName:
                    description: ClientCertificateSecretName is a TLS Secret to present
                      in place of a generated client certificate.
                    type: string
                  name:
                    description: Name is an Agent that runs Fleet Server. Elasticsearch
                      and Kibana can be named only under ECK.
                    type: string
                  namespace:
                    description: Namespace of that Agent. The default is this one's.
                    type: string
                  secretName:
                    description: SecretName is a Secret with url, and as needed ca.crt,
                      username, password, api-key and service-token.
                    type: string
                  serviceName:
                    description: ServiceName replaces that Agent's own Service.
                    type: string
                type: object
              mode:
                description: Mode is standalone, the default, or fleet.
                enum:
                - standalone
                - fleet
                type: string
              policyID:
                description: PolicyID is the Fleet policy to enroll in. Without it,
                  Kibana's default is looked up.
                type: string
              resources:
                description: Resources override the CPU and memory of the container
                  named agent.
                properties:
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: ResourceList is a set of (resource name, quantity)
                      pairs.
                    type: object
                  requests:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: ResourceList is a set of (resource name, quantity)
                      pairs.
                    type: object
                type: object
              revisionHistoryLimit:
                description: RevisionHistoryLimit is passed to the workload.
                format: int32
                minimum: 0
                type: integer
              secureSettings:
                description: SecureSettings are Secrets whose keys become environment
                  variables, for use as ${NAME} in the config.
                items:
                  description: SecretSource is a Secret, or some of its keys.
                  properties:
                    entries:
                      description: Entries picks keys. Without any, all are taken.
                      items:
                        description: SecretEntry is one key of a Secret.
                        properties:
                          key:
                            type: string
                          path:
                            description: Path is the name to deliver it under. The
                              default is the key.
                            type: string
                        required:
                        - key
                        type: object
                      type: array
                    secretName:
                      type: string
                  required:
                  - secretName
                  type: object
                maxItems: 32
                type: array
              serviceAccountName:
                description: |-
                  ServiceAccountName is the account whose right to get a Fleet Server in another
                  namespace is checked. It is not the pods' account.
                type: string
              spaceID:
                description: SpaceID is the Kibana space of that policy. It needs
                  Kibana 9.1 or later.
                type: string
              statefulSet:
                description: StatefulSet runs pods that each keep their own state.
                properties:
                  podManagementPolicy:
                    description: PodManagementPolicy is Parallel by default.
                    enum:
                    - OrderedReady
                    - Parallel
                    type: string
                  podTemplate:
                    description: PodTemplate is merged over the generated one. The
                      agent's container is named agent.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  replicas:
                    description: Replicas starts at 1 if unset, and is then left to
                      an autoscaler.
                    format: int32
                    minimum: 0
                    type: integer
                  serviceName:
                    type: string
                  volumeClaimTemplates:
                    description: VolumeClaimTemplates are passed on. One named agent-data
                      holds the agent's state.
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              version:
                description: Version of Elastic Agent, from 7.10 to 9.x.
                type: string
            required:
            - version
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: AgentStatus is what podfitter last saw.
            properties:
              availableNodes:
                description: AvailableNodes is the number that are ready.
                format: int32
                type: integer
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              elasticsearchAssociationsStatus:
                additionalProperties:
                  description: AssociationStatus is the state of one reference.
                  type: string
                description: ElasticsearchAssociationsStatus has an entry for each
                  reference, by namespace/name.
                type: object
              expectedNodes:
                description: ExpectedNodes is the number of pods that the workload
                  wants.
                format: int32
                type: integer
              fleetServerAssociationStatus:
                description: AssociationStatus is the state of one reference.
                type: string
              health:
                description: Health sums up an Agent.
                type: string
              kibanaAssociationStatus:
                description: AssociationStatus is the state of one reference.
                type: string
              observedGeneration:
                format: int64
                type: integer
              version:
                description: Version is the lowest among the pods.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
