import { Inject, Injectable } from '@nestjs/common';
import { CLUSTER_ROLLOUT_STATUSES, ROLLOUT_STATUSES, type RolloutRecord } from '#api';
import type { ReplicaTransport } from '#engine';
import { parseObjectKey } from '#kube';
import { countOf } from '#planner';
import { Metrics } from '#telemetry';
import { HubCache } from '../cache/hub-cache.js';
import { HUB_OPTIONS, type HubOptions } from '../options.js';
import { TRANSPORT } from '../transport/transport.module.js';

/** Gauges read from the stored records at each scrape, so every hub gives the same. By default none has a cluster's name. */
@Injectable()
export class RolloutMetrics {
  constructor(
    metrics: Metrics,
    cache: HubCache,
    @Inject(TRANSPORT) transport: ReplicaTransport,
    @Inject(HUB_OPTIONS) options: HubOptions,
  ) {
    const records = (): (RolloutRecord & { labels: { namespace: string; rollout: string } })[] =>
      cache.rollouts
        .list()
        .flatMap(({ metadata: { namespace = '', name }, status }) =>
          status && status.reason !== 'GovernedBySet'
            ? { ...status, labels: { namespace, rollout: name } }
            : [],
        );
    metrics.gauge({
      name: 'tranche_rollouts',
      help: 'Rollouts by status.',
      labelNames: ['status'],
      collect: (gauge) => {
        for (const status of ROLLOUT_STATUSES) gauge.set({ status }, 0);
        for (const { rolloutStatus } of records()) gauge.inc({ status: rolloutStatus });
      },
    });
    metrics.gauge({
      name: 'tranche_rollout_info',
      help: '1 for each rollout, with the reason of its RolledOut condition.',
      labelNames: ['namespace', 'rollout', 'status', 'reason'],
      collect: (gauge) => {
        for (const { labels, rolloutStatus, reason } of records())
          gauge.set({ ...labels, status: rolloutStatus, reason }, 1);
      },
    });
    metrics.gauge({
      name: 'tranche_rollout_clusters',
      help: "A rollout's clusters by status.",
      labelNames: ['namespace', 'rollout', 'status'],
      collect: (gauge) => {
        for (const { labels, summary } of records()) {
          for (const status of CLUSTER_ROLLOUT_STATUSES)
            gauge.set({ ...labels, status }, summary ? countOf(summary, status) : 0);
        }
      },
    });
    metrics.gauge({
      name: 'tranche_rollout_cluster_health',
      help: "A rollout's clusters by the health that they report.",
      labelNames: ['namespace', 'rollout', 'health'],
      collect: (gauge) => {
        for (const { labels, health } of records()) {
          if (!health) continue;
          gauge.set({ ...labels, health: 'Healthy' }, health.healthy);
          gauge.set({ ...labels, health: 'Progressing' }, health.progressing);
          gauge.set({ ...labels, health: 'Degraded' }, health.degraded);
        }
      },
    });
    metrics.gauge({
      name: 'tranche_rollout_stalled',
      help: '1 for each rollout that has no deadline and has made no progress for 10 minutes.',
      labelNames: ['namespace', 'rollout'],
      collect: (gauge) => {
        for (const { labels, stalledSince } of records()) if (stalledSince) gauge.set(labels, 1);
      },
    });
    metrics.gauge({
      name: 'tranche_halted_unenforced_clusters',
      help: 'Clusters that a halted rollout leaves at inform, where drift is not repaired.',
      labelNames: ['namespace', 'rollout'],
      collect: (gauge) => {
        for (const { labels, reason, summary, bookkeeping } of records()) {
          if (reason === 'Halted' && (bookkeeping.holding ?? 'Inform') === 'Inform')
            gauge.set(labels, summary?.toApply ?? 0);
        }
      },
    });
    metrics.gauge({
      name: 'policy_governance_info',
      help: 'The compliance of each enabled policy, as in OCM: 0 is Compliant, 1 NonCompliant, -1 anything else.',
      labelNames: ['type', 'policy', 'policy_namespace', 'cluster_namespace'],
      collect: (gauge) => {
        for (const { metadata, spec, status } of cache.policies.list()) {
          if (spec.disabled || cache.clusters.get(metadata.namespace ?? '')) continue;
          const labels = {
            type: 'root',
            policy: metadata.name,
            policy_namespace: metadata.namespace,
            cluster_namespace: '<null>',
          };
          gauge.set(labels, governanceValue(status?.compliant));
        }
        for (const root of options.propagatedMetrics ? transport.policies() : []) {
          const { namespace, name } = parseObjectKey(root);
          const labels = { type: 'propagated', policy: name, policy_namespace: namespace };
          for (const [cluster, { compliant }] of transport.of(root))
            gauge.set({ ...labels, cluster_namespace: cluster }, governanceValue(compliant));
        }
      },
    });
  }
}

function governanceValue(compliant = ''): number {
  return ['Compliant', 'NonCompliant'].indexOf(compliant);
}
