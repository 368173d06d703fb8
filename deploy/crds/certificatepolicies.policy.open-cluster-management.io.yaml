---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: certificatepolicies.policy.open-cluster-management.io
  labels:
    policy.open-cluster-management.io/policy-type: template
spec:
  group: policy.open-cluster-management.io
  scope: Namespaced
  names:
    kind: CertificatePolicy
    listKind: CertificatePolicyList
    plural: certificatepolicies
    singular: certificatepolicy
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Compliance state
          type: string
          jsonPath: .status.compliant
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
                remediationAction:
                  description: Whether to report or to correct. Inside a Policy, informOnly is valid too.
                  type: string
                  enum:
                    - Inform
                    - inform
                    - Enforce
                    - enforce
                  default: inform
                severity:
                  description: How much a violation matters. It is for people, and changes nothing.
                  type: string
                  enum:
                    - low
                    - Low
                    - medium
                    - Medium
                    - high
                    - High
                    - critical
                    - Critical
                namespaceSelector:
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
                    include:
                      description: Globs; a namespace must match one.
                      type: array
                      items:
                        type: string
                        minLength: 1
                    exclude:
                      description: Globs; a namespace must match none.
                      type: array
                      items:
                        type: string
                        minLength: 1
                    terminatingInclusion:
                      description: Never leaves out namespaces that are being deleted.
                      type: string
                      enum:
                        - Default
                        - IfMatch
                        - Never
                  description: The namespaces to look in.
                labelSelector:
                  description: Labels that the Secrets must have.
                  type: object
                  additionalProperties:
                    type: string
                minimumDuration:
                  description: The least time that a certificate may have left.
                  type: string
                minimumCADuration:
                  description: The least time that a CA certificate may have left.
                  type: string
                maximumDuration:
                  description: The longest lifetime that a certificate may have.
                  type: string
                maximumCADuration:
                  description: The longest lifetime that a CA certificate may have.
                  type: string
                allowedSANPattern:
                  description: A regular expression that every DNS name must match.
                  type: string
                disallowedSANPattern:
                  description: A regular expression that no DNS name may match.
                  type: string
              description: Which certificates to check, and for what.
            status:
              description: The result of the last evaluation.
              type: object
              properties:
                compliant:
                  description: Compliant or NonCompliant.
                  type: string
                compliancyDetails:
                  description: Results by namespace.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      nonCompliantCertificates:
                        description: How many certificates violate the policy.
                        type: integer
                      nonCompliantCertificatesList:
                        description: Those, by name.
                        type: object
                        additionalProperties:
                          type: object
                          properties:
                            secretName:
                              description: The Secret that holds it.
                              type: string
                            expiration:
                              description: When it expires.
                              type: string
                            expiry:
                              description: The time that it has left, in nanoseconds.
                              type: number
                            ca:
                              description: Whether it is a CA certificate.
                              type: boolean
                            duration:
                              description: Its lifetime, in nanoseconds.
                              type: number
                            sans:
                              description: Its DNS names.
                              type: array
                              items:
                                type: string
                      message:
                        description: The result for the namespace.
                        type: string
          description: Reports certificates in Secrets that expire soon, live too long or have the wrong names.
          required:
            - spec
