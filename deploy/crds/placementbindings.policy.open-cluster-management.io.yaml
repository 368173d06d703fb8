---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: placementbindings.policy.open-cluster-management.io
spec:
  group: policy.open-cluster-management.io
  scope: Namespaced
  names:
    kind: PlacementBinding
    listKind: PlacementBindingList
    plural: placementbindings
    singular: placementbinding
    shortNames:
      - pb
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Placement
          type: string
          jsonPath: .placementRef.name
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
            placementRef:
              type: object
              properties:
                apiGroup:
                  type: string
                  enum:
                    - apps.open-cluster-management.io
                    - cluster.open-cluster-management.io
                  description: cluster.open-cluster-management.io for a Placement, apps.… for a PlacementRule.
                kind:
                  type: string
                  enum:
                    - PlacementRule
                    - Placement
                  description: Its kind.
                name:
                  type: string
                  minLength: 1
                  description: Its name, in this namespace.
              required:
                - apiGroup
                - kind
                - name
              description: What chooses the clusters.
            subjects:
              minItems: 1
              type: array
              items:
                type: object
                properties:
                  apiGroup:
                    type: string
                    enum:
                      - policy.open-cluster-management.io
                    description: The API group of the subject.
                  kind:
                    type: string
                    enum:
                      - Policy
                      - PolicySet
                    description: Its kind.
                  name:
                    type: string
                    minLength: 1
                    description: Its name, in this namespace.
                required:
                  - apiGroup
                  - kind
                  - name
              description: The policies and sets to deliver.
            bindingOverrides:
              description: Changes to the subjects on these clusters.
              type: object
              properties:
                remediationAction:
                  description: Enforces the subjects on the clusters that this binding covers.
                  type: string
                  enum:
                    - Enforce
                    - enforce
            subFilter:
              description: "Adds no clusters: the override applies only where another binding delivers the subject."
              type: string
              enum:
                - restricted
            status:
              description: Always empty.
              type: object
              properties: {}
          description: Delivers Policies and PolicySets to the clusters that a Placement or PlacementRule selects.
          required:
            - placementRef
            - subjects
