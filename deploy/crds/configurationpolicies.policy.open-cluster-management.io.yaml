---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: configurationpolicies.policy.open-cluster-management.io
  labels:
    policy.open-cluster-management.io/policy-type: template
spec:
  group: policy.open-cluster-management.io
  scope: Namespaced
  names:
    kind: ConfigurationPolicy
    listKind: ConfigurationPolicyList
    plural: configurationpolicies
    singular: configurationpolicy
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
                object-templates:
                  description: The objects to check, in order.
                  type: array
                  items:
                    type: object
                    properties:
                      complianceType:
                        type: string
                        enum:
                          - MustHave
                          - Musthave
                          - musthave
                          - MustOnlyHave
                          - Mustonlyhave
                          - mustonlyhave
                          - MustNotHave
                          - Mustnothave
                          - mustnothave
                        description: "musthave: at least these fields. mustonlyhave: exactly these. mustnothave: no such object."
                      metadataComplianceType:
                        description: How labels and annotations are compared. complianceType by default.
                        type: string
                        enum:
                          - MustHave
                          - Musthave
                          - musthave
                          - MustOnlyHave
                          - Mustonlyhave
                          - mustonlyhave
                      objectDefinition:
                        type: object
                        description: The object, with at least apiVersion and kind.
                        x-kubernetes-preserve-unknown-fields: true
                      objectSelector:
                        description: Applies a definition with no name to each object that has these labels.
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
                      serviceAccountSelector:
                        description: Applies a definition with no name to each Pod or workload that runs as these accounts.
                        type: object
                        properties:
                          name:
                            description: The name of one service account.
                            type: string
                            minLength: 1
                          namespace:
                            description: The namespace of the accounts.
                            type: string
                            minLength: 1
                          labelSelector:
                            description: Picks accounts by their labels.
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
                          namespaceSelector:
                            description: Picks the namespaces of the accounts by label.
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
                      recreateOption:
                        description: When enforcing may delete an object and create it again, instead of updating it.
                        type: string
                        enum:
                          - None
                          - IfRequired
                          - Always
                        default: None
                      recordDiff:
                        description: Where a difference is recorded. By default in the status, unless it may be sensitive.
                        type: string
                        enum:
                          - Log
                          - InStatus
                          - None
                    required:
                      - complianceType
                      - objectDefinition
                    x-kubernetes-validations:
                      - rule: "!(has(self.serviceAccountSelector) && has(self.objectSelector))"
                        message: cannot be combined with objectSelector
                        fieldPath: .serviceAccountSelector
                object-templates-raw:
                  description: A Go template that renders to the YAML list that object-templates would hold.
                  type: string
                pruneObjectBehavior:
                  description: Which objects an enforced policy deletes when it stops managing them.
                  type: string
                  enum:
                    - DeleteAll
                    - DeleteIfCreated
                    - None
                  default: None
                pruneFieldBehavior:
                  description: Whether a field or list item that the policy added, and no longer names, stays (default) or goes.
                  type: string
                  enum:
                    - None
                    - DeleteIfAdded
                evaluationInterval:
                  description: How often to evaluate. By default, whenever a related object changes.
                  type: object
                  properties:
                    compliant:
                      description: "While Compliant: watch, never or a duration."
                      type: string
                      pattern: ^(([0-9]+(\.[0-9]+)?(h|m|s|ms|us|ns))+|never|watch)?$
                    noncompliant:
                      description: "Otherwise: watch, never or a duration."
                      type: string
                      pattern: ^(([0-9]+(\.[0-9]+)?(h|m|s|ms|us|ns))+|never|watch)?$
                customMessage:
                  description: Go templates that replace the default message. They see .DefaultMessage and .Policy.
                  type: object
                  properties:
                    compliant:
                      description: The message while Compliant.
                      type: string
                    noncompliant:
                      description: The message while NonCompliant.
                      type: string
              x-kubernetes-validations:
                - rule: has(self.object__dash__templates) != has(self.object__dash__templates__dash__raw)
                  message: set exactly one of object-templates and object-templates-raw
              description: The objects, and what to do about them.
            status:
              description: The result of the last evaluation.
              type: object
              properties:
                precedents:
                  description: Tells an edit of arguments or of an order from drift.
                  type: array
                  items:
                    type: object
                    properties:
                      object:
                        type: string
                        description: Its group, kind, namespace and name.
                      wanted:
                        type: array
                        items:
                          type: string
                        description: Digests of what was asked of it when it was last as specified.
                      superseded:
                        description: Digests of what was asked before that, and is no longer.
                        type: array
                        items:
                          type: string
                    required:
                      - object
                      - wanted
                handledSecrets:
                  description: It has rendered a secret, so its diffs stay masked.
                  type: boolean
                inventory:
                  description: What the last released spec manages. It outlasts a wait.
                  type: object
                  properties:
                    pruneObjectBehavior:
                      type: string
                      enum:
                        - DeleteAll
                        - DeleteIfCreated
                        - None
                      description: What that spec asked to be pruned.
                    objects:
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
                      description: The objects.
                  required:
                    - pruneObjectBehavior
                    - objects
                compliant:
                  description: The state of the policy.
                  type: string
                  enum:
                    - Compliant
                    - Pending
                    - NonCompliant
                    - Terminating
                compliancyDetails:
                  description: One entry for each object template.
                  type: array
                  items:
                    type: object
                    properties:
                      Compliant:
                        description: The state of the entry.
                        type: string
                      Validity:
                        description: Always empty.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      conditions:
                        description: The latest outcome.
                        type: array
                        items:
                          type: object
                          properties:
                            type:
                              type: string
                              description: violation or notification.
                            status:
                              description: Always True.
                              type: string
                            reason:
                              description: The outcome, in brief.
                              type: string
                            message:
                              description: The outcome, with the names of the objects.
                              type: string
                            lastTransitionTime:
                              description: When the outcome last changed.
                              type: string
                              format: date-time
                          required:
                            - type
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
                lastEvaluated:
                  description: When the policy was last evaluated.
                  type: string
                lastEvaluatedGeneration:
                  description: The generation that was evaluated.
                  type: integer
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
          description: Checks or enforces that Kubernetes objects exist, do not exist, or have certain fields.
          required:
            - spec
