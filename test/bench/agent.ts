// Measures an agent with 100 policies and 1,000 objects: npx tsx test/bench/agent.ts [IDLE_SECONDS] [HEALTH_MODE]
// With a mode, Workloads or None, 900 of the objects are Deployments, and each policy has a soak.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { deploymentOf } from '#agent/stand-ins';
import { ANNOTATIONS, KINDS, LABELS, sameJson, type ConfigMap, type Policy, type Unstructured } from '#api';
import { freePort, registerCluster, type Cluster } from '#sandbox';
import { mustHave, object, policy } from '../support/builders.js';
import { eventually } from '../support/polling.js';
import { World } from '../support/world.js';

const POLICIES = 100;
const OBJECTS_EACH = 10;
const NAMESPACES = 20;
const DRIFTS = 20;
const CLUSTER = 'bench';
const idleSeconds = Number(process.argv[2] ?? 130);
const mode = process.argv[3] as 'Workloads' | 'None' | undefined;
const SOAK_SECONDS = 10;

function configMap(policyIndex: number, index: number, colour = 'blue') {
  const name = `apps-${policyIndex % NAMESPACES}/p${policyIndex}-${index}`;
  return object(KINDS.ConfigMap, name, { data: { colour, settings: 'x'.repeat(200) } });
}

function replica(index: number) {
  const objects = Array.from({ length: OBJECTS_EACH }, (_, each) =>
    mode && each > 0
      ? deploymentOf(`apps-${index % NAMESPACES}`, `p${index}-${each}`, 'web:1')
      : configMap(index, each),
  );
  const rolloutStrategy = { all: { minSuccessTime: `${SOAK_SECONDS}s` }, health: { mode } };
  const made = policy(
    `${CLUSTER}/team.p${index}`,
    [mustHave(`p${index}`, objects, { pruneObjectBehavior: 'DeleteIfCreated' })],
    mode && { rolloutStrategy },
  );
  made.metadata.labels = { [LABELS.rootPolicy]: made.metadata.name };
  made.metadata.annotations = { [ANNOTATIONS.lastReplicated]: new Date().toISOString() };
  return made;
}

/** Resident memory now and at its peak. Linux only. */
function memoryMiB(pid: number | undefined) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const field = (name: string) =>
    Math.round(Number(new RegExp(`${name}:\\s+(\\d+)`).exec(status)?.[1]) / 1024);
  return { now: field('VmRSS'), peak: field('VmHWM') };
}

async function repairMs(cluster: Cluster, policyIndex: number): Promise<number> {
  const [drifted] = await cluster.apply([configMap(policyIndex, 0, 'red')]);
  const startMs = performance.now();
  while ((await cluster.client.get<ConfigMap>(KINDS.ConfigMap, drifted!.metadata))?.data?.colour !== 'blue')
    await sleep(5);
  return Math.round(performance.now() - startMs);
}

/** A stand-in for the Deployment controller, which says of each new one that it is rolled out. It makes no pods. */
async function rollOut({ client }: Cluster): Promise<void> {
  const status = {
    observedGeneration: 1,
    replicas: 1,
    updatedReplicas: 1,
    readyReplicas: 1,
    availableReplicas: 1,
  };
  for (const each of await client.list<Unstructured>(KINDS.Deployment)) {
    if (!sameJson(each.status, status)) await client.patchStatus(KINDS.Deployment, each.metadata, { status });
  }
}

function requestsSince(cluster: Cluster, sinceMs: number) {
  const counts: Record<string, number> = {};
  for (const { user, verb, objectRef, stageTimestamp } of cluster.audit.events()) {
    if (user.username !== 'agent' || Date.parse(stageTimestamp) < sinceMs) continue;
    const key = verb === 'watch' ? verb : `${verb} ${objectRef?.resource}`;
    counts[key] = (counts[key] ?? 0) + 1;
  }
  return counts;
}

const world = new World();
try {
  await world.start({ audit: true });
  const managed = await world.managed('managed', { audit: true });
  await registerCluster(world.client, { name: CLUSTER });
  await managed.apply(
    Array.from({ length: NAMESPACES }, (_, index) => object(KINDS.Namespace, `apps-${index}`)),
  );
  await world.apply(...Array.from({ length: POLICIES }, (_, index) => replica(index)));

  const startMs = Date.now();
  const agent = await world.startAgent(CLUSTER, { args: ['--listen', `127.0.0.1:${await freePort()}`] });
  await eventually(
    async () => {
      await sleep(1000);
      if (mode) await rollOut(managed);
      const replicas = await world.client.list<Policy>(KINDS.Policy, { namespace: CLUSTER });
      const health = mode === 'Workloads' ? 'Healthy' : undefined;
      return replicas.every(({ status }) => status?.compliant === 'Compliant' && status.health === health);
    },
    { timeoutMs: 300_000 },
  );
  const secondsToCompliant = Math.round((Date.now() - startMs) / 1000);
  const reports = requestsSince(world.api, startMs)['patch policies'];

  const repairs: number[] = [];
  for (let index = 0; index < DRIFTS; index++) repairs.push(await repairMs(managed, index));
  repairs.sort((a, b) => a - b);
  await sleep(mode ? (SOAK_SECONDS + 50) * 1000 : 3000);
  const idleFromMs = Date.now();
  await sleep(idleSeconds * 1000);
  console.log({
    secondsToCompliant,
    reports,
    repairMs: { median: repairs[DRIFTS / 2], slowest: repairs.at(-1) },
    memoryMiB: memoryMiB(agent.pid),
    idleSeconds,
    idleRequestsToHub: requestsSince(world.api, idleFromMs),
    idleRequestsToOwnCluster: requestsSince(managed, idleFromMs),
  });
} finally {
  await world.sandbox.stop();
}
