---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: placements.cluster.open-cluster-management.io
spec:
  group: cluster.open-cluster-management.io
  scope: Namespaced
  names:
    kind: Placement
    listKind: PlacementList
    plural: placements
    singular: placement
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Succeeded
          type: string
          jsonPath: .status.conditions[?(@.type=="PlacementSatisfied")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="PlacementSatisfied")].reason
        - name: SelectedClusters
          type: integer
          jsonPath: .status.numberOfSelectedClusters
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="PlacementSatisfied")].message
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
                clusterSets:
                  description: Sets to choose from. Empty means every bound set.
                  type: array
                  items:
                    type: string
                numberOfClusters:
                  description: How many clusters to select. Absent means all.
                  type: integer
                  minimum: 0
                predicates:
                  description: A cluster must match one of these. With none, every cluster matches.
                  type: array
                  items:
                    type: object
                    properties:
                      requiredClusterSelector:
                        description: All its parts must match.
                        type: object
                        properties:
                          labelSelector:
                            description: Selects clusters by label.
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
                          claimSelector:
                            description: Selects clusters by the claims in their status.
                            type: object
                            properties:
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
                          celSelector:
                            description: Selects clusters by CEL expressions.
                            type: object
                            properties:
                              celExpressions:
                                description: Each must be true of managedCluster.
                                type: array
                                items:
                                  type: string
                tolerations:
                  description: Taints that do not keep a cluster out.
                  type: array
                  items:
                    type: object
                    properties:
                      key:
                        description: The key of the taint. Empty, with Exists, means every key.
                        type: string
                        maxLength: 316
                      operator:
                        description: Equal compares values; Exists takes any value.
                        type: string
                        default: Equal
                      value:
                        description: The value of the taint.
                        type: string
                        maxLength: 1024
                      effect:
                        description: The effect of the taint. Absent means every effect.
                        type: string
                        enum:
                          - NoSelect
                          - PreferNoSelect
                          - NoSelectIfNew
                      tolerationSeconds:
                        description: How long to tolerate it, from the taint's timeAdded.
                        type: integer
                prioritizerPolicy:
                  description: How clusters are ranked when more match than numberOfClusters.
                  type: object
                  properties:
                    mode:
                      description: Additive starts from Steady and Balance at weight 1; Exact starts from nothing.
                      type: string
                      default: Additive
                    configurations:
                      description: Scores and their weights.
                      type: array
                      items:
                        type: object
                        properties:
                          scoreCoordinate:
                            type: object
                            properties:
                              type:
                                description: Its source.
                                type: string
                                enum:
                                  - BuiltIn
                                  - AddOn
                                default: BuiltIn
                              builtIn:
                                description: Steady, Balance, ResourceAllocatableCPU or ResourceAllocatableMemory.
                                type: string
                              addOn:
                                description: Where an AddOn score is read.
                                type: object
                                properties:
                                  resourceName:
                                    type: string
                                    description: The AddOnPlacementScore in each cluster's namespace.
                                  scoreName:
                                    type: string
                                    description: The score in it.
                                required:
                                  - resourceName
                                  - scoreName
                            description: The score to rank by.
                          weight:
                            description: Its weight; 0 turns it off.
                            type: integer
                            minimum: -10
                            maximum: 10
                            default: 1
                        required:
                          - scoreCoordinate
                decisionStrategy:
                  description: How the selected clusters are cut into groups, which are the waves of a rollout.
                  type: object
                  properties:
                    groupStrategy:
                      description: The groups and their size.
                      type: object
                      properties:
                        decisionGroups:
                          description: Named groups. A cluster joins the first that matches; the rest form a last, unnamed group.
                          type: array
                          items:
                            type: object
                            properties:
                              groupName:
                                type: string
                                pattern: ^[a-zA-Z0-9]([-A-Za-z0-9_.]{0,61}[a-zA-Z0-9])?$
                                description: The name of the group. It must be a valid label value.
                              groupClusterSelector:
                                description: Picks the members among the selected.
                                type: object
                                properties:
                                  labelSelector:
                                    description: Selects clusters by label.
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
                                  claimSelector:
                                    description: Selects clusters by the claims in their status.
                                    type: object
                                    properties:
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
                              clusterSelector:
                                description: Another spelling of groupClusterSelector.
                                type: object
                                properties:
                                  labelSelector:
                                    description: Selects clusters by label.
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
                                  claimSelector:
                                    description: Selects clusters by the claims in their status.
                                    type: object
                                    properties:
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
                            required:
                              - groupName
                            x-kubernetes-validations:
                              - rule: has(self.groupClusterSelector) != has(self.clusterSelector)
                                message: set groupClusterSelector, or its other spelling clusterSelector, but not both
                                fieldPath: .groupClusterSelector
                        clustersPerDecisionGroup:
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                          description: "Cuts groups to this size: a number, or a percentage of the selected clusters, rounded up."
                          default: 100%
                          pattern: ^((100|[1-9][0-9]?)%|[1-9][0-9]*)$
                          minimum: 1
                sortBy:
                  description: Accepted, but without effect.
                  type: string
                  enum:
                    - ClusterName
                    - Score
                scoreRateLimit:
                  description: Accepted, but without effect.
                  type: string
                spreadPolicy:
                  description: Accepted, but without effect.
                  type: object
                  properties:
                    spreadConstraints:
                      description: Without effect.
                      maxItems: 8
                      type: array
                      items:
                        type: object
                        properties:
                          topologyKey:
                            type: string
                            maxLength: 316
                            description: A label key or claim name.
                          topologyKeyType:
                            type: string
                            enum:
                              - Label
                              - Claim
                            description: Which of the two it is.
                          maxSkew:
                            description: The largest imbalance.
                            type: integer
                            minimum: 1
                            default: 1
                          whenUnsatisfiable:
                            description: What to do beyond it.
                            type: string
                            enum:
                              - DoNotSchedule
                              - ScheduleAnyway
                            default: ScheduleAnyway
                        required:
                          - topologyKey
                          - topologyKeyType
              description: Which clusters to select, and how to group them.
            status:
              description: What was selected.
              type: object
              properties:
                numberOfSelectedClusters:
                  description: How many clusters are selected.
                  type: integer
                decisionGroups:
                  description: The groups, in order.
                  type: array
                  items:
                    type: object
                    properties:
                      decisionGroupIndex:
                        description: The index of the group, from 0.
                        type: integer
                      decisionGroupName:
                        description: Its name; empty for the clusters that no group claims.
                        type: string
                      decisions:
                        description: The PlacementDecisions that hold its clusters.
                        type: array
                        items:
                          type: string
                      clusterCount:
                        description: How many clusters it has.
                        type: integer
                decisionsDigest:
                  description: A hash of the decisions, by which a reader knows that it has seen all of one result.
                  type: string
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
                lastScoreUpdateTime:
                  description: Not filled.
                  nullable: true
                  type: string
                  format: date-time
          description: Selects clusters from the sets bound to its namespace, and cuts them into groups.
          required:
            - spec
