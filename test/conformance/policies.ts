import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Discovery } from '#kube';
import { readManifests } from '#manifests';
import { stampOf, type Policy, type Unstructured } from '#api';
import type { Fleet } from '../support/fleet.js';
import { eventually } from '../support/polling.js';
import { World } from '../support/world.js';
import type { CaseResult } from './run.js';

/** The files that are faulty as published, and what the report on each must name. */
const FAULTS: Record<string, RegExp> = {
  'policy-network-policy-samples.yaml': /template-error; .*unknown field/,
  'policy-sriov-operator.yaml': /template-error; .*duplicate names/,
  'policy-resiliency-image-pruner.yaml': /unknown field "metadata\.spec"|metadata\.spec/,
};
/** A fault of the file or of ours. A kind or an object that this bare cluster lacks is neither. */
const UNSOUND = /Failed to (create|update|decode|parse)|duplicate names|must be unique|^Unknown;/;

interface Case {
  file: string;
  objects: Unstructured[];
}

/** Sends real users' policy files through a real hub and real agents. */
export async function run(dir: string): Promise<CaseResult[]> {
  const cases = await readCases(join(dir, 'policies'));
  const world = new World();
  try {
    await world.start({});
    const [hub] = await Promise.all([world.startHub(), world.managed()]);
    const results = await Promise.all(withoutNamesakes(cases).map((batch) => runBatch(world, batch)));
    hub.service.assertRunning();
    return results.flat();
  } finally {
    await world.sandbox.stop();
  }
}

async function runBatch(world: World, batch: Case[]): Promise<CaseResult[]> {
  const fleet = await world.fleet({ only: 1 }, { script: false });
  const agent = await world.startAgent(fleet.all[0]!);
  const results = await Promise.all(
    batch.map(async (one) => ({
      name: one.file,
      problem: await problemOf(world, fleet, one).catch((error: Error) => error.message),
    })),
  );
  agent.assertRunning();
  return results;
}

function readCases(folder: string): Promise<Case[]> {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) =>
    /\.ya?ml$/.test(file),
  );
  return Promise.all(
    files.sort().map(async (file) => {
      const manifests = await readManifests([join(folder, file)], { validate: false });
      return { file, objects: manifests.map(({ object }) => object) };
    }),
  );
}

/** Files reuse the names of policies and templates, which one namespace and one cluster can hold only once. */
function withoutNamesakes(cases: Case[]): Case[][] {
  const batches: { names: Set<string>; cases: Case[] }[] = [];
  for (const one of cases) {
    const names = policiesOf(one).flatMap(({ metadata, spec }) => [
      `Policy/${metadata.name}`,
      ...spec['policy-templates'].map(
        ({ objectDefinition }) => (objectDefinition as Unstructured).metadata?.name,
      ),
    ]);
    let batch = batches.find((each) => names.every((name) => !each.names.has(name)));
    if (!batch) batches.push((batch = { names: new Set(), cases: [] }));
    for (const name of names) batch.names.add(name);
    batch.cases.push(one);
  }
  return batches.map((batch) => batch.cases);
}

function policiesOf({ objects }: Case): Policy[] {
  return objects.filter(({ kind }) => kind === 'Policy') as Policy[];
}

async function problemOf(world: World, fleet: Fleet, one: Case): Promise<string | undefined> {
  const { namespace } = fleet;
  const discovery = new Discovery(world.client);
  // Each file's own placement is only tried on the CRDs. The fleet's takes its policies to the cluster.
  for (const object of one.objects.filter(({ kind }) => kind !== 'Policy')) {
    const resource = await discovery.resolve(object.apiVersion, object.kind);
    if (!resource) return `${object.kind} (${object.apiVersion}) is not served`;
    const placed = { ...object, metadata: { ...object.metadata, namespace } };
    await world.client.create(resource, placed, { dryRun: true, fieldValidation: 'Strict' });
  }
  const messages: string[] = [];
  for (const { metadata, spec, ...rest } of policiesOf(one)) {
    await fleet.deploy({ ...rest, metadata: { ...metadata, namespace }, spec: { ...spec, disabled: false } });
    messages.push(...(await reportOn(fleet, metadata.name)));
  }
  const fault = FAULTS[basename(one.file)];
  if (!fault) return messages.find((message) => UNSOUND.test(message));
  return messages.some((message) => fault.test(message))
    ? undefined
    : `its fault is not named in: ${messages.join('\n')}`;
}

function reportOn(fleet: Fleet, name: string): Promise<string[]> {
  return eventually(
    async () => {
      // A hundred of these poll at once.
      await sleep(1000);
      const replica = await fleet.replica(name, fleet.all[0]!);
      if (!replica) throw new Error(`${name} was not replicated`);
      const { lastReplicated, compliant, details = [] } = replica.status ?? {};
      if (lastReplicated !== stampOf(replica) || !compliant) throw new Error(`${name} got no verdict`);
      return details.map(({ history }) => history?.[0]?.message ?? '');
    },
    { timeoutMs: 300_000 },
  );
}
