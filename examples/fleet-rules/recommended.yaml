# Puts every policy into waves, whatever its author writes. It has no policySelector, since authors choose labels.
apiVersion: tranche.dev/v1alpha1
kind: FleetStrategy
metadata:
  name: recommended
spec:
  mode: Required
  stages:
    - name: canary
      clusterSelector: { matchLabels: { environment: canary } }
    - name: stage
      clusterSelector: { matchLabels: { environment: stage } }
    - name: prod
      clusterSelector: { matchLabels: { environment: prod } }
      waveSizes: [1, 10%, 50%]
  rolloutStrategy:
    type: ProgressivePerGroup
    progressivePerGroup:
      minSuccessTime: 10m
      progressDeadline: 30m
      mandatoryDecisionGroups:
        - groupName: canary
    # A cluster that lacks the label is among the others, and may well be in production.
    requireApproval: [prod, others]
    groupSettings:
      - { name: prod, minSuccessTime: 30m, progressDeadline: 1h }
