import type { RequestEvent } from '#kube';
import { countApiRequests, Metrics } from '#telemetry';
import type { Readings } from './agent.js';
import type { Runtime } from './context.js';

export interface AgentMetrics {
  registry: Metrics;
  onRequest: (event: RequestEvent) => void;
  count: Runtime['count'];
}

export function createMetrics(read: () => Readings): AgentMetrics {
  const registry = new Metrics();
  registry.includeProcess();
  const counters = {
    evaluations: registry.counter({
      name: 'tranche_agent_evaluations_total',
      help: 'Evaluations of a template.',
    }),
    prunes: registry.counter({
      name: 'tranche_agent_pruned_objects_total',
      help: 'Objects deleted by pruning.',
    }),
    fights: registry.counter({
      name: 'tranche_agent_fights_total',
      help: 'Times that writes were held back because another controller keeps undoing them.',
    }),
  };
  registry.gauge({
    name: 'tranche_agent_hub_connected',
    help: '1 while the agent is watching its replicas on the hub.',
    collect: (gauge) => gauge.set(Number(read().hubConnected)),
  });
  registry.gauge({
    name: 'tranche_agent_name_conflict',
    help: "1 while another agent runs under this cluster's name.",
    collect: (gauge) => gauge.set(Number(read().conflict !== undefined)),
  });
  registry.gauge({
    name: 'tranche_agent_watches',
    help: 'Open watches on the objects that policies read.',
    collect: (gauge) => gauge.set(read().watches),
  });
  registry.gauge({
    name: 'tranche_agent_policies',
    help: 'Policies on this cluster, by their latest report.',
    labelNames: ['compliant', 'rollout_status'],
    collect: (gauge) => {
      for (const { compliant = 'Unknown', rolloutStatus } of read().reports) {
        gauge.inc({ compliant, rollout_status: rolloutStatus });
      }
    },
  });
  return { registry, onRequest: countApiRequests(registry), count: (event) => counters[event].inc() };
}
