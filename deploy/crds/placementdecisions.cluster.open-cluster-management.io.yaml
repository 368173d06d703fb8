---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: placementdecisions.cluster.open-cluster-management.io
spec:
  group: cluster.open-cluster-management.io
  scope: Namespaced
  names:
    kind: PlacementDecision
    listKind: PlacementDecisionList
    plural: placementdecisions
    singular: placementdecision
  versions:
    - name: v1beta1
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
              description: The selected clusters.
              type: object
              properties:
                decisions:
                  description: Up to 100 clusters.
                  type: array
                  items:
                    type: object
                    properties:
                      clusterName:
                        type: string
                        description: The cluster.
                      reason:
                        description: Why it was selected; normally empty.
                        type: string
                      score:
                        description: Not filled.
                        type: integer
                    required:
                      - clusterName
          description: One page of a Placement's result. Labels name the Placement and the group.
