import { compareNames, type KubeObject } from '#api';
import { rolloutKey, type DesiredState } from '#engine';
import { desiredStateOf } from '#engine/in-memory';
import type { RolloutContent } from '#targeting';
import type { LocalCopies } from '../../copies.js';
import { renderingOf, storeOf, type VirtualStore } from './stand-in-hub.js';

/** A hub's objects, with every placement decided. */
export interface Input {
  objects: readonly KubeObject[];
  copies: LocalCopies;
}

/** What a hub would make of one set of objects. */
export interface Tree {
  store: VirtualStore;
  copies: LocalCopies;
  desired: DesiredState;
  /** By key, every rollout that has something to do: a policy that only sets govern is shown by theirs. */
  rollouts: Map<string, RolloutContent>;
}

export async function treeOf({ objects, copies }: Input, startMs: number): Promise<Tree> {
  const store = storeOf(objects, startMs);
  const desired = desiredStateOf(store, renderingOf(copies));
  const keys = (['Policy', 'PolicySet'] as const).flatMap((kind) =>
    store.list(kind).map(({ metadata }) => rolloutKey(metadata.namespace ?? '', kind, metadata.name)),
  );
  const rollouts = new Map<string, RolloutContent>();
  for (const key of keys.sort(compareNames)) {
    const content = (await desired.entry(key))?.content;
    if (!content) continue;
    const { strategy, governedBy, waves } = content.rollout;
    if (strategy.problem || governedBy.length === 0 || waves.some(({ clusters }) => clusters.length > 0))
      rollouts.set(key, content);
  }
  return { store, copies, desired, rollouts };
}
