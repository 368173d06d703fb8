import { ANNOTATIONS, digest, KINDS, replicaName } from '#api';
import type { Policy, PolicySpec, RolloutStrategy } from '#api';
import type { Write } from '#planner';
import { clusterLabels, type Copy, type CopyContent } from '#replica';
import { RELEASE_ANNOTATION, SEAL_ANNOTATION, sealOf } from './replica-state.js';
import type { ReplicaState, StoredRelease } from './replica-state.js';

export interface ReplicaOrder {
  write: Write;
  namespace: string;
  copy: Copy;
  content: CopyContent;
  strategy: RolloutStrategy | undefined;
  /** What the cluster holds now. Its resourceVersion is the write's precondition. */
  current: ReplicaState | undefined;
  /** The stamp, unless the current one stays or is no earlier. */
  stampMs: number;
}

/** Changes whenever a replica must be rewritten though its revision is the same. */
export function shapeOf(copy: Copy, strategy: RolloutStrategy | undefined): string {
  return digest([copy.metadataDigest, strategy]).slice(0, 8);
}

/** The object to create or update: the copy, held at inform if it must wait, with the hub's annotations. */
export function buildReplica(order: ReplicaOrder): Policy {
  const { write, namespace, copy, content, strategy, current } = order;
  const cluster = write.target.name;
  const kept = write.action === 'Refresh' ? current : undefined;
  const waiting = kept ? kept.waiting : write.action === 'Hold';
  const { spec, specDigest, shape } = dress(content.spec, copy, strategy, waiting);

  const sameSpec = current && !current.edited && current.release?.spec === specDigest;
  const generation = (current?.generation ?? 0) + (sameSpec ? 0 : 1);
  const release: StoredRelease = {
    ...write.release,
    shape,
    spec: specDigest,
    generation,
    over: current?.version,
  };
  const stampMs = kept ? kept.stampMs : Math.max(order.stampMs, (current?.stampMs ?? 0) + 1);
  const annotations: Record<string, string> = {
    ...content.annotations,
    [ANNOTATIONS.revision]: copy.revision,
    [ANNOTATIONS.lastReplicated]: new Date(stampMs).toISOString(),
    ...(waiting && { [ANNOTATIONS.waiting]: 'true' }),
    [RELEASE_ANNOTATION]: JSON.stringify(release),
  };
  annotations[SEAL_ANNOTATION] = sealOf(cluster, annotations);
  return {
    apiVersion: KINDS.Policy.apiVersion,
    kind: KINDS.Policy.kind,
    metadata: {
      name: replicaName(namespace, write.slot.policy),
      namespace: cluster,
      resourceVersion: current && String(current.version),
      labels: { ...content.labels, ...clusterLabels(cluster) },
      annotations,
    },
    spec,
  };
}

interface Dressed {
  spec: PolicySpec;
  specDigest: string;
  shape: string;
}

/** A plain policy has one spec for the whole fleet, so it is hashed once for each of its two forms. */
const dressed = new WeakMap<PolicySpec, { copy: Copy; strategy: unknown; forms: (Dressed | undefined)[] }>();

function dress(
  plain: PolicySpec,
  copy: Copy,
  strategy: RolloutStrategy | undefined,
  waiting: boolean,
): Dressed {
  let known = dressed.get(plain);
  if (known?.copy !== copy || known.strategy !== strategy)
    dressed.set(plain, (known = { copy, strategy, forms: [] }));
  return (known.forms[Number(waiting)] ??= (() => {
    const spec: PolicySpec = {
      ...plain,
      ...(waiting && { remediationAction: 'inform' }),
      rolloutStrategy: strategy,
    };
    return { spec, specDigest: digest(spec).slice(0, 8), shape: shapeOf(copy, strategy) };
  })());
}
