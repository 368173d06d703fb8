---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: placementrules.apps.open-cluster-management.io
spec:
  group: apps.open-cluster-management.io
  scope: Namespaced
  names:
    kind: PlacementRule
    listKind: PlacementRuleList
    plural: placementrules
    singular: placementrule
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Replicas
          type: integer
          jsonPath: .spec.clusterReplicas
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
                clusterSelector:
                  description: Selects clusters by label. Absent means all.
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
                clusters:
                  description: Selects these clusters, in place of clusterSelector.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The value of the cluster's label `name`.
                    required:
                      - name
                clusterConditions:
                  description: Leaves out clusters that have one of these conditions with another status.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        description: The type of the condition.
                        type: string
                      status:
                        description: The status that it must have.
                        type: string
                clusterReplicas:
                  description: The most clusters to select.
                  type: integer
                  minimum: 0
                resourceHint:
                  description: Ranks clusters by an allocatable resource when more match than clusterReplicas.
                  type: object
                  properties:
                    type:
                      description: cpu or memory.
                      type: string
                    order:
                      description: asc, or desc by default.
                      type: string
                schedulerName:
                  description: Any name but default or mcm leaves the status to others.
                  type: string
                policies:
                  description: Accepted, but without effect.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
              description: Which clusters to select.
            status:
              description: What was selected.
              type: object
              properties:
                observedGeneration:
                  description: The generation that the decisions were made for.
                  type: integer
                decisions:
                  description: The selected clusters.
                  type: array
                  items:
                    type: object
                    properties:
                      clusterName:
                        description: The cluster.
                        type: string
                      clusterNamespace:
                        description: Its namespace on the hub.
                        type: string
          description: The older way to select clusters. It knows no sets, taints or groups; prefer Placement.
          required:
            - spec
