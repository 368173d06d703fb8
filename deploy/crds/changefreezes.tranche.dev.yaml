---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: changefreezes.tranche.dev
spec:
  group: tranche.dev
  scope: Cluster
  names:
    kind: ChangeFreeze
    listKind: ChangeFreezeList
    plural: changefreezes
    singular: changefreeze
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: From
          type: string
          jsonPath: .spec.from
        - name: Until
          type: string
          jsonPath: .spec.until
        - name: Reason
          type: string
          jsonPath: .spec.reason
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
                from:
                  description: "When it begins, in RFC 3339. Default: at once."
                  type: string
                  format: date-time
                until:
                  description: "When it ends, in RFC 3339. Default: when it is deleted."
                  type: string
                  format: date-time
                clusterSelector:
                  description: The clusters. Absent means all.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that must all be equal.
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      description: Requirements that must all hold.
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                            description: The label.
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            description: How to test it.
                          values:
                            description: The values for In and NotIn.
                            type: array
                            items:
                              type: string
                        required:
                          - key
                          - operator
                        x-kubernetes-validations:
                          - rule: (self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values) > 0)
                            message: In and NotIn need values, and the other operators take none
                            fieldPath: .values
                reason:
                  description: Shown wherever it holds something up.
                  type: string
                  minLength: 1
                  maxLength: 512
              x-kubernetes-validations:
                - rule: "!has(self.from) || !has(self.until) || self.from < self.until"
                  message: must be later than from
                  fieldPath: .until
              description: When and where.
          description: A time in which no policy is released to some clusters, or removed from them.
          required:
            - spec
