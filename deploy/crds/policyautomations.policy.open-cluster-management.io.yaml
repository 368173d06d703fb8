---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policyautomations.policy.open-cluster-management.io
spec:
  group: policy.open-cluster-management.io
  scope: Namespaced
  names:
    kind: PolicyAutomation
    listKind: PolicyAutomationList
    plural: policyautomations
    singular: policyautomation
    shortNames:
      - plca
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Policy
          type: string
          jsonPath: .spec.policyRef
        - name: Set
          type: string
          jsonPath: .spec.policySetRef
          priority: 1
        - name: Mode
          type: string
          jsonPath: .spec.mode
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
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
                policyRef:
                  description: A root Policy in this namespace.
                  type: string
                  minLength: 1
                policySetRef:
                  description: A PolicySet in this namespace, in place of a Policy.
                  type: string
                  minLength: 1
                policySelector:
                  description: Root Policies in this namespace, by their labels, in place of one. Empty selects all.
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
                mode:
                  description: Runs once, each time a cluster starts violating, or each time a rollout halts; or is off.
                  type: string
                  enum:
                    - once
                    - everyEvent
                    - everyRollout
                    - disabled
                eventHook:
                  description: The event that starts a run.
                  type: string
                  enum:
                    - noncompliant
                  default: noncompliant
                delayAfterRunSeconds:
                  description: Under everyEvent, the least time between two runs for one cluster.
                  type: integer
                  minimum: 0
                rescanAfter:
                  description: Not read.
                  type: string
                ignorePendingRollout:
                  description: Leaves out clusters that still wait for their turn in a rollout. Default true.
                  type: boolean
                automationDef:
                  description: An AnsibleJob to create.
                  type: object
                  properties:
                    name:
                      type: string
                      minLength: 1
                      description: The Ansible job template to run.
                    secret:
                      type: string
                      minLength: 1
                      description: The Secret with the credentials for the Ansible controller.
                    type:
                      description: Not read; the job is always an AnsibleJob.
                      type: string
                    extra_vars:
                      description: Variables for the job, beside those that describe the event.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    jobTtl:
                      description: Seconds to keep a finished job. Default 86400.
                      type: integer
                    policyViolationsLimit:
                      description: How many clusters to give details of. Default 1000; 0 is no limit.
                      type: integer
                      minimum: 0
                  required:
                    - name
                    - secret
                webhook:
                  description: A webhook to call.
                  type: object
                  properties:
                    url:
                      description: "Where to POST. Default: the Secret's url."
                      type: string
                      maxLength: 2048
                      pattern: ^https?:\/\/[^\s]+$
                    secretName:
                      description: A Secret in this namespace with any of url, signingKey, token, username, password, ca.crt.
                      type: string
                      minLength: 1
                      maxLength: 253
                    format:
                      description: The form of the body. Default CloudEvents.
                      type: string
                      enum:
                        - CloudEvents
                        - Slack
                    events:
                      description: The rollout's events to send, beside any runs that the mode starts.
                      minItems: 1
                      maxItems: 32
                      type: array
                      items:
                        type: string
                        enum:
                          - Started
                          - Reopened
                          - WaveReleased
                          - WavePassed
                          - ApprovalNeeded
                          - Approved
                          - Paused
                          - Resumed
                          - Retried
                          - Skipped
                          - Expedited
                          - StrategyChanged
                          - Degraded
                          - Stalled
                          - Halted
                          - RollingBack
                          - RolledBack
                          - RollbackFailed
                          - RemovalHeld
                          - RemovalConfirmed
                          - Succeeded
                  x-kubernetes-validations:
                    - rule: has(self.url) || has(self.secretName)
                      message: set url, or secretName for a Secret with a url
              x-kubernetes-validations:
                - rule: has(self.policySelector) || has(self.policyRef) != has(self.policySetRef)
                  message: set one of policyRef, policySetRef and policySelector
                - rule: "!has(self.policySelector) || !(has(self.policyRef) || has(self.policySetRef))"
                  message: set one of policyRef, policySetRef and policySelector
                - rule: has(self.automationDef) != has(self.webhook)
                  message: set one of automationDef and webhook
                - rule: has(self.mode) || (has(self.webhook) && has(self.webhook.events))
                  message: set mode, webhook.events or both
                - rule: "!(has(self.mode) && self.mode == 'once' && has(self.webhook) && has(self.webhook.events))"
                  message: mode once disables the automation after one run; give webhook.events an automation of its own
              description: When to act, and how.
            status:
              description: What has been acted on.
              type: object
              properties:
                clustersWithEvent:
                  description: Up to 1,000 violating clusters that a run has covered, by name; policy/name under a selector.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      automationStartTime:
                        type: string
                        description: When the automation last ran for the cluster.
                      eventTime:
                        type: string
                        description: The same, or later if the cluster has recovered since.
                    required:
                      - automationStartTime
                      - eventTime
                moreClustersWithEvent:
                  description: The clusters beyond those.
                  type: object
                  properties:
                    automationStartTime:
                      type: string
                      description: The latest run for any of them.
                    violating:
                      type: string
                      description: Those that have not recovered, as digests of 8 characters.
                    recovered:
                      type: string
                      description: Those that have.
                  required:
                    - automationStartTime
                    - violating
                    - recovered
                pendingRun:
                  description: A run that is decided and not yet delivered.
                  type: object
                  properties:
                    id:
                      type: string
                      description: The same in every attempt.
                    trigger:
                      type: string
                      enum:
                        - once
                        - everyEvent
                        - everyRollout
                        - manual
                      description: What started it.
                    at:
                      type: string
                      description: When.
                    clusters:
                      type: string
                      description: Its clusters, as digests of 8 characters.
                    policy:
                      description: "Under everyEvent and a policySelector: the one that is violated."
                      type: string
                    halt:
                      description: Under everyRollout.
                      type: object
                      properties:
                        rollout:
                          type: string
                          description: The PolicyRollout.
                        rolloutUID:
                          type: string
                          description: The rollout that halted.
                        message:
                          type: string
                          description: Why.
                      required:
                        - rollout
                        - rolloutUID
                        - message
                  required:
                    - id
                    - trigger
                    - at
                    - clusters
                cursors:
                  description: How far each rollout has been followed.
                  type: array
                  items:
                    type: object
                    properties:
                      rollout:
                        type: string
                        description: A PolicyRollout.
                      uid:
                        type: string
                        description: Its UID. Empty until it has a status.
                      event:
                        type: integer
                        description: The last entry of its timeline that has been dealt with.
                    required:
                      - rollout
                      - uid
                      - event
                missedEvents:
                  description: Entries that left a timeline before their turn came.
                  type: integer
                lastDelivery:
                  description: The latest job that was created, or call that was accepted.
                  type: object
                  properties:
                    id:
                      type: string
                      description: The id of the event or the run.
                    at:
                      type: string
                      description: When it was accepted.
                  required:
                    - id
                    - at
                lastFailure:
                  description: The latest attempt that failed. It stays after a success.
                  type: object
                  properties:
                    at:
                      type: string
                      description: When.
                    message:
                      type: string
                      description: Why.
                  required:
                    - at
                    - message
                retry:
                  description: Set while a delivery keeps failing.
                  type: object
                  properties:
                    at:
                      type: string
                      description: When the next attempt is due. An edit of the spec makes it due at once.
                    attempts:
                      type: integer
                      description: How many have failed in a row.
                    generation:
                      type: integer
                      description: The generation with which they failed.
                  required:
                    - at
                    - attempts
                    - generation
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
          description: Runs an Ansible job or calls a webhook when a Policy is violated, or its rollout moves.
          required:
            - spec
