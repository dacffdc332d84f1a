---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: appliedworks.placement.kubernetes-fleet.io
spec:
  group: placement.kubernetes-fleet.io
  names:
    categories:
    - fleet
    - fleet-placement
    kind: AppliedWork
    listKind: AppliedWorkList
    plural: appliedworks
    singular: appliedwork
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.annotations.podfitter\.dev/orphaned
      name: Orphaned
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: AppliedWork owns what the Work of the same name placed on this
          cluster. Deleting it deletes those objects.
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
            description: AppliedWorkSpec names the Work on the hub.
            properties:
              workName:
                type: string
              workNamespace:
                type: string
            required:
            - workName
            - workNamespace
            type: object
          status:
            description: AppliedWorkStatus is the record that pruning goes by.
            properties:
              appliedResources:
                description: |-
                  AppliedResources lists every object that the Work may own. An entry is
                  written before its object is created, and stays until the object is gone.
                items:
                  description: AppliedResource is one entry of the record.
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    ordinal:
                      description: Ordinal is the manifest's index in the Work.
                      type: integer
                    resource:
                      type: string
                    uid:
                      description: UID is set once the Work has been seen to own the
                        object.
                      type: string
                    version:
                      type: string
                  required:
                  - ordinal
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
