// What the real engine needs to run over files, or over a copy of a live hub.
import { isKind, isReplica, KINDS, ROLLOUT_MARK_ANNOTATION, type KubeObject } from '#api';
import { keyOf, type CopyRendering } from '#engine';
import { MemoryStore } from '#engine/in-memory';
import type { Copy } from '#replica';
import { VirtualClock } from '#scheduling';
import type { LocalCopies } from '../../copies.js';

/** What the fleet's owners lay over every policy. */
export const RULE_KINDS = [KINDS.FleetStrategy, KINDS.ChangeFreeze, KINDS.PolicyException];

const PLACING_KINDS = [
  ...RULE_KINDS,
  KINDS.Namespace,
  KINDS.Policy,
  KINDS.PolicySet,
  KINDS.PlacementBinding,
  KINDS.Placement,
  KINDS.PlacementDecision,
  KINDS.PlacementRule,
  KINDS.ManagedCluster,
  KINDS.ManagedClusterSet,
  KINDS.ManagedClusterSetBinding,
];

export type VirtualStore = MemoryStore & { clock: VirtualClock };

/** A hub on which nothing has been rolled out: it has no records, no replicas and no marks. */
export function storeOf(objects: readonly KubeObject[], nowMs: number): VirtualStore {
  const store = new MemoryStore(new VirtualClock(nowMs));
  for (const object of objects) {
    if (!PLACING_KINDS.some((kind) => isKind(object, kind))) continue;
    if (isKind(object, KINDS.Policy) && isReplica(object)) continue;
    const { [ROLLOUT_MARK_ANNOTATION]: mark, ...annotations } = object.metadata.annotations ?? {};
    // A root's UID goes into its revision, which must not depend on the order of the files.
    const { uid = `${object.kind} ${keyOf(object)}` } = object.metadata;
    store.load({ ...object, metadata: { ...object.metadata, uid, annotations } });
  }
  return store as VirtualStore;
}

/** Nothing that it renders from ever changes. */
export function renderingOf(copies: Pick<LocalCopies, 'sourceOf' | 'render'>): CopyRendering {
  return {
    sourceOf: (root) => copies.sourceOf(root),
    render: (source, requests) => copies.render(source, requests),
    isCurrent: () => Promise.resolve(true),
    onChange: () => undefined,
    forget: () => undefined,
  };
}

/** The same, with each copy's content made in advance: a virtual clock would not wait for it. */
export function eagerRenderingOf(copies: LocalCopies): CopyRendering {
  return renderingOf({
    sourceOf: (root) => copies.sourceOf(root),
    async render(source, requests) {
      const rendered = await copies.render(source, requests);
      const ready = new Map<Copy, Copy>();
      for (const copy of new Set(rendered.copies)) {
        const content = await copy.content();
        ready.set(copy, { ...copy, content: () => Promise.resolve(content) });
      }
      return { ...rendered, copies: rendered.copies.map((copy) => ready.get(copy) ?? copy) };
    },
  });
}
