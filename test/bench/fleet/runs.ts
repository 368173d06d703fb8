import { isWaiting, KINDS, LABELS } from '#api';
import { Informer } from '#kube';
import {
  benchPolicy,
  cpuSeconds,
  LEASE_SECONDS,
  NAMESPACE,
  peakMebibytes,
  placement,
  type Rig,
} from './rig.js';

/** Creates the policies, and resolves when every root says Succeeded. */
export async function rollOut(rig: Pick<Rig, 'api'>, policies) {
  const { client } = rig.api;
  const roots = new Informer(client, KINDS.Policy, {
    namespace: NAMESPACE,
    labelSelector: `!${LABELS.rootPolicy}`,
  });
  await roots.start().synced;
  const succeeded = ({ metadata }) => roots.get(metadata)?.status?.rolloutStatus === 'Succeeded';
  const done = new Promise((resolve) =>
    roots.onChange(() => policies.every(succeeded) && resolve(undefined)),
  );
  const startedMs = performance.now();
  await Promise.all(policies.map((policy) => client.create(KINDS.Policy, policy)));
  await done;
  roots.stop();
  return (performance.now() - startedMs) / 1000;
}

export function timeHub(rig: Rig, policies) {
  rig.onReplica = () => undefined;
  return rig.withHub(async () => {
    const cpu = () => [rig.hub.service.pid, rig.api.service.pid].map(cpuSeconds);
    const [writesBefore, cpuBefore] = [await rig.hubWrites(), cpu()];
    const seconds = await rollOut(rig, policies);
    const [hubCpu, serverCpu] = cpu().map((after, index) => after - cpuBefore[index]);
    const writes = ((await rig.hubWrites()).all - writesBefore.all) / (rig.names.length * policies.length);
    return { seconds, hubCpu, serverCpu, writes, peak: peakMebibytes(rig.hub.service.pid) };
  });
}

/**
 * Rolls a policy out to clusters one by one. Gives the time of each gate as the agents see it: from the report
 * of one cluster to the release of the next, so the release's own write is in it.
 */
async function timeGates(rig: Rig, name: string, placementName: string) {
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

function oneByOne(rig: Rig, name: string, count: number) {
  const matchExpressions = [{ key: 'name', operator: 'In', values: rig.names.slice(0, count) }];
  return placement(name, {
    predicates: [{ requiredClusterSelector: { labelSelector: { matchExpressions } } }],
    decisionStrategy: { groupStrategy: { clustersPerDecisionGroup: 1 } },
  });
}

/** The figures that need no floor, at the fleet's present size. */
export async function timeTheRest(rig: Rig, report: (line: string) => void) {
  const large = benchPolicy('large', false);
  await rig.api.apply([oneByOne(rig, 'twenty-one', 21), oneByOne(rig, 'three', 3), large.binding]);
  await rig.withHub(async () => {
    const idle = [];
    for (let run = 0; run < 10; run++) idle.push(...(await timeGates(rig, `idle-${run}`, 'twenty-one')));
    idle.sort((a, b) => a - b);
    const at = (share) => idle[Math.ceil(share * idle.length) - 1].toFixed(0);
    report(`Gate, otherwise idle: p50 ${at(0.5)} ms, p99 ${at(0.99)} ms, over ${idle.length} gates`);

    let writing = true;
    const beside = [];
    const largeRun = rollOut(rig, [large.policy]).then(() => (writing = false));
    for (let run = 0; run < 5 && writing; run++)
      beside.push(...(await timeGates(rig, `small-${run}`, 'three')));
    await largeRun;
    report(
      `Gate of a 3-cluster rollout beside a whole-fleet one: slowest ${Math.max(...beside).toFixed(0)} ms of ${beside.length}`,
    );
    await rig.rest();
  });
  await rig.withHub(async ({ readySeconds }) => {
    const atStart = await rig.hubWrites();
    report(
      `Ready after a restart: ${readySeconds.toFixed(1)} s, with ${atStart.all - atStart.leases} writes`,
    );
    for (const name of rig.names) rig.agents.connect(name, LEASE_SECONDS);
    await rig.rest();
    const { all, leases } = await rig.hubWrites();
    report(`Writes while every cluster renewed its lease: ${all - leases - (atStart.all - atStart.leases)}`);
    report(`Peak memory of that hub: ${peakMebibytes(rig.hub.service.pid).toFixed(0)} MiB`);
  });
  await rig.wipe();
}
