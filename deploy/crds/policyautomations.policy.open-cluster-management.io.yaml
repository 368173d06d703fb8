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
        - name: Mode
          type: string
          jsonPath: .spec.mode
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
                  type: string
                  minLength: 1
                  description: A root Policy in this namespace.
                mode:
                  type: string
                  enum:
                    - once
                    - everyEvent
                    - everyRollout
                    - disabled
                  description: Runs once, each time a cluster starts violating, once for each rollout, or not at all.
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
                  description: Leaves out clusters that still wait for their turn in a rollout.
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
                      type: string
                      pattern: ^https?:\/\/
                      description: Where to POST the event.
                    secret:
                      description: A Secret in this namespace with the signing key.
                      type: string
                      minLength: 1
                  required:
                    - url
              required:
                - policyRef
                - mode
              x-kubernetes-validations:
                - rule: has(self.automationDef) || has(self.webhook)
                  message: set automationDef, webhook or both
              description: When to act, and how.
            status:
              description: What has been acted on.
              type: object
              properties:
                clustersWithEvent:
                  description: Violating clusters that a run has covered, by name.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      automationStartTime:
                        type: string
                        description: When the automation last ran for the cluster.
                      eventTime:
                        type: string
                        description: When the cluster last started violating.
                    required:
                      - automationStartTime
                      - eventTime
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
          description: Runs an Ansible job or calls a webhook when a Policy is violated.
          required:
            - spec
