import { compareNames, isKind, KINDS, rolloutName, type KubeObject } from '#api';
import { gatherContent, hubObjectsFrom, renderPolicy, Targeting } from '#targeting';
import type { HubObjects, PolicyContent } from '#targeting';
import { connected } from '../../connection.js';
import { LocalCopies } from '../../copies.js';
import { CliError } from '../../errors.js';
import { readFileObjects, withDecisions } from '../../file-objects.js';
import type { FileOptions } from '../../file-options.js';
import { readPlacingObjects } from '../../live-objects.js';
import type { ConnectionOptions, NamespaceOptions, OutputOptions } from '../../options.js';
import { print } from '../../output.js';
import { outline } from './outline.js';
import { rehearse, type Mishaps } from './rehearsal.js';
import type { Scene } from './scene.js';
import { describePlan, type PlannedRollout } from './text.js';

export interface PlanOptions
  extends Partial<FileOptions>, ConnectionOptions, NamespaceOptions, OutputOptions {
  fail?: string[];
  offline?: string[];
  timeline?: boolean;
  start?: string;
}

export async function run(options: PlanOptions): Promise<void> {
  const startMs = options.start ? Date.parse(options.start) : Math.floor(Date.now() / 1000) * 1000;
  if (Number.isNaN(startMs)) {
    throw new CliError(`--start: "${options.start}" is not a time; write it like 2026-03-02T10:00:00Z`);
  }
  const rollouts = options.filename
    ? await fromFiles(options.filename, options, startMs)
    : await fromHub(options, startMs);
  await print(options, { rollouts }, () => rollouts.map(describePlan).join('\n\n'));
}

async function fromFiles(paths: string[], options: PlanOptions, startMs: number): Promise<PlannedRollout[]> {
  const objects = await readFileObjects(paths, options);
  const rollouts = await planAll(
    withDecisions(objects, startMs),
    LocalCopies.fromFiles(objects),
    options,
    startMs,
  );
  if (rollouts.length === 0) throw new CliError('the files hold no Policy, and no PolicySet with a strategy');
  return rollouts;
}

function fromHub(options: PlanOptions, startMs: number): Promise<PlannedRollout[]> {
  if (!options.kubeconfig && !options.context)
    throw new CliError('give files with -f, or a hub with --kubeconfig');
  return connected(options, async ({ client, namespace }) => {
    const [objects, copies] = await Promise.all([
      readPlacingObjects(client, namespace),
      LocalCopies.fromHub(client, namespace),
    ]);
    const rollouts = await planAll(objects, copies, options, startMs);
    if (rollouts.length === 0)
      throw new CliError(`namespace ${namespace} holds no Policy; choose another with -n`);
    return rollouts;
  });
}

async function planAll(
  objects: readonly KubeObject[],
  copies: LocalCopies,
  options: PlanOptions,
  startMs: number,
): Promise<PlannedRollout[]> {
  const hub = hubObjectsFrom(objects);
  const mishaps = mishapsOf(options, hub);
  const scenes = await scenesOf(objects, hub, copies);
  const played = mishaps && (await rehearse(scenes, mishaps, startMs));
  return scenes.map((scene) => ({ ...outline(scene, startMs), ...played?.get(scene) }));
}

function mishapsOf({ fail = [], offline = [], timeline }: PlanOptions, hub: HubObjects): Mishaps | undefined {
  const known = (flag: string, values: string[]): Set<string> => {
    const names = values.flatMap((value) => value.split(','));
    const unknown = names.find((name) => !hub.cluster(name));
    if (unknown !== undefined) throw new CliError(`${flag}: there is no ManagedCluster "${unknown}"`);
    return new Set(names);
  };
  const mishaps = { failing: known('--fail', fail), offline: known('--offline', offline) };
  return timeline || fail.length + offline.length > 0 ? mishaps : undefined;
}

/** Every rollout that has something to do: a policy that only sets govern is shown by theirs. */
async function scenesOf(
  objects: readonly KubeObject[],
  hub: HubObjects,
  copies: LocalCopies,
): Promise<Scene[]> {
  const targetings = new Map<string, Targeting>();
  const targetingOf = (namespace: string): Targeting => {
    const targeting = targetings.get(namespace) ?? new Targeting(hub, namespace);
    targetings.set(namespace, targeting);
    return targeting;
  };
  const contents = new Map<string, PolicyContent | undefined>();
  const contentOf = async (policy: string): Promise<PolicyContent | undefined> => {
    const [namespace = '', name = ''] = policy.split('/');
    const root = targetingOf(namespace).root(name);
    if (root && !contents.has(policy))
      contents.set(policy, await renderPolicy(targetingOf(namespace), copies.sourceOf(root), copies));
    return contents.get(policy);
  };
  const keys = (['Policy', 'PolicySet'] as const).flatMap((kind) =>
    objects
      .filter((object) => isKind(object, KINDS[kind]))
      .map(({ metadata }) => `${metadata.namespace}/${rolloutName(kind, metadata.name)}`),
  );
  const scenes: Scene[] = [];
  for (const key of [...new Set(keys)].sort(compareNames)) {
    const [namespace = '', name = ''] = key.split('/');
    const targeting = targetingOf(namespace);
    const rollout = targeting.rollout(name);
    if (rollout?.strategy.problem)
      throw new CliError(
        `${rollout.owner.kind} ${namespace}/${rollout.owner.metadata.name}: ${rollout.strategy.problem}`,
      );
    if (
      !rollout ||
      (rollout.governedBy.length > 0 && rollout.waves.every(({ clusters }) => clusters.length === 0))
    )
      continue;
    scenes.push({ targeting, content: await gatherContent(targeting, rollout, contentOf) });
  }
  return scenes;
}
