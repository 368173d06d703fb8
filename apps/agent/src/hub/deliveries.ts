import { enforces, sameJson } from '#api';
import { packNext, statesRemovals, type Assignment, type PackedNext } from '#protocol';
import { versionOf, waits } from '../assignments/version.js';
import type { Context } from '../context.js';
import { forgottenAfter } from '../pruning/forgotten.js';
import { WorkQueue } from '../work-queue.js';
import type { HubLink, Offer } from './link.js';
import type { Seat } from './seat.js';

/** Between letting go of an object and pruning it: time for the policy that takes it over to arrive. */
export const HAND_OVER_MS = 3000;
/** How long a starting agent waits for the hub before it enforces its local copies. */
const START_PATIENCE_MS = 3000;
const RECHECK_MS = 5000;

export type DeliveryState =
  | 'InForce'
  /** A hub that states no removals no longer has it. Nothing is enforced, and nothing deleted. */
  | 'Suspended'
  /** Its removal has been heard of. Nothing is done until the hub confirms that, or takes it back. */
  | 'Leaving'
  | 'Removed';

/** A policy on this cluster. */
export interface Delivery {
  name: string;
  /** The last one that was accepted, and never a removal. Absent if only its templates were found. */
  assignment?: Assignment;
  source?: Pick<Offer, 'id' | 'integrity'> & { position?: number };
  /** While the assignment waits: the last one that was released, for a preview to tell what it leaves behind. */
  released?: PackedNext & { revision: string };
  /** From `forgottenAfter`. */
  forgotten?: readonly string[];
  state: DeliveryState;
  /** The hub seems to have changed or dropped it, and nothing is written until that is known. */
  unsettled: boolean;
  /** The removal that the hub has stated and confirmed. Without one, nothing is pruned. */
  removal?: Assignment;
  /** When it was first confirmed to be removed or missing. */
  goneSinceMs?: number;
  /** What was last logged of it. */
  warning?: string;
}

/** Decides which assignment is in force for each policy. An offer suggests; only a confirmation is trusted. */
export class Deliveries {
  readonly queue: WorkQueue;
  readonly #byName = new Map<string, Delivery>();
  #patientUntilMs = Infinity;

  constructor(
    private readonly context: Context,
    private readonly link: HubLink,
    private readonly seat: Pick<Seat, 'state'>,
    private readonly onChange: (name: string) => void,
  ) {
    this.queue = new WorkQueue(context, 'cannot check a replica on the hub', (name) => this.#check(name));
  }

  start(): void {
    this.#patientUntilMs = this.context.clock.monotonic() + START_PATIENCE_MS;
    this.queue.start();
  }

  get(name: string): Delivery | undefined {
    return this.#byName.get(name);
  }

  list(): Delivery[] {
    return [...this.#byName.values()];
  }

  /** What the hub is heard to hold, which may not be in force yet. */
  offered(name: string): Assignment | undefined {
    return this.link.offered(name)?.assignment;
  }

  /** Whether the policy is known to be in this state, and this agent is the one to act on it. */
  is(name: string, state: DeliveryState): boolean {
    const delivery = this.get(name);
    const mayAct = this.seat.state !== 'Yielded' && !this.context.stopping.aborted;
    return mayAct && delivery?.state === state && !delivery.unsettled;
  }

  /** Whether this assignment is still the one to act on. */
  isCurrent(assignment: Assignment): boolean {
    const held = this.get(assignment.policy)?.assignment;
    return this.is(assignment.policy, 'InForce') && !!held && versionOf(held) === versionOf(assignment);
  }

  /** Takes in what was found on the cluster: a local copy, or a template that names its policy. */
  restore(
    found: Pick<Delivery, 'name' | 'assignment' | 'source' | 'released' | 'forgotten'> & {
      state?: DeliveryState;
    },
  ): void {
    const known = this.get(found.name);
    if (known && (known.assignment || !found.assignment)) return;
    this.#byName.set(found.name, { ...found, state: found.state ?? 'InForce', unsettled: true });
    this.queue.add(found.name);
  }

  /** Someone deleted the local copy of a policy that the hub does not show. That ends it, pruning nothing. */
  abandon(name: string): void {
    const delivery = this.get(name);
    if (!delivery || delivery.state === 'Removed' || this.offered(name)) return;
    this.#settle(delivery, { state: 'Removed', removal: undefined });
  }

  /** Call it once nothing of the policy is left on the cluster. One that the hub still shows stays. */
  forget(name: string): void {
    if (!this.offered(name)) this.#byName.delete(name);
  }

  checkAll(): void {
    for (const name of this.#byName.keys()) this.queue.add(name);
  }

  /** Call it as the event arrives, so that an evaluation under way makes no further write. */
  hear(name: string): void {
    const offer = this.link.offered(name);
    const delivery = this.get(name) ?? (offer && { name, state: 'InForce' as const, unsettled: true });
    if (!delivery) return;
    this.#byName.set(name, delivery);
    this.queue.add(name);
    if (offer && (isEdited(delivery, offer) || isActedOn(delivery, offer))) return;
    delivery.unsettled = true;
    if (offer?.assignment.order.to === 'Remove') delivery.state = 'Leaving';
  }

  async #check(name: string): Promise<number | undefined> {
    const delivery = this.get(name);
    if (!delivery || this.seat.state === 'Yielded') return undefined;
    if (!this.link.synced || this.seat.state === 'Unknown') {
      const leftMs = this.#patientUntilMs - this.context.clock.monotonic();
      return leftMs > 0 ? leftMs : this.#settle(delivery);
    }
    const offer = this.link.offered(name);
    if (offer && !needsConfirmation(delivery, offer)) return this.#take(delivery, offer);
    if (!offer && delivery.state === 'Removed') return this.#settle(delivery);
    try {
      const live = await this.link.confirm(name);
      if (offer !== this.link.offered(name)) return undefined;
      const againInMs = live ? this.#take(delivery, live) : this.#miss(delivery);
      // While the offer and the confirmation disagree, no event may tell of the next change.
      return againInMs ?? (Boolean(live) === Boolean(offer) ? undefined : RECHECK_MS);
    } catch (error) {
      // Cut off, the agent goes on as before, but never enforces past a downgrade that it has heard of.
      const latest = this.link.offered(name);
      if (latest && !changesCluster(latest.assignment)) this.#take(delivery, latest);
      else this.#settle(delivery, latest && delivery.state === 'Removed' ? { state: 'Leaving' } : {});
      throw error;
    }
  }

  #take(delivery: Delivery, offer: Offer): number | undefined {
    const { assignment, id, integrity, position } = offer;
    if (isEdited(delivery, offer)) {
      this.#warn(delivery, 'ignoring a replica that was edited by hand, until the hub writes it again');
      return this.#settle(delivery, delivery.state === 'Removed' ? { state: 'Leaving' } : {});
    }
    delivery.warning = undefined;
    const source = { id, integrity, position };
    const hadForgotten = delivery.forgotten !== undefined;
    delivery.forgotten = forgottenAfter(delivery, offer);
    if (delivery.forgotten && !hadForgotten)
      this.#warn(
        delivery,
        'the hub lost this replica; objects that it no longer knows of will not be pruned',
      );
    if (assignment.order.to === 'Remove') {
      Object.assign(delivery, { source, removal: assignment });
      return this.#afterHandOver(delivery, 'Removed');
    }
    // Most often, all that has changed is the report.
    if (
      this.is(delivery.name, 'InForce') &&
      delivery.source?.id === id &&
      sameJson(delivery.assignment, assignment)
    ) {
      delivery.source = source;
      return undefined;
    }
    const staying = { state: 'InForce', removal: undefined, goneSinceMs: undefined } as const;
    return this.#settle(delivery, {
      ...staying,
      assignment,
      source,
      released: releasedBefore(delivery, assignment),
    });
  }

  /** Absence is never an order. At most it suspends, where the hub has no other way to say "removed". */
  #miss(delivery: Delivery): number | undefined {
    const { assignment, removal, state } = delivery;
    if (removal) return this.#afterHandOver(delivery, 'Removed');
    if (!assignment || state === 'Removed') return this.#settle(delivery);
    if (state === 'InForce' && statesRemovals(assignment)) {
      this.#warn(delivery, 'keeping a policy that the hub no longer has, since it stated no removal');
      return this.#settle(delivery);
    }
    this.#warn(delivery, 'no longer enforcing a policy that the hub no longer has; its objects stay');
    return this.#afterHandOver(delivery, 'Suspended');
  }

  /** A policy is gone once that is confirmed twice, far enough apart for it to be put back or taken over. */
  #afterHandOver(delivery: Delivery, state: DeliveryState): number | undefined {
    const nowMs = this.context.clock.monotonic();
    const leftMs = (delivery.goneSinceMs ??= nowMs) + HAND_OVER_MS - nowMs;
    if (leftMs <= 0 || delivery.state === state) return this.#settle(delivery, { state });
    if (state === 'Removed') this.#settle(delivery, { state: 'Leaving' });
    else delivery.unsettled = true;
    return leftMs;
  }

  #settle(delivery: Delivery, change: Partial<Delivery> = {}): undefined {
    Object.assign(delivery, change, { unsettled: false });
    this.onChange(delivery.name);
  }

  #warn(delivery: Delivery, warning: string): void {
    if (delivery.warning !== warning) this.context.log.warn({ policy: delivery.name }, warning);
    delivery.warning = warning;
  }
}

function releasedBefore(
  { assignment: held, released }: Delivery,
  assignment: Assignment,
): Delivery['released'] {
  if (!held || !waits(assignment)) return undefined;
  if (waits(held)) return released;
  const packed = packNext({ content: held.content });
  return packed && { ...packed, revision: held.revision };
}

/** Taking the seal off is an edit too. */
function isEdited({ source }: Delivery, { integrity, id }: Offer): boolean {
  return (
    integrity === 'Edited' || (integrity === 'Unsealed' && source?.integrity === 'Sealed' && source.id === id)
  );
}

function isActedOn({ state, assignment, removal }: Delivery, offer: Offer): boolean {
  const held = state === 'InForce' ? assignment : state === 'Removed' ? removal : undefined;
  return held !== undefined && versionOf(held) === versionOf(offer.assignment);
}

function changesCluster(assignment: Assignment): boolean {
  return assignment.order.to === 'Remove' || (!waits(assignment) && enforces(assignment.content.spec));
}

/** A link that resumes after an outage may replay history, in which an order has since been taken back. */
function needsConfirmation(delivery: Delivery, offer: Offer): boolean {
  if (isEdited(delivery, offer)) return false;
  const { source } = delivery;
  const isOlder = source?.id === offer.id && offer.position < (source.position ?? 0);
  return isOlder || (!isActedOn(delivery, offer) && changesCluster(offer.assignment));
}
