import { isWaiting } from '#api';
import { benchPolicy, NAMESPACE, placement, type Rig } from './rig.js';
import { rollOut } from './runs.js';

type AnyRig = Pick<Rig, 'api' | 'names' | 'onReplica'>;

export const GATED_CLUSTERS = 21;

/**
 * Rolls a policy out to clusters one by one. Gives the time of each gate as the agents see it: from the report
 * of one cluster to the release of the next, so the release's own write is in it.
 */
export async function timeGates(rig: AnyRig, name: string, placementName: string) {
  const gates = [];
  let reportedAtMs;
  rig.onReplica = (replica, reported) => {
    if (replica.metadata.name !== `${NAMESPACE}.${name}` || isWaiting(replica)) return;
    if (!reported && reportedAtMs) gates.push(performance.now() - reportedAtMs);
    reportedAtMs = reported ? performance.now() : undefined;
  };
  const { policy, binding } = benchPolicy(name, true, placementName);
  await rig.api.apply([binding]);
  await rollOut(rig, [policy]);
  return gates.sort((a, b) => a - b);
}

export function oneByOne(rig: AnyRig, name: string, count: number) {
  const matchExpressions = [{ key: 'name', operator: 'In', values: rig.names.slice(0, count) }];
  return placement(name, {
    predicates: [{ requiredClusterSelector: { labelSelector: { matchExpressions } } }],
    decisionStrategy: { groupStrategy: { clustersPerDecisionGroup: 1 } },
  });
}

export async function timeIdleGates(rig: AnyRig) {
  await rig.api.apply([oneByOne(rig, 'one-by-one', GATED_CLUSTERS)]);
  const gates = [];
  for (let run = 0; run < 10; run++) gates.push(...(await timeGates(rig, `idle-${run}`, 'one-by-one')));
  gates.sort((a, b) => a - b);
  const at = (share) => gates[Math.ceil(share * gates.length) - 1].toFixed(0);
  return `Gate, otherwise idle: p50 ${at(0.5)} ms, p99 ${at(0.99)} ms, over ${gates.length} gates`;
}
