---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policysets.policy.open-cluster-management.io
spec:
  group: policy.open-cluster-management.io
  scope: Namespaced
  names:
    kind: PolicySet
    listKind: PolicySetList
    plural: policysets
    singular: policyset
    shortNames:
      - plcset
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
        - name: Rollout
          type: string
          jsonPath: .status.rolloutStatus
        - name: Progress
          type: string
          jsonPath: .status.progress
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="RolledOut")].reason
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="RolledOut")].message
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
                description:
                  description: What the set is for.
                  type: string
                policies:
                  maxItems: 500
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 253
                  description: Names of Policies in this namespace.
                orderPolicies:
                  description: Makes each member depend on the one before it.
                  type: boolean
                rolloutStrategy:
                  type: object
                  properties:
                    type:
                      description: How clusters are released. Default All.
                      type: string
                      enum:
                        - All
                        - Progressive
                        - ProgressivePerGroup
                        - ManualPerGroup
                    all:
                      description: Settings for All.
                      type: object
                      properties:
                        minSuccessTime:
                          description: "The soak: how long a cluster must be Succeeded without a break to pass. Default 0."
                          type: string
                          maxLength: 32
                          pattern: ^(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                        progressDeadline:
                          description: How long after its release a cluster has to succeed, such as 10m. Default None.
                          type: string
                          maxLength: 32
                          pattern: ^(None|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                          x-kubernetes-validations:
                            - rule: self == 'None' || self.matches('[1-9]')
                              message: must be longer than zero; use None to wait for ever
                        maxFailures:
                          minimum: 0
                          pattern: ^((100|[0-9]{1,2})%|[0-9]{1,9})$
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                          description: How many clusters may fail or time out, as a number or a percentage. Default 0.
                        timeout:
                          description: A deadline after which the rollout always moves on, past mandatory groups too.
                          type: string
                          maxLength: 32
                          pattern: ^(None|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                          x-kubernetes-validations:
                            - rule: self == 'None' || self.matches('[1-9]')
                              message: must be longer than zero; use None to wait for ever
                      x-kubernetes-validations:
                        - rule: "!has(self.timeout) || !(has(self.progressDeadline) || has(self.maxFailures))"
                          message: timeout cannot stand beside progressDeadline or maxFailures; remove one or the other
                          fieldPath: .timeout
                    progressive:
                      description: Settings for Progressive, which releases a few clusters at a time.
                      type: object
                      properties:
                        minSuccessTime:
                          description: "The soak: how long a cluster must be Succeeded without a break to pass. Default 0."
                          type: string
                          maxLength: 32
                          pattern: ^(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                        progressDeadline:
                          description: How long after its release a cluster has to succeed, such as 10m. Default None.
                          type: string
                          maxLength: 32
                          pattern: ^(None|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                          x-kubernetes-validations:
                            - rule: self == 'None' || self.matches('[1-9]')
                              message: must be longer than zero; use None to wait for ever
                        maxFailures:
                          minimum: 0
                          pattern: ^((100|[0-9]{1,2})%|[0-9]{1,9})$
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                          description: How many clusters may fail or time out, as a number or a percentage. Default 0.
                        timeout:
                          description: A deadline after which the rollout always moves on, past mandatory groups too.
                          type: string
                          maxLength: 32
                          pattern: ^(None|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                          x-kubernetes-validations:
                            - rule: self == 'None' || self.matches('[1-9]')
                              message: must be longer than zero; use None to wait for ever
                        mandatoryDecisionGroups:
                          description: Groups that go first, as listed, and tolerate no failure.
                          maxItems: 100
                          type: array
                          items:
                            type: object
                            properties:
                              groupName:
                                description: The name of a decision group.
                                type: string
                                minLength: 1
                                maxLength: 63
                              groupIndex:
                                description: Its index from 0. Ignored beside groupName.
                                type: integer
                                minimum: 0
                            x-kubernetes-validations:
                              - rule: has(self.groupName) || has(self.groupIndex)
                                message: needs a groupName or a groupIndex
                        maxConcurrency:
                          minimum: 1
                          pattern: ^((100|[1-9][0-9]?)%|[1-9][0-9]{0,8})$
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                          description: How many clusters may be in flight, as a number or a percentage. Default 1.
                      x-kubernetes-validations:
                        - rule: "!has(self.timeout) || !(has(self.progressDeadline) || has(self.maxFailures))"
                          message: timeout cannot stand beside progressDeadline or maxFailures; remove one or the other
                          fieldPath: .timeout
                    progressivePerGroup:
                      description: Settings for ProgressivePerGroup, which releases one decision group at a time.
                      type: object
                      properties:
                        minSuccessTime:
                          description: "The soak: how long a cluster must be Succeeded without a break to pass. Default 0."
                          type: string
                          maxLength: 32
                          pattern: ^(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                        progressDeadline:
                          description: How long after its release a cluster has to succeed, such as 10m. Default None.
                          type: string
                          maxLength: 32
                          pattern: ^(None|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                          x-kubernetes-validations:
                            - rule: self == 'None' || self.matches('[1-9]')
                              message: must be longer than zero; use None to wait for ever
                        maxFailures:
                          minimum: 0
                          pattern: ^((100|[0-9]{1,2})%|[0-9]{1,9})$
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                          description: How many clusters may fail or time out, as a number or a percentage. Default 0.
                        timeout:
                          description: A deadline after which the rollout always moves on, past mandatory groups too.
                          type: string
                          maxLength: 32
                          pattern: ^(None|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                          x-kubernetes-validations:
                            - rule: self == 'None' || self.matches('[1-9]')
                              message: must be longer than zero; use None to wait for ever
                        mandatoryDecisionGroups:
                          description: Groups that go first, as listed, and tolerate no failure.
                          maxItems: 100
                          type: array
                          items:
                            type: object
                            properties:
                              groupName:
                                description: The name of a decision group.
                                type: string
                                minLength: 1
                                maxLength: 63
                              groupIndex:
                                description: Its index from 0. Ignored beside groupName.
                                type: integer
                                minimum: 0
                            x-kubernetes-validations:
                              - rule: has(self.groupName) || has(self.groupIndex)
                                message: needs a groupName or a groupIndex
                      x-kubernetes-validations:
                        - rule: "!has(self.timeout) || !(has(self.progressDeadline) || has(self.maxFailures))"
                          message: timeout cannot stand beside progressDeadline or maxFailures; remove one or the other
                          fieldPath: .timeout
                    manualPerGroup:
                      description: Settings for ManualPerGroup, which releases the groups that someone approves.
                      type: object
                      properties:
                        minSuccessTime:
                          description: "The soak: how long a cluster must be Succeeded without a break to pass. Default 0."
                          type: string
                          maxLength: 32
                          pattern: ^(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                        progressDeadline:
                          description: How long after its release a cluster has to succeed, such as 10m. Default None.
                          type: string
                          maxLength: 32
                          pattern: ^(None|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                          x-kubernetes-validations:
                            - rule: self == 'None' || self.matches('[1-9]')
                              message: must be longer than zero; use None to wait for ever
                        maxFailures:
                          minimum: 0
                          pattern: ^((100|[0-9]{1,2})%|[0-9]{1,9})$
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                          description: How many clusters may fail or time out, as a number or a percentage. Default 0.
                        timeout:
                          description: A deadline after which the rollout always moves on, past mandatory groups too.
                          type: string
                          maxLength: 32
                          pattern: ^(None|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                          x-kubernetes-validations:
                            - rule: self == 'None' || self.matches('[1-9]')
                              message: must be longer than zero; use None to wait for ever
                        mandatoryDecisionGroups:
                          description: Groups that go first, as listed, and tolerate no failure.
                          maxItems: 100
                          type: array
                          items:
                            type: object
                            properties:
                              groupName:
                                description: The name of a decision group.
                                type: string
                                minLength: 1
                                maxLength: 63
                              groupIndex:
                                description: Its index from 0. Ignored beside groupName.
                                type: integer
                                minimum: 0
                            x-kubernetes-validations:
                              - rule: has(self.groupName) || has(self.groupIndex)
                                message: needs a groupName or a groupIndex
                      x-kubernetes-validations:
                        - rule: "!has(self.timeout) || !(has(self.progressDeadline) || has(self.maxFailures))"
                          message: timeout cannot stand beside progressDeadline or maxFailures; remove one or the other
                          fieldPath: .timeout
                    groupSettings:
                      description: Settings for one group or wave, in place of those in the type's block.
                      maxItems: 50
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 253
                            description: A group's or a wave's name.
                          minSuccessTime:
                            description: Its soak.
                            type: string
                            maxLength: 32
                            pattern: ^(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                          progressDeadline:
                            description: Its deadline.
                            type: string
                            maxLength: 32
                            pattern: ^(None|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$
                            x-kubernetes-validations:
                              - rule: self == 'None' || self.matches('[1-9]')
                                message: must be longer than zero; use None to wait for ever
                          maxFailures:
                            minimum: 0
                            pattern: ^((100|[0-9]{1,2})%|[0-9]{1,9})$
                            anyOf:
                              - type: integer
                              - type: string
                            x-kubernetes-int-or-string: true
                            description: The budget of each of its waves.
                          maxConcurrency:
                            minimum: 1
                            pattern: ^((100|[1-9][0-9]?)%|[1-9][0-9]{0,8})$
                            anyOf:
                              - type: integer
                              - type: string
                            x-kubernetes-int-or-string: true
                            description: How many clusters may be in flight while it is released.
                          approvals:
                            description: How many different people must approve it.
                            type: integer
                            minimum: 1
                            maximum: 10
                        required:
                          - name
                      x-kubernetes-validations:
                        - rule: self.all(entry, self.exists_one(other, other.name == entry.name))
                          message: a name is listed twice; merge the two entries
                    waitingClusters:
                      description: Until its turn a cluster evaluates the new revision (Inform, the default), enforces the old one (KeepPrevious), or does both (Preview).
                      type: string
                      enum:
                        - Inform
                        - KeepPrevious
                        - Preview
                    onFailure:
                      description: "What follows a halt: nothing (default), or a rollback. Rollback needs a progressDeadline."
                      type: string
                      enum:
                        - Halt
                        - Rollback
                    undo:
                      description: Whether agents reverse what an abandoned revision did (default), or only apply the next.
                      type: string
                      enum:
                        - Reverse
                        - None
                    ignoreClusterRolloutStatus:
                      description: Clusters that are released in their turn and never waited for.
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
                    requireApproval:
                      description: Groups or waves that open only once someone approves them.
                      maxItems: 100
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 253
                    windows:
                      description: Maintenance windows. A cluster that any of them covers is released only inside one.
                      maxItems: 20
                      type: array
                      items:
                        type: object
                        properties:
                          schedule:
                            type: string
                            maxLength: 128
                            description: "When it opens: a five-field cron expression."
                          duration:
                            type: string
                            maxLength: 32
                            pattern: ^(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+$
                            description: How long it stays open, such as 4h.
                          timeZone:
                            description: The IANA time zone of the schedule. Default UTC.
                            type: string
                            maxLength: 64
                          groups:
                            description: "The groups or waves that this covers. Default: all."
                            maxItems: 100
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 253
                        required:
                          - schedule
                          - duration
                    freezes:
                      description: Times at which nobody is released.
                      maxItems: 20
                      type: array
                      items:
                        type: object
                        properties:
                          schedule:
                            type: string
                            maxLength: 128
                            description: "When it opens: a five-field cron expression."
                          duration:
                            type: string
                            maxLength: 32
                            pattern: ^(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+$
                            description: How long it stays open, such as 4h.
                          timeZone:
                            description: The IANA time zone of the schedule. Default UTC.
                            type: string
                            maxLength: 64
                          groups:
                            description: "The groups or waves that this covers. Default: all."
                            maxItems: 100
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 253
                        required:
                          - schedule
                          - duration
                    checks:
                      description: Measurements that must pass through a wave's soak, and again before each later wave.
                      maxItems: 10
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            description: A name that is unique in this strategy.
                          groups:
                            description: "The groups or waves that this covers. Default: all."
                            maxItems: 100
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 253
                          interval:
                            description: The time between two runs. Default 30s, at least 1s.
                            type: string
                            maxLength: 32
                            pattern: ^(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+$
                          initialDelay:
                            description: "How long after a wave's clusters have succeeded the first run comes. Default: at once."
                            type: string
                            maxLength: 32
                            pattern: ^(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+$
                          failureLimit:
                            description: How many runs may fail in a wave's soak without breaking it. Default 0.
                            type: integer
                            minimum: 0
                            maximum: 1000
                          secretName:
                            description: A Secret in this namespace that holds a token, or a username and a password.
                            type: string
                            maxLength: 253
                          prometheus:
                            description: Passes when a Prometheus query stays within a threshold.
                            type: object
                            properties:
                              url:
                                type: string
                                maxLength: 2048
                                pattern: ^https?:\/\/[^\s]+$
                                description: The server's base URL.
                              query:
                                type: string
                                minLength: 1
                                maxLength: 4096
                                description: An instant query. Every sample must be in bounds.
                              min:
                                description: The lowest value that passes.
                                type: number
                              max:
                                description: The highest value that passes.
                                type: number
                            required:
                              - url
                              - query
                            x-kubernetes-validations:
                              - rule: has(self.min) || has(self.max)
                                message: needs min or max
                          http:
                            description: Passes when an HTTP call gives the expected status.
                            type: object
                            properties:
                              url:
                                type: string
                                maxLength: 2048
                                pattern: ^https?:\/\/[^\s]+$
                                description: The URL to call.
                              method:
                                description: Default GET. POST sends the wave as JSON.
                                type: string
                                enum:
                                  - GET
                                  - POST
                              expectStatus:
                                description: "Default: any 2xx."
                                type: integer
                                minimum: 100
                                maximum: 599
                            required:
                              - url
                        required:
                          - name
                        x-kubernetes-validations:
                          - rule: has(self.prometheus) != has(self.http)
                            message: needs exactly one of prometheus and http
                    health:
                      type: object
                      properties:
                        mode:
                          description: Whether health counts. Default Workloads; for type All with no rules and no watch, None.
                          type: string
                          enum:
                            - Workloads
                            - None
                        rules:
                          description: Rules that replace the built-in one for a kind.
                          maxItems: 20
                          type: array
                          items:
                            type: object
                            properties:
                              apiVersion:
                                type: string
                                minLength: 1
                                maxLength: 317
                                description: The kind's group and version. The rule covers every version.
                              kind:
                                type: string
                                minLength: 1
                                maxLength: 63
                                description: The kind that the rule judges.
                              inProgress:
                                description: CEL over `self`, tried first. True makes the object Progressing.
                                type: string
                                minLength: 1
                                maxLength: 4096
                              failed:
                                description: CEL over `self`, tried second. True makes the object Degraded.
                                type: string
                                minLength: 1
                                maxLength: 4096
                              current:
                                type: string
                                minLength: 1
                                maxLength: 4096
                                description: CEL over `self`, tried last. True makes it Healthy; else it is Progressing.
                            required:
                              - apiVersion
                              - kind
                              - current
                        watch:
                          description: "Workloads that the policy could break. One that was healthy before the release must stay so. Set minSuccessTime too: with no soak, a cluster passes before harm can show."
                          maxItems: 20
                          type: array
                          items:
                            type: object
                            properties:
                              namespace:
                                type: string
                                minLength: 1
                                maxLength: 63
                                description: A namespace on the managed cluster.
                              labelSelector:
                                description: "Which of its Deployments, StatefulSets and DaemonSets, by their own labels. Default: all."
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
                            required:
                              - namespace
                      description: A released cluster succeeds only while what the policy enforces there works.
                    removal:
                      description: Whether a removal that would prune happens at once (default), or wave by wave.
                      type: string
                      enum:
                        - Immediate
                        - Staged
                    maxRemovals:
                      minimum: 0
                      pattern: ^((100|[0-9]{1,2})%|[0-9]{1,9})$
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      description: "How many clusters, or what percentage, a placement change may take a pruning policy off before the removal is held for confirmation. Default: no limit."
                  x-kubernetes-validations:
                    - rule: "!has(self.all) || (has(self.type) ? self.type : 'All') == 'All'"
                      message: "this block needs type: All; change the type or rename the block"
                      fieldPath: .all
                    - rule: "!has(self.progressive) || (has(self.type) ? self.type : 'All') == 'Progressive'"
                      message: "this block needs type: Progressive; change the type or rename the block"
                      fieldPath: .progressive
                    - rule: "!has(self.progressivePerGroup) || (has(self.type) ? self.type : 'All') == 'ProgressivePerGroup'"
                      message: "this block needs type: ProgressivePerGroup; change the type or rename the block"
                      fieldPath: .progressivePerGroup
                    - rule: "!has(self.manualPerGroup) || (has(self.type) ? self.type : 'All') == 'ManualPerGroup'"
                      message: "this block needs type: ManualPerGroup; change the type or rename the block"
                      fieldPath: .manualPerGroup
                    - rule: "!has(self.onFailure) || self.onFailure != 'Rollback' || (has(self.all) && has(self.all.progressDeadline) && self.all.progressDeadline != 'None') || (has(self.progressive) && has(self.progressive.progressDeadline) && self.progressive.progressDeadline != 'None') || (has(self.progressivePerGroup) && has(self.progressivePerGroup.progressDeadline) && self.progressivePerGroup.progressDeadline != 'None') || (has(self.manualPerGroup) && has(self.manualPerGroup.progressDeadline) && self.manualPerGroup.progressDeadline != 'None')"
                      message: Rollback needs a progressDeadline in the type's block
                      fieldPath: .onFailure
                    - rule: "!has(self.requireApproval) || size(self.requireApproval) == 0 || (has(self.type) && self.type != 'All')"
                      message: All has no groups to approve; choose another type
                      fieldPath: .requireApproval
                    - rule: "!has(self.groupSettings) || size(self.groupSettings) == 0 || (has(self.type) && self.type != 'All')"
                      message: All has no groups; choose another type
                      fieldPath: .groupSettings
                  description: How a change reaches the placed clusters.
                exclusions:
                  description: Members that some clusters do not get through this set.
                  maxItems: 500
                  type: array
                  items:
                    type: object
                    properties:
                      policyName:
                        type: string
                        minLength: 1
                        maxLength: 253
                        description: A member of the set.
                      clusterNames:
                        minItems: 1
                        type: array
                        items:
                          type: string
                          minLength: 1
                        description: Clusters that the set does not deliver it to.
                      reason:
                        description: Why, for people.
                        type: string
                    required:
                      - policyName
                      - clusterNames
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - policyName
              required:
                - policies
              x-kubernetes-validations:
                - rule: "!has(self.exclusions) || self.exclusions.all(e, e.policyName in self.policies)"
                  message: each exclusion must name a policy in spec.policies
                  fieldPath: .exclusions
              description: The members, and how to roll them out.
            status:
              description: Compliance and rollout progress.
              type: object
              properties:
                compliant:
                  description: The worst state of any member.
                  type: string
                  enum:
                    - Compliant
                    - NonCompliant
                    - Pending
                statusMessage:
                  description: Which members are pending, disabled, silent or missing.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                rolloutStatus:
                  description: Where the rollout stands.
                  type: string
                  enum:
                    - Progressing
                    - Succeeded
                    - Failed
                summary:
                  type: object
                  properties:
                    clusters:
                      type: integer
                      description: All clusters.
                    toApply:
                      type: integer
                      description: Waiting for their turn.
                    progressing:
                      type: integer
                      description: Released, with no result yet.
                    succeeded:
                      type: integer
                      description: Released, Compliant and Healthy.
                    failed:
                      type: integer
                      description: Could not apply the policy, Degraded, or not yet working past their deadline.
                    timeOut:
                      type: integer
                      description: Silent, Pending or unreachable past their deadline.
                    skipped:
                      type: integer
                      description: Dropped from the placement while offline.
                  required:
                    - clusters
                    - toApply
                    - progressing
                    - succeeded
                    - failed
                    - timeOut
                    - skipped
                  description: Clusters by rollout status. Exact at any fleet size.
                progress:
                  description: Succeeded clusters out of all, such as 3/10.
                  type: string
                annotations:
                  description: The annotations that every cluster echoes.
                  type: object
                  additionalProperties:
                    type: string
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
                placement:
                  description: The bindings that place the set.
                  type: array
                  items:
                    type: object
                    properties:
                      placementBinding:
                        description: The binding.
                        type: string
                      placement:
                        description: The Placement that it names.
                        type: string
                      placementRule:
                        description: The PlacementRule that it names.
                        type: string
                exclusions:
                  description: The exclusions in effect.
                  type: array
                  items:
                    type: object
                    properties:
                      policyName:
                        type: string
                        description: The member.
                      clusters:
                        description: The placed clusters that it is kept from.
                        type: array
                        items:
                          type: string
                    required:
                      - policyName
                clusters:
                  description: Up to 1,000 clusters, the worst first.
                  type: array
                  items:
                    type: object
                    properties:
                      clustername:
                        type: string
                        description: The cluster.
                      clusternamespace:
                        type: string
                        description: Its namespace on the hub.
                      compliant:
                        description: Its state. Absent until it reports on what it now holds.
                        type: string
                        enum:
                          - Compliant
                          - NonCompliant
                          - Pending
                      rolloutStatus:
                        type: string
                        enum:
                          - Failed
                          - TimeOut
                          - Progressing
                          - ToApply
                          - Skip
                          - Succeeded
                        description: Where this cluster stands in the rollout.
                      remainingBindings:
                        description: Bindings that still deliver the policy although a set excludes the cluster.
                        type: array
                        items:
                          type: object
                          properties:
                            placementBinding:
                              type: string
                              description: The binding.
                          required:
                            - placementBinding
                    required:
                      - clustername
                      - clusternamespace
              default:
                observedGeneration: -1
          description: Policies that are placed, reported and rolled out together.
          required:
            - spec
