---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policyexceptions.tranche.dev
spec:
  group: tranche.dev
  scope: Namespaced
  names:
    kind: PolicyException
    listKind: PolicyExceptionList
    plural: policyexceptions
    singular: policyexception
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Action
          type: string
          jsonPath: .spec.action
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
                policies:
                  minItems: 1
                  maxItems: 1000
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 253
                  description: Policies in this namespace.
                clusters:
                  description: The clusters, by name.
                  minItems: 1
                  maxItems: 1000
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 253
                clusterSelector:
                  description: The clusters, by their labels.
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
                action:
                  type: string
                  enum:
                    - Inform
                    - Hold
                  description: Whether the clusters only inform, or go on enforcing the revision that they have.
                until:
                  type: string
                  format: date-time
                  description: When it ends, in RFC 3339. The clusters then rejoin as newcomers.
                reason:
                  type: string
                  minLength: 1
                  maxLength: 512
                  description: Shown wherever it holds something up.
              required:
                - policies
                - action
                - until
                - reason
              x-kubernetes-validations:
                - rule: has(self.clusters) != has(self.clusterSelector)
                  message: needs exactly one of clusters and clusterSelector
                  fieldPath: .clusters
              description: Which policies, on which clusters, and for how long.
          description: Takes some clusters out of the rollouts of some policies, for a while.
          required:
            - spec
