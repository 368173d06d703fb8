---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: managedclustersets.cluster.open-cluster-management.io
spec:
  group: cluster.open-cluster-management.io
  scope: Cluster
  names:
    kind: ManagedClusterSet
    listKind: ManagedClusterSetList
    plural: managedclustersets
    singular: managedclusterset
    shortNames:
      - mclset
      - mclsets
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Empty
          type: string
          jsonPath: .status.conditions[?(@.type=="ClusterSetEmpty")].status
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
              description: Which clusters belong to the set.
              type: object
              properties:
                clusterSelector:
                  description: Picks the members.
                  type: object
                  properties:
                    selectorType:
                      description: By the label cluster.open-cluster-management.io/clusterset, or by labelSelector.
                      type: string
                      enum:
                        - ExclusiveClusterSetLabel
                        - LabelSelector
                      default: ExclusiveClusterSetLabel
                    labelSelector:
                      description: Empty selects every cluster; absent, none.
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
                  default: {}
                managedNamespaces:
                  description: Kept for Open Cluster Management's own controllers; Tranche does not read it.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The namespace.
                    required:
                      - name
              default: {}
            status:
              description: Whether the set has members.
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
          description: A group of clusters that can be bound to namespaces.
