---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: policyendpoints.networking.k8s.aws
spec:
  group: networking.k8s.aws
  names:
    kind: PolicyEndpoint
    listKind: PolicyEndpointList
    plural: policyendpoints
    singular: policyendpoint
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.policyRef.name
      name: Policy
      type: string
    - jsonPath: .spec.podIsolation
      name: Isolates
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          PolicyEndpoint is one slice of a network policy whose selectors have been turned into addresses.
          A policy means the union of its slices, so a target and its rules may be in different ones.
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
            description: PolicyEndpointSpec holds some of a policy's targets and some
              of its rules.
            properties:
              egress:
                description: Egress lists what the targets may connect to.
                items:
                  description: Peer allows traffic with some addresses.
                  properties:
                    cidr:
                      description: CIDR is a prefix or a single address.
                      type: string
                    domainName:
                      description: DomainName is written by EKS in place of CIDR.
                        podfitter allows nothing for it.
                      type: string
                    except:
                      description: Except takes prefixes out of this entry, and out
                        of no other.
                      items:
                        type: string
                      type: array
                    ports:
                      description: Ports are on the destination. With none, every
                        protocol is allowed.
                      items:
                        description: Port is one port, a range, or all the ports of
                          a protocol.
                        properties:
                          endPort:
                            description: EndPort is the last port of a range.
                            format: int32
                            type: integer
                          port:
                            description: Port is the first port. Without it, all are
                              allowed.
                            format: int32
                            type: integer
                          protocol:
                            default: TCP
                            description: Protocol is TCP, UDP or SCTP.
                            type: string
                        type: object
                      type: array
                  type: object
                type: array
              ingress:
                description: Ingress lists who may connect to the targets.
                items:
                  description: Peer allows traffic with some addresses.
                  properties:
                    cidr:
                      description: CIDR is a prefix or a single address.
                      type: string
                    domainName:
                      description: DomainName is written by EKS in place of CIDR.
                        podfitter allows nothing for it.
                      type: string
                    except:
                      description: Except takes prefixes out of this entry, and out
                        of no other.
                      items:
                        type: string
                      type: array
                    ports:
                      description: Ports are on the destination. With none, every
                        protocol is allowed.
                      items:
                        description: Port is one port, a range, or all the ports of
                          a protocol.
                        properties:
                          endPort:
                            description: EndPort is the last port of a range.
                            format: int32
                            type: integer
                          port:
                            description: Port is the first port. Without it, all are
                              allowed.
                            format: int32
                            type: integer
                          protocol:
                            default: TCP
                            description: Protocol is TCP, UDP or SCTP.
                            type: string
                        type: object
                      type: array
                  type: object
                type: array
              podIsolation:
                description: |-
                  PodIsolation lists the directions in which targets are denied all that no entry allows.
                  If it is empty, those that have entries are.
                items:
                  description: |-
                    PolicyType string describes the NetworkPolicy type
                    This type is beta-level in 1.8
                  type: string
                type: array
              podSelector:
                description: PodSelector repeats the policy's, for people to read.
                  It selects nothing here.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              podSelectorEndpoints:
                description: PodSelectorEndpoints lists the targets, once for each
                  address.
                items:
                  description: Target is one address of a pod that the policy applies
                    to.
                  properties:
                    hostIP:
                      description: HostIP is the address of the pod's node.
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    podIP:
                      type: string
                  required:
                  - hostIP
                  - name
                  - namespace
                  - podIP
                  type: object
                type: array
              policyRef:
                description: PolicyRef names the policy.
                properties:
                  name:
                    type: string
                  namespace:
                    type: string
                required:
                - name
                - namespace
                type: object
            required:
            - policyRef
            type: object
          status:
            description: PolicyEndpointStatus has no fields.
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
