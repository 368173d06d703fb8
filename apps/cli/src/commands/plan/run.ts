import { compareNames, type KubeObject } from '#api';
import { keyOf, rolloutKey, type DesiredState } from '#engine';
import { desiredStateOf, type MemoryStore } from '#engine/in-memory';
import type { HubObjects, RolloutContent } from '#targeting';
import { connected } from '../../connection.js';
import { LocalCopies } from '../../copies.js';
import { CliError } from '../../errors.js';
import { readFileObjects, withDecisions } from '../../file-objects.js';
import type { FileOptions } from '../../file-options.js';
import { readPlacingObjects } from '../../live-objects.js';
import type { ConnectionOptions, NamespaceOptions, OutputOptions } from '../../options.js';
import { print } from '../../output.js';
import { outline } from './outline.js';
import { rehearse } from './rehearsal.js';
import type { Mishaps } from './stand-in-agents.js';
import { renderingOf, storeOf } from './stand-in-hub.js';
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
  const store = storeOf(objects, startMs);
  const desired = desiredStateOf(store, renderingOf(copies));
  const mishaps = mishapsOf(options, desired.objects);
  const contents = await rolloutsOf(store, desired);
  const played = mishaps && (await rehearse(store, copies, contents, mishaps));
  return [...contents].map(([key, content]) => ({ ...outline(content, startMs), ...played?.get(key) }));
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

/** By key, every rollout that has something to do: a policy that only sets govern is shown by theirs. */
async function rolloutsOf(store: MemoryStore, desired: DesiredState): Promise<Map<string, RolloutContent>> {
  const keys = (['Policy', 'PolicySet'] as const).flatMap((kind) =>
    store.list(kind).map(({ metadata }) => rolloutKey(metadata.namespace ?? '', kind, metadata.name)),
  );
  const contents = new Map<string, RolloutContent>();
  for (const key of keys.sort(compareNames)) {
    const content = (await desired.entry(key))?.content;
    if (!content) continue;
    const { owner, strategy, governedBy, waves } = content.rollout;
    if (strategy.problem) throw new CliError(`${owner.kind} ${keyOf(owner)}: ${strategy.problem}`);
    if (governedBy.length === 0 || waves.some(({ clusters }) => clusters.length > 0))
      contents.set(key, content);
  }
  return contents;
}
