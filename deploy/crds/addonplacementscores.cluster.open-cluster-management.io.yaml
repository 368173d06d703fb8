---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: addonplacementscores.cluster.open-cluster-management.io
spec:
  group: cluster.open-cluster-management.io
  scope: Namespaced
  names:
    kind: AddOnPlacementScore
    listKind: AddOnPlacementScoreList
    plural: addonplacementscores
    singular: addonplacementscore
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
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
            status:
              description: The scores.
              type: object
              properties:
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
                scores:
                  description: The scores of the cluster.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The name of the score.
                      value:
                        type: integer
                        minimum: -100
                        maximum: 100
                        description: Its value.
                    required:
                      - name
                      - value
                validUntil:
                  description: After this time the scores count as 0.
                  nullable: true
                  type: string
                  format: date-time
          description: Scores for the cluster in whose namespace it is, by which Placements can rank clusters.
