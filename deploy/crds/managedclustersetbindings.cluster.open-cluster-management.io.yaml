---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: managedclustersetbindings.cluster.open-cluster-management.io
spec:
  group: cluster.open-cluster-management.io
  scope: Namespaced
  names:
    kind: ManagedClusterSetBinding
    listKind: ManagedClusterSetBindingList
    plural: managedclustersetbindings
    singular: managedclustersetbinding
    shortNames:
      - mclsetbinding
      - mclsetbindings
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Bound
          type: string
          jsonPath: .status.conditions[?(@.type=="Bound")].status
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
                clusterSet:
                  type: string
                  minLength: 1
                  maxLength: 253
                  description: The set. It must equal metadata.name.
              required:
                - clusterSet
              description: The set to bind.
            status:
              description: Whether the set exists.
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
          description: Lets Placements in this namespace select the clusters of a ManagedClusterSet.
          x-kubernetes-validations:
            - rule: self.spec.clusterSet == self.metadata.name
              message: must equal metadata.name
              fieldPath: .spec.clusterSet
          required:
            - spec
