---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policyoverrides.tranche.dev
spec:
  group: tranche.dev
  scope: Namespaced
  names:
    kind: PolicyOverride
    listKind: PolicyOverrideList
    plural: policyoverrides
    singular: policyoverride
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Tier
          type: integer
          jsonPath: .spec.executionTier
        - name: Valid
          type: string
          jsonPath: .status.conditions[?(@.type=="Valid")].status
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
                policies:
                  description: Policies in this namespace. Absent means all.
                  type: array
                  items:
                    type: string
                    minLength: 1
                clusterSelector:
                  description: The clusters. Absent means every cluster.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be present with these values.
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            description: The key that the requirement applies to.
                          operator:
                            type: string
                            description: In, NotIn, Exists or DoesNotExist.
                          values:
                            description: Needed by In and NotIn; must be empty otherwise.
                            type: array
                            items:
                              type: string
                        required:
                          - key
                          - operator
                      description: Requirements that must all hold.
                executionTier:
                  description: Lower tiers run first; later ones see their result. Default 0.
                  type: integer
                match:
                  description: Tests that must all hold for an object that the policy manages.
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    properties:
                      select:
                        type: string
                        minLength: 1
                        description: A JSONPath into the object. With no test beside it, it must find something.
                      matchValue:
                        description: A value that a hit must equal.
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                      matchValues:
                        description: Values, one of which a hit must equal.
                        type: array
                        items:
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                      matchRegex:
                        description: An RE2 regular expression that a hit must match.
                        type: string
                      negate:
                        description: Turns the result around.
                        type: boolean
                    required:
                      - select
                patch:
                  minItems: 1
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    properties:
                      op:
                        type: string
                        enum:
                          - add
                          - replace
                          - remove
                        description: The JSON Patch operation.
                      select:
                        description: A JSONPath. The operation runs once for each hit.
                        type: string
                        minLength: 1
                      path:
                        type: string
                        pattern: ^\/
                        description: "A JSON Pointer. #0, #1 and so on stand for the hit's indexes."
                      value:
                        description: The value to add or put in place. Strings may hold Go templates.
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - op
                      - path
                  description: Changes to each matching object.
              required:
                - patch
              description: What to patch, and where.
            status:
              description: Whether the override is valid.
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: Why, as one word for programs.
                      message:
                        type: string
                        description: Why, for people.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the status last changed.
                      observedGeneration:
                        description: The generation that the condition describes.
                        type: integer
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                  description: The latest observations of this object.
          description: Patches the objects in some clusters' copy of a policy.
          required:
            - spec
