// Contract 2 and 7: what the real agent may do to its cluster.
import { PARCEL } from '../world/manifests.js';
import type { Site } from '../world/site.js';
import type { Complaint } from './complaint.js';
import type { Facts, Slot } from './facts.js';
import { holdsPruning } from './removals.js';
import { EMPTY, markOf, objectsOf, type Replica } from './replica.js';
import { undoneBy } from './undoing.js';

/** Longer than an agent takes to catch up once it can, with its longest back-off. */
const CATCH_UP_MS = 35_000;

/** An answer that takes longer is no confirmation. */
const PROMPT_MS = 6000;

function names({ acts, object }: Replica, name: string): boolean {
  return acts && objectsOf(object).some(({ metadata }) => metadata.name === name);
}

/** It wrote the object, or may have pruned it. */
function touches(replica: Replica, name: string): boolean {
  return names(replica, name) || (replica.acts && (name === PARCEL || replica.mark === EMPTY));
}

/** Judges each change that an agent makes to a user's object, by what the hub has told it. */
export class ClusterWatch {
  /** The times in which the agent could not follow the hub. */
  readonly #outages: { fromMs: number; untilMs: number }[] = [];
  readonly #causes = new Map<string, { untilMs: number }>();
  /** Each object's name with each mark that it has had. */
  readonly #held = new Set<string>();
  /** By UID: the revisions under which the object may have been made. */
  readonly #makers = new Map<string, string[]>();

  /** Releases that were taken back while the answer that bore them was held up. */
  readonly #stale = new Set<Replica>();

  constructor(
    private readonly facts: Facts,
    readonly site: Site,
  ) {}

  setOutage(cause: string, isOn: boolean) {
    const { nowMs } = this.facts;
    const open = this.#causes.get(cause);
    if (isOn && !open) {
      const outage = { fromMs: nowMs, untilMs: Infinity };
      this.#outages.push(outage);
      this.#causes.set(cause, outage);
    } else if (!isOn && open) {
      open.untilMs = nowMs;
      this.#causes.delete(cause);
    }
  }

  /** The agent has heard of all that the hub wrote before this time. */
  get knownAsOfMs(): number {
    let asOfMs = this.facts.nowMs;
    for (const { fromMs, untilMs } of this.#outages.toReversed())
      if (untilMs + CATCH_UP_MS >= asOfMs) asOfMs = Math.min(asOfMs, fromMs);
    return asOfMs;
  }

  /** An undo may bring back any mark that an object has had. */
  notice(object) {
    const { name, uid } = object.metadata;
    this.#held.add(`${name} ${markOf(object)}`);
    if (!this.#makers.has(uid))
      this.#makers.set(
        uid,
        this.#heard().map(([, { revision }]) => revision),
      );
  }

  /** A gateway's answer has reached the agent. */
  noteAnswer({ written }: Slot, stamp: string, askedAtMs: number) {
    const isLate = this.facts.nowMs - askedAtMs > PROMPT_MS && written.now?.stamp !== stamp;
    // One that could not write may have had the release confirmed before.
    if (!isLate || this.site.forbids || this.site.api.down) return;
    for (const replica of written.since(-Infinity)) if (replica?.stamp === stamp) this.#stale.add(replica);
  }

  judgeWrite(object): Complaint {
    const { name } = object.metadata;
    const mark = markOf(object);
    const isNew = !this.#held.has(`${name} ${mark}`);
    const releases = this.#heard().flatMap(([, replica]) =>
      replica.acts && !(isNew && this.#stale.has(replica)) ? objectsOf(replica.object) : [],
    );
    // Two policies write to one object only where one of them has a secret for it.
    const isAsked = releases.some(
      (wanted) => wanted.metadata.name === name && (markOf(wanted) ?? mark) === mark,
    );
    const isRestored =
      this.#held.has(`${name} ${mark}`) && this.#undone().some((each) => touches(each, name));
    this.notice(object);
    return !isAsked && !isRestored && `wrote ${mark ?? name} to its cluster, which is not released there`;
  }

  judgeDeletion({ metadata: { name, uid } }): Complaint {
    const isUndone = this.#undone().some(
      (each) => names(each, name) && this.#makers.get(uid)?.includes(each.revision),
    );
    if (isUndone) return undefined;
    const orders = [...this.#heard(), ...this.#emptiedAndGone()].filter(([slot, replica]) =>
      this.#letsGo(slot, replica, name),
    );
    if (orders.length === 0) return `deleted ${name} with no order for that`;
    const isTaken = orders.every(([slot, replica]) => this.#isOnItsWay(slot, replica));
    return name === PARCEL && isTaken && `deleted ${name} on its way to the other policy`;
  }

  #heard(): [Slot, Replica][] {
    const asOfMs = this.knownAsOfMs;
    return this.facts
      .slotsOn(this.site.name)
      .flatMap((slot) => slot.written.since(asOfMs).flatMap((replica) => (replica ? [[slot, replica]] : [])));
  }

  /** A replica that merely goes takes back no order, so a staged removal that was released still runs its course. */
  #emptiedAndGone(): [Slot, Replica][] {
    return this.facts.slotsOn(this.site.name).flatMap((slot) => {
      const [now, last] = slot.written.since(-Infinity);
      return !now && last?.mark === EMPTY ? [[slot, last]] : [];
    });
  }

  #undone(): Replica[] {
    return this.#heard().flatMap(([slot, replica]) => undoneBy(slot, replica));
  }

  #letsGo(slot: Slot, replica: Replica, name: string): boolean {
    const hadParcel = slot.written.since(-Infinity).some((each) => each?.version?.hasParcel && !each.waiting);
    if (name === PARCEL ? !hadParcel : name !== slot.policy) return false;
    if (this.facts.world.setup.content === 'ConstraintTemplate') return replica.removal !== undefined;
    if (replica.removal) return slot.mayPrune;
    if (!replica.acts) return false;
    if (replica.mark === EMPTY) return holdsPruning(slot) || replica !== slot.written.now;
    return name === PARCEL && replica.version!.prunes && !replica.version!.hasParcel;
  }

  /** Whether another policy has wanted it there since before the hub told this one to let go. */
  #isOnItsWay({ policy, cluster }: Slot, { knownAsOfMs }: Replica): boolean {
    const { facts } = this;
    const other = policy === 'web' ? 'db' : 'web';
    const wantsSinceMs = facts.desired.heldSinceMs(
      ({ versions, bound }) =>
        bound.has(other) && versions.get(other)?.hasParcel === true && versions.get(other)!.enforces,
    );
    return (
      Math.max(
        wantsSinceMs,
        facts.place(cluster).heldSinceMs(({ selected }) => selected),
      ) <= knownAsOfMs
    );
  }
}
