---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: works.placement.kubernetes-fleet.io
spec:
  group: placement.kubernetes-fleet.io
  names:
    categories:
    - fleet
    - fleet-placement
    kind: Work
    listKind: WorkList
    plural: works
    singular: work
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Applied")].status
      name: Applied
      type: string
    - jsonPath: .status.conditions[?(@.type=="Available")].status
      name: Available
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: Work lists the objects that one member cluster should have.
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
            description: WorkSpec says what to place, and how.
            properties:
              applyStrategy:
                description: ApplyStrategy says how manifests reach the member. An
                  empty field means its default.
                properties:
                  allowCoOwnership:
                    description: AllowCoOwnership accepts objects that have owners
                      other than a Work.
                    type: boolean
                  comparisonOption:
                    default: PartialComparison
                    description: ComparisonOption set to FullComparison also counts
                      fields that the manifest leaves out.
                    enum:
                    - PartialComparison
                    - FullComparison
                    type: string
                  serverSideApplyConfig:
                    description: ServerSideApplyConfig tunes ServerSideApply.
                    properties:
                      force:
                        description: Force takes conflicting fields from their managers.
                        type: boolean
                    type: object
                  type:
                    default: ClientSideApply
                    description: Type is the way to apply. ReportDiff only compares.
                    enum:
                    - ClientSideApply
                    - ServerSideApply
                    - ReportDiff
                    type: string
                  whenToApply:
                    default: Always
                    description: WhenToApply set to IfNotDrifted reports changes made
                      on the member instead of undoing them.
                    enum:
                    - Always
                    - IfNotDrifted
                    type: string
                  whenToTakeOver:
                    default: Always
                    description: WhenToTakeOver decides about objects that the member
                      had already.
                    enum:
                    - Always
                    - IfNoDiff
                    - Never
                    type: string
                type: object
              reportBackStrategy:
                description: ReportBackStrategy says whether the status of placed
                  objects is copied to the hub.
                properties:
                  destination:
                    description: Destination is read by the hub. The member always
                      reports into the Work.
                    enum:
                    - OriginalResource
                    - WorkAPI
                    type: string
                  type:
                    default: Disabled
                    description: ReportBackType turns status mirroring on or off.
                    enum:
                    - Disabled
                    - Mirror
                    type: string
                required:
                - type
                type: object
              workload:
                description: Workload holds the manifests.
                properties:
                  manifests:
                    items:
                      description: Manifest is one whole Kubernetes object.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
            type: object
          status:
            description: WorkStatus is the member's report.
            properties:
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
              manifestConditions:
                items:
                  description: ManifestCondition reports on one manifest. Its conditions
                    carry the generation of the member's object.
                  properties:
                    backReportedStatus:
                      description: BackReportedStatus is a copy of a placed object's
                        status.
                      properties:
                        observationTime:
                          format: date-time
                          type: string
                        observedStatus:
                          description: ObservedStatus has the object's apiVersion,
                            kind and status.
                          type: object
                          x-kubernetes-embedded-resource: true
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - observationTime
                      type: object
                    conditions:
                      items:
                        description: Condition contains details for one aspect of
                          the current state of this API Resource.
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
                            description: status of the condition, one of True, False,
                              Unknown.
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
                    diffDetails:
                      description: DiffDetails says how an object that was not applied
                        differs from its manifest.
                      properties:
                        firstDiffedObservedTime:
                          format: date-time
                          type: string
                        observationTime:
                          format: date-time
                          type: string
                        observedDiffs:
                          items:
                            description: Difference is one field that differs. A side
                              that lacks the field has no value.
                            properties:
                              path:
                                description: Path is a JSON Pointer.
                                type: string
                              valueInHub:
                                type: string
                              valueInMember:
                                type: string
                            required:
                            - path
                            type: object
                          type: array
                        observedInMemberClusterGeneration:
                          description: ObservedInMemberClusterGeneration is absent
                            if the object is.
                          format: int64
                          type: integer
                      required:
                      - firstDiffedObservedTime
                      - observationTime
                      type: object
                    driftDetails:
                      description: DriftDetails says how a placed object has moved
                        away from its manifest.
                      properties:
                        firstDriftedObservedTime:
                          format: date-time
                          type: string
                        observationTime:
                          format: date-time
                          type: string
                        observedDrifts:
                          items:
                            description: Difference is one field that differs. A side
                              that lacks the field has no value.
                            properties:
                              path:
                                description: Path is a JSON Pointer.
                                type: string
                              valueInHub:
                                type: string
                              valueInMember:
                                type: string
                            required:
                            - path
                            type: object
                          type: array
                        observedInMemberClusterGeneration:
                          format: int64
                          type: integer
                      required:
                      - firstDriftedObservedTime
                      - observationTime
                      - observedInMemberClusterGeneration
                      type: object
                    identifier:
                      description: Identifier names a manifest's object, as far as
                        that is known.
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
                        version:
                          type: string
                      required:
                      - ordinal
                      type: object
                  required:
                  - conditions
                  - identifier
                  type: object
                type: array
            required:
            - conditions
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Applied")].status
      name: Applied
      type: string
    - jsonPath: .status.conditions[?(@.type=="Available")].status
      name: Available
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Work lists the objects that one member cluster should have.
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
            description: WorkSpec says what to place, and how.
            properties:
              applyStrategy:
                description: ApplyStrategy says how manifests reach the member. An
                  empty field means its default.
                properties:
                  allowCoOwnership:
                    description: AllowCoOwnership accepts objects that have owners
                      other than a Work.
                    type: boolean
                  comparisonOption:
                    default: PartialComparison
                    description: ComparisonOption set to FullComparison also counts
                      fields that the manifest leaves out.
                    enum:
                    - PartialComparison
                    - FullComparison
                    type: string
                  serverSideApplyConfig:
                    description: ServerSideApplyConfig tunes ServerSideApply.
                    properties:
                      force:
                        description: Force takes conflicting fields from their managers.
                        type: boolean
                    type: object
                  type:
                    default: ClientSideApply
                    description: Type is the way to apply. ReportDiff only compares.
                    enum:
                    - ClientSideApply
                    - ServerSideApply
                    - ReportDiff
                    type: string
                  whenToApply:
                    default: Always
                    description: WhenToApply set to IfNotDrifted reports changes made
                      on the member instead of undoing them.
                    enum:
                    - Always
                    - IfNotDrifted
                    type: string
                  whenToTakeOver:
                    default: Always
                    description: WhenToTakeOver decides about objects that the member
                      had already.
                    enum:
                    - Always
                    - IfNoDiff
                    - Never
                    type: string
                type: object
              reportBackStrategy:
                description: ReportBackStrategy says whether the status of placed
                  objects is copied to the hub.
                properties:
                  destination:
                    description: Destination is read by the hub. The member always
                      reports into the Work.
                    enum:
                    - OriginalResource
                    - WorkAPI
                    type: string
                  type:
                    default: Disabled
                    description: ReportBackType turns status mirroring on or off.
                    enum:
                    - Disabled
                    - Mirror
                    type: string
                required:
                - type
                type: object
              workload:
                description: Workload holds the manifests.
                properties:
                  manifests:
                    items:
                      description: Manifest is one whole Kubernetes object.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
            type: object
          status:
            description: WorkStatus is the member's report.
            properties:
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
              manifestConditions:
                items:
                  description: ManifestCondition reports on one manifest. Its conditions
                    carry the generation of the member's object.
                  properties:
                    backReportedStatus:
                      description: BackReportedStatus is a copy of a placed object's
                        status.
                      properties:
                        observationTime:
                          format: date-time
                          type: string
                        observedStatus:
                          description: ObservedStatus has the object's apiVersion,
                            kind and status.
                          type: object
                          x-kubernetes-embedded-resource: true
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - observationTime
                      type: object
                    conditions:
                      items:
                        description: Condition contains details for one aspect of
                          the current state of this API Resource.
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
                            description: status of the condition, one of True, False,
                              Unknown.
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
                    diffDetails:
                      description: DiffDetails says how an object that was not applied
                        differs from its manifest.
                      properties:
                        firstDiffedObservedTime:
                          format: date-time
                          type: string
                        observationTime:
                          format: date-time
                          type: string
                        observedDiffs:
                          items:
                            description: Difference is one field that differs. A side
                              that lacks the field has no value.
                            properties:
                              path:
                                description: Path is a JSON Pointer.
                                type: string
                              valueInHub:
                                type: string
                              valueInMember:
                                type: string
                            required:
                            - path
                            type: object
                          type: array
                        observedInMemberClusterGeneration:
                          description: ObservedInMemberClusterGeneration is absent
                            if the object is.
                          format: int64
                          type: integer
                      required:
                      - firstDiffedObservedTime
                      - observationTime
                      type: object
                    driftDetails:
                      description: DriftDetails says how a placed object has moved
                        away from its manifest.
                      properties:
                        firstDriftedObservedTime:
                          format: date-time
                          type: string
                        observationTime:
                          format: date-time
                          type: string
                        observedDrifts:
                          items:
                            description: Difference is one field that differs. A side
                              that lacks the field has no value.
                            properties:
                              path:
                                description: Path is a JSON Pointer.
                                type: string
                              valueInHub:
                                type: string
                              valueInMember:
                                type: string
                            required:
                            - path
                            type: object
                          type: array
                        observedInMemberClusterGeneration:
                          format: int64
                          type: integer
                      required:
                      - firstDriftedObservedTime
                      - observationTime
                      - observedInMemberClusterGeneration
                      type: object
                    identifier:
                      description: Identifier names a manifest's object, as far as
                        that is known.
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
                        version:
                          type: string
                      required:
                      - ordinal
                      type: object
                  required:
                  - conditions
                  - identifier
                  type: object
                type: array
            required:
            - conditions
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
