---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rolloutrecords.tranche.dev
spec:
  group: tranche.dev
  scope: Namespaced
  names:
    kind: RolloutRecord
    listKind: RolloutRecordList
    plural: rolloutrecords
    singular: rolloutrecord
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Subject
          type: string
          jsonPath: .spec.subject.name
        - name: Outcome
          type: string
          jsonPath: .spec.outcome
        - name: Started
          type: string
          jsonPath: .spec.startedAt
        - name: Revision
          type: string
          jsonPath: .spec.revision
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
              description: The API group and version of this object.
            kind:
              type: string
              description: The kind of this object.
            metadata:
              type: object
            spec:
              type: object
              properties:
                subject:
                  type: object
                  properties:
                    kind:
                      type: string
                      enum:
                        - Policy
                        - PolicySet
                      description: Its kind.
                    name:
                      type: string
                      description: Its name.
                    uid:
                      description: Its UID.
                      type: string
                    generation:
                      description: Its generation when the rollout started.
                      type: integer
                  required:
                    - kind
                    - name
                  description: What was rolled out.
                rolloutUID:
                  type: string
                  description: Identifies the rollout.
                revision:
                  type: string
                  description: A digest of the policies and overrides that it rolled out.
                annotations:
                  description: The subject's annotations when the rollout started.
                  type: object
                  additionalProperties:
                    type: string
                members:
                  description: The same for a set's policies.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The Policy.
                      annotations:
                        type: object
                        description: Its annotations.
                        additionalProperties:
                          type: string
                    required:
                      - name
                      - annotations
                strategy:
                  description: The strategy when it started, field by field.
                  type: object
                  additionalProperties:
                    type: string
                startedAt:
                  type: string
                  description: When it started.
                outcome:
                  type: string
                  enum:
                    - InProgress
                    - Succeeded
                    - Halted
                    - RolledBack
                    - Superseded
                    - Deleted
                  description: How it ended, or where it stands.
                message:
                  description: Its last message, once it has an outcome.
                  type: string
                finishedAt:
                  description: When it came to that outcome.
                  type: string
                closed:
                  description: Absent while this is the latest rollout of a policy that exists.
                  type: object
                  properties:
                    at:
                      type: string
                      description: When the hub saw that.
                    by:
                      type: string
                      enum:
                        - NewRollout
                        - Deletion
                      description: What ended it for good.
                  required:
                    - at
                    - by
                waves:
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: Unique in this rollout.
                      group:
                        type: string
                        description: The group that it was cut from.
                      clusters:
                        type: integer
                        description: How many clusters it had.
                      releasedAt:
                        description: When its first cluster was released.
                        type: string
                      passedAt:
                        description: When it first passed.
                        type: string
                    required:
                      - name
                      - group
                      - clusters
                  description: Its waves, in order.
                orders:
                  type: array
                  items:
                    type: object
                    properties:
                      order:
                        type: string
                        enum:
                          - approve
                          - pause
                          - resume
                          - retry
                          - rollback
                          - skip
                          - expedite
                          - confirm-removal
                        description: What was ordered.
                      at:
                        type: string
                        description: When.
                      by:
                        description: Who gave it. Absent if the order named nobody.
                        type: string
                      reason:
                        description: Why, in their words.
                        type: string
                      wave:
                        description: The group or wave that was approved.
                        type: string
                      message:
                        type: string
                        description: The same in words.
                      event:
                        description: Its id on the timeline.
                        type: integer
                      digest:
                        description: Identifies an order that the timeline does not show.
                        type: string
                      pendingAfter:
                        description: "Set if the hub was not seen to carry it out: the last event before it."
                        type: integer
                    required:
                      - order
                      - at
                      - message
                  description: Every order, oldest first.
                events:
                  type: array
                  items:
                    type: object
                    properties:
                      id:
                        type: integer
                        description: Its id on the timeline.
                      at:
                        type: string
                        description: When it happened.
                      type:
                        type: string
                        description: What happened.
                      message:
                        type: string
                        description: The same in words.
                      wave:
                        description: The wave or group concerned.
                        type: string
                    required:
                      - id
                      - at
                      - type
                      - message
                  description: All else but the steps of waves, oldest first.
                firstEvent:
                  type: integer
                  description: The first id on the timeline that this accounts for.
                lastEvent:
                  type: integer
                  description: The last.
                incomplete:
                  description: Some events did not fit, or were gone before they were copied.
                  type: boolean
              required:
                - subject
                - rolloutUID
                - revision
                - startedAt
                - outcome
                - waves
                - orders
                - events
                - firstEvent
                - lastEvent
              description: What happened. Only the hub writes it.
          description: The audit record of one rollout. It outlives its policy.
          required:
            - spec
