---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policyrollouts.tranche.dev
spec:
  group: tranche.dev
  scope: Namespaced
  names:
    kind: PolicyRollout
    listKind: PolicyRolloutList
    plural: policyrollouts
    singular: policyrollout
    shortNames:
      - pro
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Rollout
          type: string
          jsonPath: .status.rolloutStatus
        - name: Progress
          type: string
          jsonPath: .status.progress
        - name: Reason
          type: string
          jsonPath: .status.reason
        - name: Message
          type: string
          jsonPath: .status.message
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
                paused:
                  description: Releases nobody while true, through new revisions too.
                  type: boolean
                pauseOrder:
                  description: Who last paused or resumed, and when.
                  type: object
                  properties:
                    by:
                      description: Who gave the order.
                      type: string
                      maxLength: 512
                    at:
                      description: When, in RFC 3339.
                      type: string
                      maxLength: 64
                    reason:
                      description: Why.
                      type: string
                      maxLength: 512
                approvals:
                  description: The groups that may open. Change `at` to approve one again.
                  maxItems: 1000
                  type: array
                  items:
                    type: object
                    properties:
                      group:
                        type: string
                        maxLength: 512
                        description: A group's or a wave's name.
                      rolloutUID:
                        type: string
                        maxLength: 64
                        description: The rollout that this is for. It counts for no other.
                      by:
                        description: Who gave the order.
                        type: string
                        maxLength: 512
                      at:
                        description: When, in RFC 3339.
                        type: string
                        maxLength: 64
                      reason:
                        description: Why.
                        type: string
                        maxLength: 512
                    required:
                      - group
                      - rolloutUID
                retry:
                  description: Clears a halt and gives failed clusters a new deadline. Change `at` to retry again.
                  type: object
                  properties:
                    rolloutUID:
                      type: string
                      maxLength: 64
                      description: The rollout that this is for. It counts for no other.
                    by:
                      description: Who gave the order.
                      type: string
                      maxLength: 512
                    at:
                      description: When, in RFC 3339.
                      type: string
                      maxLength: 64
                    reason:
                      description: Why.
                      type: string
                      maxLength: 512
                  required:
                    - rolloutUID
                rollback:
                  description: Returns every cluster to the last Succeeded rollout. Change `at` to order it again.
                  type: object
                  properties:
                    rolloutUID:
                      type: string
                      maxLength: 64
                      description: The rollout that this is for. It counts for no other.
                    by:
                      description: Who gave the order.
                      type: string
                      maxLength: 512
                    at:
                      description: When, in RFC 3339.
                      type: string
                      maxLength: 64
                    reason:
                      description: Why.
                      type: string
                      maxLength: 512
                    to:
                      description: One of status.revisions, or `previous`. With this it also works after success.
                      type: string
                      maxLength: 64
                  required:
                    - rolloutUID
                skips:
                  description: Clusters that the rollout neither waits for nor counts. A halt that they caused clears.
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    properties:
                      rolloutUID:
                        type: string
                        maxLength: 64
                        description: The rollout that this is for. It counts for no other.
                      by:
                        description: Who gave the order.
                        type: string
                        maxLength: 512
                      at:
                        description: When, in RFC 3339.
                        type: string
                        maxLength: 64
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 512
                        description: Why.
                      clusters:
                        minItems: 1
                        maxItems: 1000
                        type: array
                        items:
                          type: string
                          maxLength: 253
                        description: Their names.
                    required:
                      - rolloutUID
                      - reason
                      - clusters
                expedite:
                  description: The rollout ignores soaks, approvals, windows and freezes. Needs the verb expedite.
                  type: object
                  properties:
                    rolloutUID:
                      type: string
                      maxLength: 64
                      description: The rollout that this is for. It counts for no other.
                    by:
                      description: Who gave the order.
                      type: string
                      maxLength: 512
                    at:
                      description: When, in RFC 3339.
                      type: string
                      maxLength: 64
                    reason:
                      type: string
                      minLength: 1
                      maxLength: 512
                      description: Why.
                  required:
                    - rolloutUID
                    - reason
                confirmRemoval:
                  description: Lets a removal go ahead that waits for confirmation.
                  type: object
                  properties:
                    token:
                      type: string
                      maxLength: 64
                      description: The value of status.removal.token.
                    by:
                      description: Who gave the order.
                      type: string
                      maxLength: 512
                    at:
                      description: When, in RFC 3339.
                      type: string
                      maxLength: 64
                    reason:
                      description: Why.
                      type: string
                      maxLength: 512
                  required:
                    - token
              description: An operator's orders.
            status:
              description: The state of the rollout. Only the hub writes it.
              type: object
              properties:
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
                rolloutUID:
                  type: string
                  description: Identifies the current rollout. Orders are bound to it.
                revision:
                  type: string
                  description: A digest of the policies and overrides that it rolls out.
                strategy:
                  description: The type in effect.
                  type: string
                  enum:
                    - All
                    - Progressive
                    - ProgressivePerGroup
                    - ManualPerGroup
                fleetStrategy:
                  description: The FleetStrategy that governs the rollout.
                  type: object
                  properties:
                    name:
                      type: string
                      description: Its name.
                    mode:
                      type: string
                      description: Required or Default.
                    settings:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The field of rolloutStrategy.
                          value:
                            type: string
                            description: Its value; a list or an object as JSON, which may be cut short.
                          from:
                            type: string
                            enum:
                              - FleetStrategy
                              - Policy
                              - Default
                            description: Where it comes from.
                          overruled:
                            description: It does not count, since it is no stricter.
                            type: boolean
                        required:
                          - name
                          - value
                          - from
                      description: The strategy in effect, field by field.
                  required:
                    - name
                    - mode
                    - settings
                heldBy:
                  description: Up to 20 of the freezes and exceptions that hold something up.
                  type: array
                  items:
                    type: object
                    properties:
                      kind:
                        type: string
                        enum:
                          - ChangeFreeze
                          - PolicyException
                        description: Its kind.
                      name:
                        type: string
                        description: Its name.
                      action:
                        description: An exception's action.
                        type: string
                        enum:
                          - Inform
                          - Hold
                      reason:
                        description: Its reason.
                        type: string
                      until:
                        description: When it ends. Absent if only a person ends it.
                        type: string
                      clusters:
                        type: integer
                        description: How many clusters it holds.
                    required:
                      - kind
                      - name
                      - clusters
                expedited:
                  description: Set until the rollout ends, or its placements are edited.
                  type: object
                  properties:
                    at:
                      type: string
                      description: When.
                    by:
                      description: Who ordered it.
                      type: string
                    reason:
                      type: string
                      description: Why.
                  required:
                    - at
                    - reason
                reason:
                  type: string
                  enum:
                    - Succeeded
                    - WaitingForClusters
                    - Soaking
                    - WaitingForHeartbeat
                    - WaitingForChecks
                    - WaitingForDependency
                    - WaitingForPlacement
                    - OutsideWindow
                    - Frozen
                    - Rendering
                    - NoClusters
                    - Disabled
                    - GovernedBySet
                    - WaitingForApproval
                    - Paused
                    - RemovalHeld
                    - ReplicaRefused
                    - Misconfigured
                    - DependencyCycle
                    - StrategyRemoved
                    - InvalidStrategy
                    - TooManyFailures
                    - CheckFailed
                    - NonePassed
                    - Halted
                    - RollingBack
                    - RolledBack
                    - RollbackFailed
                    - InClusterNamespace
                  description: What the rollout waits for, or why it stopped.
                message:
                  type: string
                  description: The same in words, naming clusters or groups.
                startedAt:
                  type: string
                  description: When it started.
                finishedAt:
                  description: When it succeeded.
                  type: string
                nextWindowAt:
                  description: When the window that it waits for opens.
                  type: string
                stalledSince:
                  description: When it last made progress, if that is long ago and it has no deadline.
                  type: string
                health:
                  description: Whether what the clusters enforce works. Absent where none judges that.
                  type: object
                  properties:
                    healthy:
                      type: integer
                      description: How many clusters report Healthy.
                    progressing:
                      type: integer
                      description: How many report Progressing.
                    degraded:
                      type: integer
                      description: How many report Degraded.
                    message:
                      description: The worst of them, with the object and the cause.
                      type: string
                  required:
                    - healthy
                    - progressing
                    - degraded
                waves:
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: Unique in this rollout.
                      group:
                        type: string
                        description: The decision group that it was cut from.
                      state:
                        type: string
                        enum:
                          - Waiting
                          - Progressing
                          - Soaking
                          - Passed
                          - Failed
                          - Unchanged
                          - Skipped
                        description: Where the wave stands.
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
                      mandatory:
                        description: It goes first and tolerates no failure.
                        type: boolean
                      approval:
                        description: Absent if it needs none.
                        type: string
                        enum:
                          - Required
                          - Given
                      approvals:
                        description: Only where it takes more than one person.
                        type: object
                        properties:
                          needed:
                            type: integer
                            description: How many different people must approve.
                          by:
                            type: array
                            items:
                              type: string
                            description: Who has.
                        required:
                          - needed
                          - by
                      releasedAt:
                        description: When its first cluster was released.
                        type: string
                      soakEndsAt:
                        description: When the last running soak ends.
                        type: string
                      deadlineAt:
                        description: The next deadline of a cluster that has not succeeded.
                        type: string
                      passedAt:
                        description: When it first passed.
                        type: string
                    required:
                      - name
                      - group
                      - state
                      - summary
                  description: The waves, in order.
                checks:
                  description: The latest result of each check for each wave.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The check.
                      wave:
                        type: string
                        description: The wave that it ran for.
                      definition:
                        description: A digest of what was measured. A result for another counts for nothing.
                        type: string
                      result:
                        type: string
                        enum:
                          - Passed
                          - Retrying
                          - Failed
                        description: An error, an empty result and NaN all fail. Retrying is a failure within failureLimit.
                      failures:
                        description: How many runs have failed within failureLimit.
                        type: integer
                      message:
                        type: string
                        description: What was measured.
                      at:
                        type: string
                        description: When the latest run began.
                      passingSince:
                        description: The first of an unbroken row of passes.
                        type: string
                      troubleSince:
                        description: The first failure since it last passed a whole soak.
                        type: string
                    required:
                      - name
                      - wave
                      - result
                      - message
                      - at
                halt:
                  description: Set until a retry or a new rollout.
                  type: object
                  properties:
                    at:
                      type: string
                      description: When.
                    message:
                      type: string
                      description: Why.
                    clusters:
                      description: Up to 1,000 of the clusters that failed, or whose check did.
                      type: array
                      items:
                        type: string
                  required:
                    - at
                    - message
                rollback:
                  description: Set from a rollback until a retry or a new rollout.
                  type: object
                  properties:
                    at:
                      type: string
                      description: When.
                    by:
                      description: "Who ordered it. Absent under onFailure: Rollback."
                      type: string
                    reason:
                      description: Why, in their words.
                      type: string
                    to:
                      description: The kept revision that was asked for.
                      type: string
                    refusal:
                      description: Why the rollout only halted.
                      type: string
                  required:
                    - at
                removal:
                  description: A removal that waits for confirmation.
                  type: object
                  properties:
                    token:
                      type: string
                      description: Put this in spec.confirmRemoval to go ahead.
                    clusters:
                      type: integer
                      description: How many clusters would lose the policy.
                  required:
                    - token
                    - clusters
                lastSucceeded:
                  description: What a rollback or a revert returns to.
                  type: object
                  properties:
                    rolloutUID:
                      type: string
                      description: Its identity.
                    round:
                      type: integer
                      description: Clusters released in this round or before have finished.
                    roots:
                      type: string
                      description: A digest of its root policies' content.
                    revision:
                      type: string
                      description: The same with its overrides. Names the stored ControllerRevision.
                    at:
                      type: string
                      description: When it succeeded.
                    tolerated:
                      description: Up to 1,000 of the clusters that it moved on without.
                      type: array
                      items:
                        type: object
                        properties:
                          cluster:
                            type: string
                            description: Its name.
                          status:
                            type: string
                            enum:
                              - Failed
                              - TimeOut
                              - Progressing
                              - ToApply
                              - Skip
                              - Succeeded
                            description: Where this cluster stands in the rollout.
                        required:
                          - cluster
                          - status
                    leftBehind:
                      description: All of them, packed, where there are more.
                      type: string
                  required:
                    - rolloutUID
                    - round
                    - roots
                    - revision
                    - at
                revisions:
                  description: What a rollback can go to, newest first.
                  type: array
                  items:
                    type: object
                    properties:
                      revision:
                        type: string
                        description: Its name, which is also that of the stored copy.
                      roots:
                        type: string
                        description: A digest of its root policies' content.
                      rolloutUID:
                        type: string
                        description: The rollout that last succeeded with it.
                      at:
                        type: string
                        description: When.
                    required:
                      - revision
                      - roots
                      - rolloutUID
                      - at
                owners:
                  type: array
                  items:
                    type: object
                    properties:
                      kind:
                        type: string
                        enum:
                          - Policy
                          - PolicySet
                        description: Its kind.
                      name:
                        type: string
                        description: Its name.
                      uid:
                        type: string
                        description: Its UID.
                      generation:
                        type: integer
                        description: Its generation.
                    required:
                      - kind
                      - name
                      - uid
                      - generation
                  description: The Policy, or the PolicySet and its members, as this status saw them.
                governedBy:
                  description: The rollouts of sets whose strategy replaces this one on some clusters.
                  type: array
                  items:
                    type: string
                inputs:
                  description: The overrides and template inputs, as this status saw them.
                  type: array
                  items:
                    type: object
                    properties:
                      apiVersion:
                        type: string
                        description: Of the objects that were read.
                      kind:
                        type: string
                        description: Their kind.
                      namespace:
                        description: Their namespace.
                        type: string
                      name:
                        description: Absent for a collection.
                        type: string
                      labelSelector:
                        description: Narrows a collection.
                        type: string
                      version:
                        type: string
                        description: The object's version, empty if it is absent, or a digest of a collection's.
                    required:
                      - apiVersion
                      - kind
                      - version
                timeline:
                  description: The latest events, oldest first, across rollouts.
                  type: array
                  items:
                    type: object
                    properties:
                      id:
                        type: integer
                        description: Rises by one with each entry.
                      at:
                        type: string
                        description: When it happened.
                      type:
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
                        description: What happened.
                      rolloutUID:
                        type: string
                        description: In which rollout.
                      message:
                        type: string
                        description: The same in words.
                      wave:
                        description: The wave or group concerned.
                        type: string
                      by:
                        description: Who ordered it.
                        type: string
                      reason:
                        description: Why, in their words.
                        type: string
                    required:
                      - id
                      - at
                      - type
                      - rolloutUID
                      - message
                history:
                  description: Past rollouts, newest first.
                  type: array
                  items:
                    type: object
                    properties:
                      rolloutUID:
                        type: string
                        description: Its identity.
                      revision:
                        type: string
                        description: A digest of the policies and overrides that it rolled out.
                      startedAt:
                        type: string
                        description: When it started.
                      finishedAt:
                        type: string
                        description: When it ended or was replaced.
                      outcome:
                        type: string
                        enum:
                          - Succeeded
                          - Halted
                          - RolledBack
                          - Superseded
                        description: How it ended.
                      message:
                        type: string
                        description: Its last message.
                    required:
                      - rolloutUID
                      - revision
                      - startedAt
                      - finishedAt
                      - outcome
                      - message
                bookkeeping:
                  type: object
                  properties:
                    recordUID:
                      description: The UID of the PolicyRollout that this was written to. A restored copy has another.
                      type: string
                    round:
                      type: integer
                      description: Rises with each new rollout, and each time that clusters reopen one.
                    firstRound:
                      description: The round with which this rollout started.
                      type: integer
                    newcomersOnly:
                      description: This round reopened a finished rollout.
                      type: boolean
                    returners:
                      description: Some of its clusters were only offline, and so have a revision to go back to.
                      type: boolean
                    fingerprint:
                      type: object
                      properties:
                        roots:
                          type: string
                          description: A digest of the root policies' content.
                        sources:
                          type: string
                          description: The same, with their overrides.
                        dependencies:
                          description: A digest of the policies that they depend on.
                          type: string
                        clusters:
                          description: A checksum of the clusters, and of what each brings to its revision.
                          type: string
                        revisions:
                          description: A checksum of the clusters' revisions.
                          type: string
                        buckets:
                          description: The two checksums as 0.1.0 stored them, in 64 parts.
                          type: string
                      required:
                        - roots
                        - sources
                      description: Tells a change that starts a rollout from a change of the fleet.
                    hasHad:
                      description: What losing the strategy must not take away. Only an explicit All clears it.
                      type: string
                      enum:
                        - Waves
                        - Gates
                    setsHave:
                      description: The same for each set that governs the policy, by the name of its rollout.
                      type: object
                      additionalProperties:
                        type: string
                        enum:
                          - Waves
                          - Gates
                    holding:
                      description: How clusters wait, so that they go on as they are if the strategy is lost.
                      type: string
                      enum:
                        - Inform
                        - KeepPrevious
                        - Preview
                    recovering:
                      description: It was paused because an earlier record was lost, and nobody has resumed it.
                      type: boolean
                    progress:
                      description: A row for each cluster in flight, in packed pages.
                      type: array
                      items:
                        type: string
                    cohorts:
                      description: The same as 0.1.0 stored it.
                      type: array
                      items:
                        type: object
                        properties:
                          wave:
                            type: string
                            description: The wave in which these clusters were released.
                          releasedBy:
                            type: string
                            description: The latest stamp among them.
                          open:
                            description: Those that have not passed. Unless `crowd` is set, all others have.
                            type: array
                            items:
                              type: object
                              properties:
                                cluster:
                                  type: string
                                  description: Its name.
                                soakingSince:
                                  description: When the hub saw it succeed.
                                  type: string
                                regressedAt:
                                  description: When it regressed after passing. Its deadline runs from here.
                                  type: string
                              required:
                                - cluster
                          crowd:
                            description: Stands in for `open` when there are too many to name.
                            type: object
                            properties:
                              soakingSince:
                                description: The latest soak start among them.
                                type: string
                              regressedAt:
                                description: Set if all that are not soaking had passed before.
                                type: string
                        required:
                          - wave
                          - releasedBy
                    seenVersion:
                      description: A hub must have seen the replicas up to this resourceVersion before it plans.
                      type: string
                    soakMs:
                      description: The soak that the clusters which have passed were held to.
                      type: integer
                    soaks:
                      description: The same for the waves that have a soak of their own.
                      type: object
                      additionalProperties:
                        type: integer
                    limited:
                      description: The strategy limits how many clusters are in flight.
                      type: boolean
                    strategy:
                      description: A digest of the strategy in effect.
                      type: string
                    settings:
                      description: The same field by field, so that the timeline can say what changed.
                      type: object
                      additionalProperties:
                        type: string
                    required:
                      description: What was required of the policy, so that losing it releases nothing.
                      type: object
                      properties:
                        name:
                          type: string
                          description: The FleetStrategy.
                        selector:
                          type: string
                          description: A digest of its policySelector.
                        own:
                          type: string
                          description: A digest of the policy's own strategy.
                      required:
                        - name
                        - selector
                        - own
                    refusals:
                      description: The clusters whose release the API server refuses, packed.
                      type: string
                    releasing:
                      description: Clusters that Progressive was about to release.
                      type: array
                      items:
                        type: string
                    advance:
                      description: The furthest that a rollout with no deadline has come.
                      type: object
                      properties:
                        steps:
                          type: integer
                          description: Releases, successes and passes, added up.
                        at:
                          type: string
                          description: When there were first so many.
                      required:
                        - steps
                        - at
                    checksDueAt:
                      description: Checks must pass again after this before the next wave opens.
                      type: string
                    retryingSince:
                      description: Set until every failed cluster has its new stamp.
                      type: string
                    retry:
                      description: The last retry order that was carried out.
                      type: string
                    rollback:
                      description: The last rollback order that was carried out.
                      type: string
                    skips:
                      description: A digest of each skip order that was carried out.
                      type: array
                      items:
                        type: string
                    pauseOrder:
                      description: A digest of the signature at the last pause or resumption.
                      type: string
                    expedite:
                      description: The last expedite order that was carried out.
                      type: string
                    rollbackPending:
                      description: A rollback has begun, and its stored revisions are still to be read.
                      type: boolean
                    rolledBack:
                      description: Every cluster has reported that it is back.
                      type: boolean
                    undoable:
                      description: No rollout has succeeded yet, and some agent can reverse what this one did.
                      type: boolean
                    failedRounds:
                      description: The latest rounds that were given up as Failed.
                      type: array
                      items:
                        type: integer
                    edition:
                      description: Tells this revision from a kept one with other template inputs.
                      type: integer
                    paused:
                      description: The pause as the timeline last showed it.
                      type: boolean
                    approvals:
                      description: The groups and waves whose approval stands.
                      type: array
                      items:
                        type: string
                    approvers:
                      description: Who gave each of those approvals; empty where nobody is named.
                      type: array
                      items:
                        type: string
                    approvalTerms:
                      description: What each approval was given for.
                      type: array
                      items:
                        type: object
                        properties:
                          order:
                            type: string
                            description: Its group and its time.
                          rolloutUID:
                            description: The one that it names, if a staged removal has brought another.
                            type: string
                          scope:
                            type: string
                            description: The scope that the approver saw.
                          leavers:
                            description: The staged removals that the approver saw.
                            type: string
                          lapsed:
                            description: Clusters came that it does not cover.
                            type: boolean
                        required:
                          - order
                          - scope
                    scope:
                      description: A digest of the placements and bindings.
                      type: string
                    leavers:
                      description: A digest of the staged removals.
                      type: string
                    removing:
                      description: A digest of the staged removals that the rolloutUID stands for.
                      type: string
                    stagedUnder:
                      description: "Set if removals are to be staged: a digest of the policy's own strategy when that last held."
                      type: string
                    layout:
                      description: The order of the waves, for a staged removal that outlasts its Placement.
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The wave.
                          group:
                            type: string
                            description: Its group.
                          mandatory:
                            type: boolean
                            description: It goes first.
                        required:
                          - name
                          - group
                          - mandatory
                    crds:
                      description: A digest of the UIDs of the CRDs, from when no cluster was leaving.
                      type: string
                    departures:
                      description: When each cluster left, once its removal is past the grace period or confirmed, packed.
                      type: string
                    removalConfirmedAt:
                      description: Clusters that had left by then may lose their replica.
                      type: string
                    heldAmong:
                      description: How many clusters had the policy when `maxRemovals` held a removal.
                      type: integer
                    clusterSets:
                      description: Cluster sets through which it has been placed.
                      type: array
                      items:
                        type: string
                  required:
                    - round
                    - fingerprint
                  description: The hub's own notes, by which it resumes after a restart.
              required:
                - rolloutUID
                - revision
                - reason
                - message
                - startedAt
                - waves
                - owners
                - bookkeeping
          description: "The rollout of one Policy or PolicySet: orders in its spec, state in its status."
