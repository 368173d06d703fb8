import { Injectable } from '@nestjs/common';
import { skipsFor } from '#planner/incidents';
import { ruleView } from '#steering';
import { Metrics } from '#telemetry';
import { HubCache } from '../cache/hub-cache.js';

/** Gauges of the fleet's rules and of the orders that set them aside, read at each scrape. */
@Injectable()
export class RuleMetrics {
  constructor(metrics: Metrics, cache: HubCache) {
    metrics.gauge({
      name: 'tranche_restraints',
      help: 'ChangeFreezes and PolicyExceptions by state: Scheduled, InForce or Ended.',
      labelNames: ['kind', 'state'],
      collect: (gauge) => {
        for (const rules of [cache.freezes, cache.exceptions]) {
          const { kind } = rules.resource;
          for (const state of ['Scheduled', 'InForce', 'Ended']) gauge.set({ kind, state }, 0);
          for (const rule of rules.list()) gauge.inc({ kind, state: ruleView(rule, new Date()).state });
        }
      },
    });
    metrics.gauge({
      name: 'tranche_rollout_held_clusters',
      help: "A rollout's clusters that a ChangeFreeze or a PolicyException holds up.",
      labelNames: ['namespace', 'rollout', 'kind', 'name'],
      collect: (gauge) => {
        for (const {
          metadata: { namespace, name: rollout },
          status,
        } of cache.rollouts.list())
          for (const { kind, name, clusters } of status?.heldBy ?? [])
            gauge.inc({ namespace, rollout, kind, name }, clusters);
      },
    });
    metrics.gauge({
      name: 'tranche_rollout_expedited',
      help: '1 for each rollout that is expedited.',
      labelNames: ['namespace', 'rollout'],
      collect: (gauge) => {
        for (const {
          metadata: { namespace, name: rollout },
          status,
        } of cache.rollouts.list())
          if (status?.expedited) gauge.set({ namespace, rollout }, 1);
      },
    });
    metrics.gauge({
      name: 'tranche_rollout_skip_ordered_clusters',
      help: 'The clusters that a rollout was ordered to skip.',
      labelNames: ['namespace', 'rollout'],
      collect: (gauge) => {
        for (const { metadata, spec = {}, status } of cache.rollouts.list()) {
          const { size } = new Set(status && skipsFor(spec, status).flatMap(({ clusters }) => clusters));
          if (size > 0) gauge.set({ namespace: metadata.namespace, rollout: metadata.name }, size);
        }
      },
    });
    metrics.gauge({
      name: 'tranche_fleet_strategy_rollouts',
      help: 'The rollouts that each FleetStrategy governs.',
      labelNames: ['name'],
      collect: (gauge) => {
        for (const { metadata } of cache.fleetStrategies.list()) gauge.set({ name: metadata.name }, 0);
        for (const { status } of cache.rollouts.list())
          if (status?.fleetStrategy) gauge.inc({ name: status.fleetStrategy.name });
      },
    });
  }
}
