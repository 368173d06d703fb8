// How long one namespace's costliest inputs hold up another namespace's edit: npx tsx test/bench/limits.ts [NAME]
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { KINDS, type Condition, type Resource, type Unstructured } from '#api';
import { healthyCluster, type Script } from '#sandbox';
import { configMapPolicy, mustHave, object, perGroup, policy } from '../support/builders.js';
import type { Fleet } from '../support/fleet.js';
import { nestDeeply } from '../support/nesting.js';
import { versionOf } from '../support/stage.js';
import { World } from '../support/world.js';

const CLUSTERS = 20;
const MEASURED_MS = 8000;
const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, n) => make(n));
const world = new World();

/** Applies an input, and gives the object whose conditions should tell its author what became of it. */
type Input = (fleet: Fleet) => Promise<[Resource, string]>;

/** All are stored before any is bound, so that the hub meets them at once. */
async function fortyPolicies(fleet: Fleet, templates: object[]): ReturnType<Input> {
  const policies = times(40, (n) => policy(`p${n}`, templates));
  await fleet.apply(...policies);
  await Promise.all(policies.map((each) => fleet.deploy(each)));
  return [KINDS.Policy, 'p0'];
}

const withData = (name: string, data: object) =>
  mustHave(name, [object(KINDS.ConfigMap, 'default/c', { data })]);

function looping(turns: number): object[] {
  const a = `{{hub .ManagedClusterName hub}}{{hub range until ${turns} hub}}{{hub end hub}}`;
  return times(100, (n) => withData(`t${n}`, { a }));
}

async function withCel(fleet: Fleet, count: number, expression: string): ReturnType<Input> {
  const spec = {
    predicates: [{ requiredClusterSelector: { celSelector: { celExpressions: [expression] } } }],
  };
  await fleet.apply(...times(count, (n) => object(KINDS.Placement, `cel${n}`, { spec })));
  return [KINDS.Placement, 'cel0'];
}

const INPUTS: Record<string, Input> = {
  nothing: async (fleet) => [KINDS.Placement, fleet.placementName],
  'CEL that doubles a string': (fleet) =>
    withCel(fleet, 1, `['aaaaaaaa']${'.map(a,a+a)'.repeat(24)}[0].split('').size() > 0`),
  '100 Placements with slow CEL': (fleet) => {
    const list = `[${times(35, String).join()}]`;
    return withCel(fleet, 100, `${list}.all(a, ${list}.all(b, a + b >= 0))`);
  },
  '20 windows under 20 freezes': async (fleet) => {
    const rare = (duration: string) => times(20, () => ({ schedule: '0 0 29 2 *', duration }));
    const strategy = perGroup({}, { windows: rare('1h'), freezes: rare('2h') });
    await fleet.deployConfigMap('web', {}, strategy);
    return [KINDS.Policy, 'web'];
  },
  '100 matchRegex': async (fleet) => {
    const match = times(100, () => ({ select: '$.kind', matchRegex: 'a{1000}'.repeat(145) }));
    const patch = [{ op: 'add', path: '/data/a', value: 'b' }];
    await fleet.apply(object(KINDS.PolicyOverride, 'o', { spec: { match, patch } }));
    await fleet.deployConfigMap('web', {});
    return [KINDS.PolicyOverride, 'o'];
  },
  '40 policies of 100 slow templates, past the limit': (fleet) => fortyPolicies(fleet, looping(100_000)),
  '40 policies of 100 slow templates, within it': (fleet) => fortyPolicies(fleet, looping(8000)),
  '40 policies that print long YAML': (fleet) => {
    const a = '{{hub .ManagedClusterName hub}}{{hub repeat 45000 "- a\\n" | fromYaml | len hub}}';
    return fortyPolicies(fleet, [withData('t', { a })]);
  },
  'a policy nested 9,000 deep': async (fleet) => {
    await fleet.deployConfigMap('web', {});
    await nestDeeply(world.api, { namespace: fleet.namespace, name: 'web' });
    return [KINDS.Policy, 'web'];
  },
};

let awaited = { version: '', arrive: () => {} };
const script: Script = (replica) => {
  if (versionOf(replica) === awaited.version) awaited.arrive();
  return healthyCluster(replica);
};

/** From the edit being stored to its replica reaching an agent. It has a hub template, so it needs a slice too. */
async function editMs(fleet: Fleet): Promise<number> {
  const version = String(Date.now());
  const arrived = new Promise<void>((arrive) => (awaited = { version, arrive }));
  await fleet.deploy(
    configMapPolicy(`${fleet.namespace}/web`, { version, on: '{{hub .ManagedClusterName hub}}' }),
  );
  const storedMs = performance.now();
  await arrived;
  return Math.round(performance.now() - storedMs);
}

/** The API server's own share of a delay: the slowest write of an object that the hub does not watch. */
async function worstBareWriteMs(goesOn: () => boolean): Promise<number> {
  let worstMs = 0;
  for (; goesOn(); await sleep(100)) {
    const startMs = performance.now();
    await world.apply(object(KINDS.ConfigMap, 'default/bare', { data: { at: String(startMs) } }));
    worstMs = Math.max(worstMs, performance.now() - startMs);
  }
  return Math.round(worstMs);
}

async function measure(name: string, input: Input, bystander: Fleet) {
  const hub = await world.startHub();
  const fleet = await world.fleet({ all: CLUSTERS });
  await editMs(bystander);
  let endMs = Infinity;
  const applied = input(fleet).finally(() => (endMs = Date.now() + MEASURED_MS));
  const bare = worstBareWriteMs(() => Date.now() < endMs);
  const delays: number[] = [];
  for (; Date.now() < endMs; await sleep(100)) delays.push(await editMs(bystander));
  delays.sort((a, b) => a - b);
  const bareMs = await bare;

  const { status } = await fleet.get<Unstructured & { status?: { conditions?: Condition[] } }>(
    ...(await applied),
  );
  console.log(
    `${name}: ${status?.conditions?.map(({ message }) => message.slice(0, 300)).join(' | ') ?? 'no status yet'}`,
  );
  const peakKiB = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${hub.service.pid}/status`, 'utf8'))?.[1];
  await hub.service.stop();
  await discard(fleet);
  const figures = {
    edits: delays.length,
    'median ms': delays[delays.length >> 1],
    'worst ms': delays.at(-1),
    'worst bare write ms': bareMs,
  };
  return { ...figures, 'peak MiB': Math.round(Number(peakKiB) / 1024) };
}

async function discard({ agents, namespace }: Fleet): Promise<void> {
  agents.stop();
  for (const resource of [KINDS.Policy, KINDS.PolicyOverride, KINDS.Placement]) {
    const items = await world.client.list(resource, { namespace, metadataOnly: true });
    for (const { metadata } of items) await world.client.withoutReplies().delete(resource, metadata);
  }
}

try {
  await world.start({});
  const first = await world.startHub();
  const bystander = await world.fleet({ all: 1 }, { script });
  await first.service.stop();
  const rows: Record<string, object> = {};
  for (const [name, input] of Object.entries(INPUTS)) {
    if (name.includes(process.argv[2] ?? '')) rows[name] = await measure(name, input, bystander);
  }
  console.table(rows);
} finally {
  await world.sandbox.stop();
}
