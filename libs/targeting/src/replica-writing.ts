import { ANNOTATIONS, digest, enforces, extended, KINDS, replicaName } from '#api';
import type { Policy, PolicySpec, RolloutStrategy } from '#api';
import type { Write } from '#planner';
import { NEXT_ANNOTATION, packNext, replicaAnnotations, tokenOf } from '#protocol';
import type { Cause, NextReceipt, Order, PackedNext, Receipt } from '#protocol';
import { namedObjects } from '#protocol/named-objects';
import { clusterLabels, type Copy, type CopyContent } from '#replica';
import { nonEmpty } from './lists.js';
import { dropsTemplate } from './ocm/hazards.js';
import { tokenedSpec } from './ocm/tokened-spec.js';
import type { ReplicaState } from './replica-state.js';

export interface ReplicaOrder {
  write: Write;
  root: Policy;
  copy: Copy;
  content: CopyContent;
  /** The one on the rollout's owner. The replica carries the write's. */
  strategy: RolloutStrategy | undefined;
  /** What the cluster holds now. Its resourceVersion is the write's precondition. */
  current: ReplicaState | undefined;
  /** The stamp, unless the current one stays or is no earlier. */
  stampMs: number;
  /** From `droppedObjects`. */
  dropped: readonly string[];
  /** Those of them that another policy is to take over. */
  reserved?: readonly string[];
}

/** Changes whenever a replica must be rewritten though its revision is the same. */
export function shapeOf(copy: Copy, strategy: RolloutStrategy | undefined): string {
  return digest([copy.metadataDigest, strategy]).slice(0, 8);
}

/** The object to create or update: the copy, held at inform if it must wait, with the hub's annotations. */
export function buildReplica(order: ReplicaOrder): Policy {
  const { write, root, copy, content, strategy, current, reserved } = order;
  const cluster = write.cluster.name;
  const kept = write.action === 'Refresh' ? current : undefined;
  const waiting = kept ? kept.waiting : write.action === 'Hold';
  const name = replicaName(root.metadata.namespace ?? '', write.slot.policy);
  const stampMs = kept ? kept.stampMs : Math.max(order.stampMs, (current?.stampMs ?? 0) + 1);
  const stamp = new Date(stampMs).toISOString();
  const plain = dress(content.spec, copy, { strategy: write.strategy, own: strategy }, waiting);
  const tokens = tokensFor(write, kept);
  const { spec, specDigest } =
    tokens === 'Sent'
      ? digested(tokenedSpec(plain.spec, { name, cluster }, tokenOf(stamp, write.release.askedAtMs)))
      : plain;

  const sameSpec = current && !current.edited && current.release?.spec === specDigest;
  const generation = (current?.generation ?? 0) + (sameSpec ? 0 : 1);
  const annotations = extended(
    content.annotations,
    replicaAnnotations(
      cluster,
      {
        revision: copy.revision,
        stamp,
        order: { to: waiting ? 'Wait' : 'Release' },
        reserved,
      },
      extended(write.release, {
        shape: plain.shape,
        spec: specDigest,
        generation,
        over: current?.version,
        uid: current?.uid,
        overridden: (copy.enforces && !enforces(root.spec)) || undefined,
        dropped: nonEmpty(order.dropped),
        next: undefined,
        ownActions: followsOwnActions(content.spec, waiting),
        tokens,
        retires: retiresTemplate(order),
      }),
    ),
  );
  return {
    apiVersion: KINDS.Policy.apiVersion,
    kind: KINDS.Policy.kind,
    metadata: {
      name,
      namespace: cluster,
      resourceVersion: current && String(current.version),
      labels: extended(content.labels, clusterLabels(cluster)),
      annotations,
    },
    spec,
  };
}

/** A controller that refuses tokens is given the policy without them. It is tried again at the next stamp. */
function tokensFor({ slot }: Write, kept: ReplicaState | undefined): Receipt['tokens'] {
  if (slot.agent !== 'OCM') return undefined;
  return kept?.refusesTokens || kept?.release?.tokens === 'Refused' ? 'Refused' : 'Sent';
}

/** Only a fresh report shows that the cluster has let go of the templates of the spec before. */
function retiresTemplate({ write, current, content }: ReplicaOrder): true | undefined {
  if (write.slot.agent === 'Tranche') return undefined;
  const isUnseen = current?.release?.retires && current.outcome === 'Unreported';
  return isUnseen || dropsTemplate(current, content.spec) || undefined;
}

function digested(spec: PolicySpec): Pick<Dressed, 'spec' | 'specDigest'> {
  return { spec, specDigest: digest(spec).slice(0, 8) };
}

/** A waiting replica says inform, which hides that its copy names no action. */
function followsOwnActions({ remediationAction }: PolicySpec, waiting: boolean): true | undefined {
  return (waiting && !remediationAction) || undefined;
}

/** The marks of the objects that a cluster may prune once it is released `spec` in place of what is `held`. */
export function droppedObjects(held: readonly string[], spec: PolicySpec): string[] {
  if (held.length === 0) return [];
  const named = new Set(namedObjects(spec).map(({ mark }) => mark));
  return [...new Set(held)].filter((mark) => !named.has(mark));
}

/** The marks of the objects that a replica's cluster may hold, and would prune. */
export function heldObjects({ waiting, outcome, prunable, release }: ReplicaState): string[] {
  const isDealtWith = !waiting && outcome === 'Succeeded' && !release?.reserved;
  return [...prunable, ...(isDealtWith ? [] : (release?.dropped ?? []))];
}

/** A change to an assignment that leaves its content as it is. */
export interface Amendment {
  cause?: Cause;
  /** States a removal, under a new stamp. */
  removal?: { prune: boolean };
  reserved: readonly string[];
  /** The revision to preview, with no `packed` if that is too large. Null takes it away, as a removal does. */
  next?: (Omit<NextReceipt, 'digest'> & { packed?: PackedNext }) | null;
}

const packedFor = new WeakMap<CopyContent, { terms: string; packed: PackedNext | undefined }>();

/** The copy as the next revision of a replica that stays in force. A plain policy is packed once for the fleet. */
export function nextOf({
  write,
  copy,
  content,
  strategy,
  reserved,
}: ReplicaOrder): NonNullable<Amendment['next']> {
  const { undo, round } = write.release;
  const terms = JSON.stringify([reserved, undo]);
  let known = packedFor.get(content);
  if (known?.terms !== terms) {
    known = { terms, packed: packNext({ content, reserved, undo: undo && { abandoned: undo } }) };
    packedFor.set(content, known);
  }
  return { revision: copy.revision, round, shape: shapeOf(copy, strategy), packed: known.packed };
}

/** The hub's annotations after an amendment. Null takes one away. */
export function amendedAnnotations(
  current: ReplicaState,
  amendment: Amendment,
  nowMs: number,
): Record<string, string | null> {
  const { cluster, revision, waiting, release, generation, version, uid } = current;
  const removal = amendment.removal ?? release?.removal;
  const order: Order = removal
    ? { to: 'Remove', prune: removal.prune }
    : { to: waiting ? 'Wait' : 'Release' };
  const stamp = new Date(
    amendment.removal ? Math.max(nowMs, current.stampMs + 1) : current.stampMs,
  ).toISOString();
  // OCM's replica has no receipt, and one that was edited may have lost it.
  const facts = release ?? { record: '', round: 0, wave: '', cluster: '', shape: '', spec: '' };
  const next = removal ? null : amendment.next;
  const receipt = {
    ...facts,
    ...(next !== undefined && { next: receiptFor(next) }),
    cause: amendment.cause ?? release?.cause,
    spec: current.edited ? '' : facts.spec,
    generation,
    over: version,
    uid,
  };
  return {
    [ANNOTATIONS.waiting]: null,
    ...(next !== undefined && { [NEXT_ANNOTATION]: next?.packed?.text ?? null }),
    ...replicaAnnotations(cluster, { revision, stamp, order, reserved: amendment.reserved }, receipt),
  };
}

function receiptFor(next: Amendment['next']): NextReceipt | undefined {
  if (!next) return undefined;
  const { packed, ...facts } = next;
  return { ...facts, digest: packed?.digest };
}

interface Dressed {
  spec: PolicySpec;
  specDigest: string;
  shape: string;
}

/** A plain policy has one spec for the whole fleet, so it is hashed once for each of its two forms. */
const dressed = new WeakMap<
  PolicySpec,
  { copy: Copy; strategy: unknown; own: unknown; forms: (Dressed | undefined)[] }
>();

function dress(
  plain: PolicySpec,
  copy: Copy,
  { strategy, own }: Record<'strategy' | 'own', RolloutStrategy | undefined>,
  waiting: boolean,
): Dressed {
  let known = dressed.get(plain);
  if (known?.copy !== copy || known.strategy !== strategy || known.own !== own)
    dressed.set(plain, (known = { copy, strategy, own, forms: [] }));
  return (known.forms[Number(waiting)] ??= (() => {
    const spec: PolicySpec = {
      ...plain,
      ...(waiting && { remediationAction: 'inform' }),
      rolloutStrategy: strategy,
    };
    return { ...digested(spec), shape: shapeOf(copy, own) };
  })());
}
