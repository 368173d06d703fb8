import { GROUPS, SOAK_MS, type Setup } from '../setup.js';
import type { Desired, Facts, Rollout, Slot } from './facts.js';
import { EMPTY, isReleased, type Replica } from './replica.js';
import { mayBeExcepted } from './restraints.js';

export interface Wave {
  /** `all` where the strategy has no waves. */
  group: string;
  mandatory: boolean;
  /** Those that belong to it in every state that a hub's caches may show. */
  clusters: string[];
}

/**
 * Where a rollout's clusters stand, for one state of the user's files. Each cache lags by itself, so what speaks
 * for the hub need only have held at some time that it may see, and what speaks against it must have held throughout.
 */
export class Waves {
  readonly terms: Setup;
  readonly all: Wave[];
  /** The policies that are rolled out. If there are none, the waves are those of a staged removal. */
  readonly #policies: string[];

  constructor(
    private readonly facts: Facts,
    readonly rollout: Rollout,
    readonly desired: Desired,
  ) {
    const { type, mandatory } = (this.terms = facts.termsOf(desired, rollout.policies[0]!));
    this.#policies = rollout.policies.filter(
      (policy) => desired.versions.has(policy) && desired.bound.has(policy),
    );
    const groups =
      type === 'All' ? ['all'] : GROUPS.toSorted((a, b) => Number(b === mandatory) - Number(a === mandatory));
    const homes = facts.clusters.map((cluster) => ({ cluster, home: this.#homeOf(cluster) }));
    this.all = groups.map((group) => ({
      group,
      mandatory: group === mandatory,
      clusters: homes.flatMap(({ cluster, home }) =>
        home && (type === 'All' || home === group) ? cluster : [],
      ),
    }));
  }

  get clusters(): string[] {
    return this.all.flatMap(({ clusters }) => clusters);
  }

  isIgnored(cluster: string): boolean {
    const { skipped, status } = this.rollout;
    return (
      cluster === this.terms.ignored ||
      this.facts.live(status).some((each) => skipped.get(each?.rolloutUID)?.includes(cluster))
    );
  }

  slotsOn(cluster: string): Slot[] {
    if (this.#policies.length > 0) return this.#policies.map((policy) => this.facts.slot(policy, cluster));
    return this.rollout.policies
      .map((policy) => this.facts.slot(policy, cluster))
      .filter((slot) => this.#awaitsPruning(slot));
  }

  /** Whether it is the release of what the cluster should have. */
  isWanted(slot: Slot, replica: Replica | undefined): replica is Replica {
    if (!isReleased(replica)) return false;
    if (this.#policies.length === 0) return replica.mark === EMPTY;
    return this.facts
      .cached(this.facts.place(slot.cluster))
      .some((place) => this.facts.markFor(this.desired, slot, place) === replica.mark);
  }

  mayBeFinished(cluster: string): boolean {
    return this.#eachMay(cluster, (replica, slot) => slot.finished.has(replica.stamp));
  }

  mayHavePassed(cluster: string): boolean {
    return (
      this.mayBeFinished(cluster) || this.#eachMay(cluster, (replica, slot) => this.hasSoaked(slot, replica))
    );
  }

  hasSoaked({ cluster }: Slot, { succeedsSinceMs, stamp }: Replica): boolean {
    if (succeedsSinceMs === undefined) return false;
    const places = this.facts.place(cluster).since(-Infinity);
    const isProd = places.every(({ uid, group }) => !uid || group === 'prod');
    const soakMs = this.soakMsSince(Date.parse(stamp), this.terms.carefulProd && isProd ? SOAK_MS : 0);
    const isAfterSoak = (atMs: number) => atMs >= succeedsSinceMs + soakMs && atMs <= this.facts.nowMs;
    return soakMs === 0 || this.facts.proofsOf(cluster).some(isAfterSoak);
  }

  /** What passed under an expedite order stays passed. */
  soakMsSince(fromMs: number, moreMs = 0): number {
    return this.rollout.expedited.since(fromMs).includes(true) ? 0 : this.terms.soakMs + moreMs;
  }

  /** Whether the rollout may have stopped waiting for it. */
  mayHaveFailed(cluster: string): boolean {
    return (
      this.mayBeOverdue(cluster) ||
      (!this.terms.movesOn && this.#oneMay(cluster, ({ says }) => says === 'Failed'))
    );
  }

  mayBeOverdue(cluster: string): boolean {
    const { facts } = this;
    const dueByMs = facts.nowMs - this.terms.deadlineMs;
    if (this.slotsOn(cluster).some(({ refusedAtMs }) => refusedAtMs <= dueByMs)) return true;
    const isAway = facts.cached(facts.place(cluster)).some(({ reachable }) => !reachable);
    return (
      this.#eachMay(cluster, ({ stamp }) => Date.parse(stamp) <= dueByMs) &&
      (isAway ||
        this.#oneMay(cluster, ({ succeedsSinceMs, byHand }) => succeedsSinceMs === undefined || byHand))
    );
  }

  /** By its own word, which counts whatever the deadlines are. */
  hasSurelyFailed(cluster: string): boolean {
    const saysFailed = ({ stored }: Slot) =>
      this.facts.cached(stored).every((replica) => replica?.acts && replica.says === 'Failed');
    return (
      this.#isSurelyReleased(cluster, (slot) => this.facts.cached(slot.stored)) &&
      !this.mayBeFinished(cluster) &&
      this.slotsOn(cluster).some(saysFailed)
    );
  }

  /** By the replicas as they are: a hub must know of the releases that it or another has made. */
  isInFlight(cluster: string): boolean {
    return (
      !this.isIgnored(cluster) &&
      !mayBeExcepted(this.facts, cluster) &&
      this.#isSurelyReleased(cluster, ({ stored }) => [stored.now]) &&
      this.slotsOn(cluster).some(({ stored }) => stored.now?.acts) &&
      !this.mayHavePassed(cluster) &&
      !this.mayHaveFailed(cluster)
    );
  }

  /** Whether a gated change has yet to be released there. */
  surelyLacksChange(cluster: string): boolean {
    return this.slotsOn(cluster).some(
      (slot) =>
        this.facts.isGated(this.desired.versions.get(slot.policy)) &&
        slot.refusedAtMs === Infinity &&
        !this.facts.cached(slot.stored).some((replica) => this.isWanted(slot, replica)),
    );
  }

  /** The group that it has been selected into throughout, offline or not. */
  steadyGroupOf(cluster: string): string | undefined {
    const places = this.facts.cached(this.facts.place(cluster));
    const [{ uid, group }] = places;
    if (mayBeExcepted(this.facts, cluster)) return undefined;
    return places.every((place) => place.selected && place.group === group && place.uid === uid)
      ? group
      : undefined;
  }

  #homeOf(cluster: string): string | undefined {
    const { facts } = this;
    const places = facts.cached(facts.place(cluster));
    const slots = this.slotsOn(cluster);
    if (mayBeExcepted(facts, cluster)) return undefined;
    if (this.#policies.length === 0) {
      const { group } = places[0]!;
      const sinceMs = facts
        .place(cluster)
        .heldSinceMs((place) => place.group === group && place.selected && place.reachable);
      const isSteady = slots.every(({ stamped }) => sinceMs <= stamped.atMs && stamped.group === group);
      return slots.length > 0 && isSteady ? group : undefined;
    }
    const group = this.steadyGroupOf(cluster);
    if (places.every((place) => facts.isPlaced(place))) return group;
    // One that dropped out offline keeps its place if it was released, or if a halt took that back.
    if (
      !slots.every(
        ({ stamped, disturbed }) =>
          stamped.group === group && stamped.atMs > facts.rootMadeAtMs && !disturbed,
      )
    )
      return undefined;
    const isRecalled = slots.some(
      ({ stamped }) => stamped.recalled && stamped.rolloutUID === this.rollout.status.now?.rolloutUID,
    );
    const isReleasedThere = this.#isSurelyReleased(cluster, (slot) => facts.cached(slot.stored));
    return isRecalled || (isReleasedThere && !this.mayBeFinished(cluster)) ? group : undefined;
  }

  /** Its root is withdrawn, and the removal that would prune there is staged. */
  #awaitsPruning(slot: Slot): boolean {
    const isStaged = (replica?: Replica) =>
      replica?.object.spec.rolloutStrategy?.removal === 'Staged' && !replica.removal;
    return (
      this.terms.stagedRemoval &&
      !this.desired.versions.has(slot.policy) &&
      !slot.disturbed &&
      slot.inForce?.prunes === true &&
      slot.inForce.enforces &&
      this.facts.cached(slot.stored).every(isStaged)
    );
  }

  /** A member's staged removal is part of a set's change, just as a new version of that member would be. */
  #lacksRemoval(slot: Slot, states: (slot: Slot) => (Replica | undefined)[]): boolean {
    return (
      this.terms.stagedRemoval &&
      !this.desired.versions.has(slot.policy) &&
      slot.inForce?.prunes === true &&
      states(slot).some((replica) => replica && !replica.removal && replica.mark !== EMPTY)
    );
  }

  #isSurelyReleased(cluster: string, states: (slot: Slot) => (Replica | undefined)[]): boolean {
    const { facts } = this;
    const { own } = facts.place(cluster).now;
    return (
      facts.cached(facts.place(cluster)).every((place) => place.own === own) &&
      !this.rollout.policies.some((policy) => this.#lacksRemoval(facts.slot(policy, cluster), states)) &&
      this.slotsOn(cluster).every(
        (slot) =>
          !slot.disturbed &&
          slot.stamped.atMs >= facts.rootMadeAtMs &&
          states(slot).every((replica) => this.isWanted(slot, replica) && !replica.byHand),
      )
    );
  }

  #eachMay(cluster: string, test: (replica: Replica, slot: Slot) => boolean): boolean {
    return this.slotsOn(cluster).every((slot) => this.#may(slot, test));
  }

  #oneMay(cluster: string, test: (replica: Replica, slot: Slot) => boolean): boolean {
    return this.#eachMay(cluster, () => true) && this.slotsOn(cluster).some((slot) => this.#may(slot, test));
  }

  #may(slot: Slot, test: (replica: Replica, slot: Slot) => boolean): boolean {
    return this.facts
      .cached(slot.stored)
      .some((replica) => this.isWanted(slot, replica) && test(replica, slot));
  }
}
