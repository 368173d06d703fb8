# Plain Prometheus rules. Every hub reports the same rollouts, hence `max by`.
groups:
  - name: tranche
    rules:
      - alert: TrancheNoHubWorking
        expr: absent(tranche_queue_working == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Tranche hub is working, so no rollout moves.
          description: Agents go on enforcing what they have. Run `tranche doctor`.
      - alert: TrancheRolloutFailed
        expr: max by (namespace, rollout) (tranche_rollout_info{status="Failed"}) == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Rollout {{ $labels.namespace }}/{{ $labels.rollout }} has failed.
          description: '`tranche status` names the clusters. Mend them and retry, roll back, or revert the change.'
      - alert: TrancheRolloutStuck
        expr: >-
          max by (namespace, rollout, reason) (tranche_rollout_info{status!="Failed",
          reason=~"RemovalHeld|ReplicaRefused|Misconfigured|DependencyCycle|StrategyRemoved|InvalidStrategy|InClusterNamespace|WaitingForPlacement"}) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Rollout {{ $labels.namespace }}/{{ $labels.rollout }} is stuck ({{ $labels.reason }}).
          description: '`tranche status` says what it waits for.'
      - alert: TrancheClustersNotEnforced
        expr: max by (namespace, rollout) (tranche_halted_unenforced_clusters) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: Halted rollout {{ $labels.namespace }}/{{ $labels.rollout }} leaves {{ $value }} clusters at inform.
          description: Drift is not repaired there until the rollout is retried, rolled back or replaced.
      - alert: TrancheQueueBehind
        expr: max by (kind) (min_over_time(tranche_queue_depth[10m])) > 100
        labels: { severity: warning }
        annotations:
          summary: The hub's {{ $labels.kind }} queue has held over 100 keys for 10 minutes.
          description: Look at the API server's latency and at the hub's CPU.
      - alert: TrancheApiErrors
        expr: sum by (code) (rate(tranche_api_errors_total{job="tranche-hub"}[5m])) > 0.1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The hub's requests to its API server keep failing (code {{ $labels.code }}).
          description: 403 is a missing right, which `tranche doctor` names. 0 is no answer.
