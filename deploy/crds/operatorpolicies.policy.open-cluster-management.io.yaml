---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: operatorpolicies.policy.open-cluster-management.io
  labels:
    policy.open-cluster-management.io/policy-type: template
spec:
  group: policy.open-cluster-management.io
  scope: Namespaced
  names:
    kind: OperatorPolicy
    listKind: OperatorPolicyList
    plural: operatorpolicies
    singular: operatorpolicy
  versions:
    - name: v1beta1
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
                complianceType:
                  type: string
                  enum:
                    - musthave
                    - mustnothave
                  description: Whether the operator should be installed.
                subscription:
                  type: object
                  description: The Subscription's spec and its namespace. name is the package.
                  x-kubernetes-preserve-unknown-fields: true
                operatorGroup:
                  description: The OperatorGroup's name and spec. By default any that exists, or one for all namespaces.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                versions:
                  description: The ClusterServiceVersions that may be installed, by name. By default any.
                  type: array
                  items:
                    type: string
                upgradeApproval:
                  type: string
                  enum:
                    - None
                    - Automatic
                  description: Whether an enforced policy approves upgrades. It approves the first installation either way.
                removalBehavior:
                  description: What mustnothave deletes.
                  type: object
                  properties:
                    operatorGroups:
                      description: DeleteIfUnused spares an OperatorGroup whose namespace has another Subscription.
                      type: string
                      enum:
                        - DeleteIfUnused
                        - Keep
                      default: DeleteIfUnused
                    subscriptions:
                      description: What becomes of the Subscription.
                      type: string
                      enum:
                        - Delete
                        - Keep
                      default: Delete
                    clusterServiceVersions:
                      description: Deleting these stops the operator.
                      type: string
                      enum:
                        - Delete
                        - Keep
                      default: Delete
                    customResourceDefinitions:
                      description: Deleting these deletes every object of their kinds.
                      type: string
                      enum:
                        - Keep
                        - Delete
                      default: Keep
                  default: {}
                complianceConfig:
                  description: The verdict that each of these situations gives.
                  type: object
                  properties:
                    catalogSourceUnhealthy:
                      description: The catalog is missing or not ready.
                      type: string
                      enum:
                        - Compliant
                        - NonCompliant
                      default: Compliant
                    deploymentsUnavailable:
                      description: A Deployment has unavailable replicas.
                      type: string
                      enum:
                        - NonCompliant
                        - Compliant
                      default: NonCompliant
                    upgradesAvailable:
                      description: An InstallPlan waits for approval.
                      type: string
                      enum:
                        - Compliant
                        - NonCompliant
                      default: Compliant
                    deprecationsPresent:
                      description: The package, channel or version is deprecated.
                      type: string
                      enum:
                        - Compliant
                        - NonCompliant
                      default: Compliant
                    minorChannelUpgradeAvailable:
                      description: There is a channel for a later minor version, and upgradeApproval is Automatic.
                      type: string
                      enum:
                        - Compliant
                        - NonCompliant
                      default: Compliant
                  default: {}
              required:
                - complianceType
                - subscription
                - upgradeApproval
              description: The operator, and what to do about it.
            status:
              description: The result of the last evaluation.
              type: object
              properties:
                compliant:
                  description: The state of the policy.
                  type: string
                  enum:
                    - Compliant
                    - Pending
                    - NonCompliant
                    - Terminating
                observedGeneration:
                  description: The generation that was evaluated.
                  type: integer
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
                relatedObjects:
                  description: The objects that were checked.
                  type: array
                  items:
                    type: object
                    properties:
                      object:
                        type: object
                        properties:
                          apiVersion:
                            type: string
                            description: Its API version.
                          kind:
                            type: string
                            description: Its kind.
                          metadata:
                            type: object
                            properties:
                              name:
                                type: string
                                description: Its name, or "-" when nothing matched.
                              namespace:
                                description: Its namespace.
                                type: string
                            required:
                              - name
                            description: Its name and namespace.
                        required:
                          - apiVersion
                          - kind
                          - metadata
                        description: The object.
                      compliant:
                        description: Compliant or NonCompliant.
                        type: string
                      reason:
                        description: Why.
                        type: string
                      properties:
                        description: What else is known of it.
                        type: object
                        properties:
                          createdByPolicy:
                            description: Whether this policy created it.
                            type: boolean
                          uid:
                            description: Its UID, which tells it from a later object of the same name.
                            type: string
                          diff:
                            description: What enforcing would change.
                            type: string
                          matchesAfterDryRun:
                            description: It differed only by what the server fills in.
                            type: boolean
                    required:
                      - object
                resolvedSubscriptionLabel:
                  description: The Subscription, as name.namespace.
                  type: string
                overlappingPolicies:
                  description: All the enforced policies, as name.namespace, if several name this Subscription.
                  type: array
                  items:
                    type: string
                subscriptionInterventionTime:
                  description: When a stuck Subscription will be pointed at the version that is already installed.
                  type: string
                  format: date-time
                lastChange:
                  description: The last change of the Subscription or the OperatorGroup, which OLM is given time to act on.
                  type: object
                  properties:
                    generations:
                      type: string
                      description: The UID and generation of each.
                    seenAt:
                      description: When they were first seen. Absent before an installation.
                      type: string
                      format: date-time
                  required:
                    - generations
                history:
                  description: The latest results, newest first.
                  type: array
                  items:
                    type: object
                    properties:
                      lastTimestamp:
                        description: When the result was recorded.
                        type: string
                        format: date-time
                      message:
                        description: The result.
                        type: string
          description: Checks, installs, upgrades or removes an operator through the Operator Lifecycle Manager (OLM).
          required:
            - spec
