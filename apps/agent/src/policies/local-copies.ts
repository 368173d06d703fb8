import { ANNOTATIONS, KINDS, LABELS, sameJson, type OwnerReference, type Policy } from '#api';
import { reportStatus, type Assignment, type Report } from '#protocol';
import { waits } from '../assignments/version.js';
import type { Cache } from '../cluster/port.js';
import type { Context } from '../context.js';
import type { Delivery } from '../hub/deliveries.js';
import type { HubLink } from '../hub/link.js';
import { offerOf } from '../hub/replica-offer.js';

/** Tells a copy from the replica itself, which a cluster that is its own hub holds under the same name. */
const COPY_ANNOTATION = 'tranche.dev/local-copy';
/** Holds a `DeliveryRecord`, as JSON. */
const DELIVERY_ANNOTATION = 'tranche.dev/delivery';
/** Well within what an API server takes. */
const MAX_ANNOTATION_CHARACTERS = 160_000;

type DeliveryRecord = Pick<Delivery, 'state' | 'source' | 'released' | 'forgotten'> &
  Pick<Assignment, 'cause' | 'reserved' | 'undo'>;

/** What an earlier run left of a policy. */
export type FoundDelivery = Pick<
  Delivery,
  'name' | 'assignment' | 'source' | 'state' | 'released' | 'forgotten'
> & {
  report?: Report;
};

export function isCopy({ metadata }: Policy): boolean {
  return metadata.annotations?.[COPY_ANNOTATION] === 'true';
}

/** Reads a copy, which OCM's agent or 0.1.0 may have made, or on a hub the replica itself. */
export function readCopy(copy: Policy): FoundDelivery | undefined {
  const offer = offerOf(copy);
  if (!offer) return undefined;
  const { assignment, integrity, id, report } = offer;
  const found = { name: assignment.policy, report };
  if (assignment.order.to === 'Remove') return { ...found, state: 'Leaving' };
  if (!isCopy(copy)) {
    const isSound = integrity !== 'Edited';
    return { ...found, state: 'InForce', ...(isSound && { assignment, source: { id, integrity } }) };
  }
  const { state = 'InForce', source, released, forgotten, ...stated } = recordOn(copy);
  return { ...found, state, source, released, forgotten, assignment: { ...assignment, ...stated } };
}

function recordOn({ metadata }: Policy): Partial<DeliveryRecord> {
  try {
    return { ...(JSON.parse(metadata.annotations?.[DELIVERY_ANNOTATION] ?? '{}') as DeliveryRecord) };
  } catch {
    return { state: 'Leaving' };
  }
}

/**
 * Each assignment as a Policy on the agent's own cluster, which is what it enforces after a restart with the
 * hub out of reach. Where that cluster is the hub, the replica is its own copy and nothing is written.
 */
export class LocalCopies {
  #cache?: Cache<Policy>;
  #separate?: boolean;

  constructor(
    private readonly context: Context,
    private readonly link: HubLink,
  ) {}

  /** Resolves to what earlier runs left. `onChange` hears of what others do to a copy from then on. */
  async start(onChange: (name: string, exists: boolean) => void): Promise<FoundDelivery[]> {
    const { cluster, clusterName: namespace } = this.context;
    const cache = (this.#cache = cluster.follow<Policy>(KINDS.Policy, { namespace }));
    await cache.synced;
    cache.onChange((next, previous, source) => {
      if (previous && isCopy(previous) && source !== 'write') onChange(previous.metadata.name, Boolean(next));
    });
    return cache.list().flatMap((copy) => readCopy(copy) ?? []);
  }

  /** Resolves to the reference by which templates name the copy as their owner. */
  async save(assignment: Assignment, delivery: Delivery): Promise<OwnerReference | undefined> {
    const { writer, clusterName } = this.context;
    const wanted = copyOf(clusterName, assignment, delivery);
    const { apiVersion, kind, metadata } = wanted;
    if (!(await this.#isSeparate(delivery))) return undefined;

    let copy = this.#get(metadata.name);
    if (!copy) {
      copy = await writer.create(KINDS.Policy, wanted);
    } else if (!sameJson(contentOf(copy), contentOf(wanted))) {
      const { resourceVersion } = copy.metadata;
      copy = await writer.update<Policy>(KINDS.Policy, {
        ...wanted,
        metadata: { ...metadata, resourceVersion },
      });
    }
    this.#cache?.absorb(copy);
    return { apiVersion, kind, name: metadata.name, uid: copy.metadata.uid ?? '', controller: true };
  }

  /** Records that a policy is no longer in force, so that a restart while cut off does not enforce it again. */
  async saveState(delivery: Delivery): Promise<void> {
    const copy = this.#get(delivery.name);
    if (copy && isCopy(copy) && delivery.assignment) await this.save(delivery.assignment, delivery);
  }

  async saveReport(name: string, report: Report): Promise<void> {
    const copy = this.#get(name);
    const status = reportStatus(report);
    if (!copy || !isCopy(copy) || sameJson(copy.status, status)) return;
    this.#cache?.absorb(await this.context.writer.setStatus(KINDS.Policy, copy, status));
  }

  async remove(name: string): Promise<void> {
    const copy = this.#get(name);
    if (!copy || !isCopy(copy)) return;
    await this.context.writer.delete(KINDS.Policy, copy);
    this.#cache?.forget(copy.metadata);
  }

  #get(name: string): Policy | undefined {
    return this.#cache?.get({ namespace: this.context.clusterName, name });
  }

  /**
   * Two servers are told apart by a replica that the hub had before and after our cluster lacked it.
   * Guessing wrong would bring a deleted replica back to life, so in doubt no copy is written.
   */
  async #isSeparate({ name, source }: Delivery): Promise<boolean> {
    const { cluster, clusterName: namespace } = this.context;
    const cached = this.#get(name);
    if (this.#separate !== undefined) return this.#separate;
    if (cached && isCopy(cached)) return (this.#separate = true);
    if (cached?.metadata.uid === source?.id) return false;
    const here = await cluster.get(KINDS.Policy, { namespace, name }, { metadataOnly: true });
    const there = await this.link.confirm(name);
    if (there?.id !== source?.id) return false;
    return (this.#separate = here?.metadata.uid !== source?.id);
  }
}

function copyOf(
  namespace: string,
  assignment: Assignment,
  { state, source, released, forgotten }: Delivery,
): Policy {
  const { policy: name, revision, stamp, cause, reserved, undo, content } = assignment;
  const record: DeliveryRecord = {
    // After a restart, a removal has to be confirmed again.
    state: state === 'Removed' ? 'Leaving' : state,
    source: source && { id: source.id, integrity: source.integrity },
    released:
      JSON.stringify([content.annotations, released]).length < MAX_ANNOTATION_CHARACTERS
        ? released
        : undefined,
    forgotten,
    cause,
    reserved,
    undo,
  };
  const annotations = {
    ...content.annotations,
    ...(revision && { [ANNOTATIONS.revision]: revision }),
    ...(stamp && { [ANNOTATIONS.lastReplicated]: stamp }),
    ...(waits(assignment) && { [ANNOTATIONS.waiting]: 'true' }),
    [COPY_ANNOTATION]: 'true',
    [DELIVERY_ANNOTATION]: JSON.stringify(record),
  };
  const labels = { ...content.labels, [LABELS.rootPolicy]: name };
  const { apiVersion, kind } = KINDS.Policy;
  return { apiVersion, kind, metadata: { name, namespace, labels, annotations }, spec: content.spec };
}

function contentOf({ metadata, spec }: Policy): unknown {
  return [metadata.labels, metadata.annotations, spec];
}
