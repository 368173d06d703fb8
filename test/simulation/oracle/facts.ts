import { groupOfName, policiesOf, rolloutOf, type Setup } from '../setup.js';
import { NAMESPACE, type Version } from '../world/manifests.js';
import { Fact } from './fact.js';
import { Homes } from './homes.js';
import { isReleased, type Replica } from './replica.js';
import type { Scene } from './scene.js';

/** What the user's files say at one time. */
export interface Desired {
  /** The policies that are neither deleted nor disabled. */
  versions: Map<string, Version>;
  /** What each root says, in short, whether or not it is enabled. */
  specs: Map<string, string>;
  inputs: Record<string, string>;
  /** By policy. `lost` is a policy that has had waves, and has no strategy now. */
  strategies: Map<string, 'stated' | 'All' | 'lost'>;
  /** What a Required FleetStrategy states, whatever the policies do. */
  required?: Setup;
  /** The policies whose binding exists, and those whose binding the user took away. */
  bound: Set<string>;
  unbound: Set<string>;
}

/** What the hub's objects say of one cluster at one time. */
export interface Place {
  uid?: string;
  group?: string;
  own?: string;
  /** The Placement would choose it, if it were reachable. */
  selected: boolean;
  /** It is not selected because someone meant that. */
  dismissed: boolean;
  /** An edit of the Placement brought it in. */
  widened: boolean;
  reachable: boolean;
}

/** A freeze with no group is for all. An exception is for every policy on its cluster. */
export interface Restraint {
  action: 'Freeze' | 'Hold' | 'Inform';
  group?: string;
  cluster?: string;
  untilMs?: number;
}

/** One policy on one cluster. */
export class Slot {
  readonly stored: Fact<Replica | undefined>;
  /** What the hub last wrote, whatever happened to it since. */
  readonly written: Fact<Replica | undefined>;
  /** The last version that was released there. */
  inForce?: Version;
  /** How things stood at the last new stamp. */
  stamped = { atMs: -Infinity, rolloutUID: '', group: '' as string | undefined, recalled: false };
  /** Someone has changed the replica or made the cluster again since the hub last wrote it. */
  disturbed = false;
  /** The stamps with which it may have stood when a rollout succeeded, and for those that surely did, which one. */
  readonly finished = new Map<string, string | undefined>();
  /** The marks that may be its last good one, and the one that surely is. */
  good = new Set<string>();
  surelyGood?: string;
  refusedAtMs = Infinity;
  /** Whether the terms of its last removal let the agent prune, and whether they surely ask it to. */
  mayPrune = false;
  owesPruning = false;
  /** Someone has deleted the replica since the last release, and with it the hub's knowledge of what is in force. */
  wasLost = false;
  reports = 0;
  readonly homes = new Homes();
  /** The latest stamp that a gateway has given to the agent. */
  handedOut = '';

  constructor(
    clock: Scene['clock'],
    readonly policy: string,
    readonly cluster: string,
  ) {
    this.stored = new Fact(clock, undefined);
    this.written = new Fact(clock, undefined);
  }
}

export interface Approval {
  group: string;
  by: string;
  rolloutUID: string;
  /** It named the rolloutUID from before a staged removal. */
  carried?: boolean;
  atMs: number;
  /** What its giver may have had in mind. */
  desired: Desired[];
  places: Map<string, Place>;
}

/** One PolicyRollout's name, through all the objects that have had it. */
export class Rollout {
  readonly status: Fact<object | undefined>;
  /** A person has paused it, or has yet to resume it after its record was lost. */
  readonly held: Fact<boolean>;
  readonly approvals: Approval[] = [];
  readonly measurements: { wave: string; passed: boolean; atMs: number }[] = [];
  /** The rolloutUIDs for which each order was given. */
  readonly retried = new Set<string>();
  readonly rolledBack = new Set<string>();
  /** By rolloutUID, the clusters that an order has skipped. */
  readonly skipped = new Map<string, string[]>();
  /** From the order until the rollout's end, or the next one's start. */
  readonly expedited: Fact<boolean>;
  confirmedAtMs = -Infinity;
  /** When a set last lost a member for good. A finalizer makes that later than the deletion. */
  memberGoneAtMs = -Infinity;
  /** What the hub may have seen when the current rollout began, and from when. */
  began = { desired: [] as Desired[], asOfMs: -Infinity };

  constructor(
    clock: Scene['clock'],
    readonly name: string,
    readonly policies: string[],
  ) {
    this.status = new Fact(clock, undefined);
    this.held = new Fact(clock, false);
    this.expedited = new Fact(clock, false);
  }

  mayBeExpedited(facts: Facts): boolean {
    return facts.live(this.expedited).includes(true);
  }
}

const NOWHERE: Place = { selected: false, dismissed: true, widened: false, reachable: false };
const NO_STRATEGY = { type: 'All', soakMs: 0, deadlineMs: Infinity, budget: 0 } as Setup;

/** All that the oracle has seen happen, with the true times. */
export class Facts {
  readonly desired: Fact<Desired>;
  readonly places = new Map<string, Fact<Place>>();
  readonly decisionsAreWhole: Fact<boolean>;
  readonly restraints: Fact<Restraint[]>;
  readonly rollouts = new Map<string, Rollout>();
  /** When a root last got a new UID, and so every copy a new revision. */
  rootMadeAtMs = -Infinity;
  readonly #proofs = new Map<string, number[]>();
  readonly #slots = new Map<string, Slot>();

  constructor(readonly world: Scene) {
    const { clock, setup } = world;
    const none = {
      versions: new Map(),
      specs: new Map(),
      inputs: {},
      strategies: new Map(),
      bound: new Set(),
      unbound: new Set(),
    };
    this.desired = new Fact(clock, none);
    this.decisionsAreWhole = new Fact(clock, true);
    this.restraints = new Fact(clock, []);
    const names = policiesOf(setup).flatMap((policy) => [rolloutOf(setup, policy), `policy-${policy}`]);
    for (const name of new Set(names)) {
      const policies = policiesOf(setup).filter((policy) => rolloutOf(setup, policy) === name);
      this.rollouts.set(name, new Rollout(clock, name, policies));
    }
  }

  get nowMs(): number {
    return this.world.clock.now();
  }

  /** The values of a fact that a hub's caches may show. */
  cached<T>(fact: Fact<T>): T[] {
    return fact.since(this.world.hubs.knownAsOfMs);
  }

  /** Those that a hub may have found, if it asked the API server in this pass. */
  live<T>(fact: Fact<T>): T[] {
    return fact.since(this.nowMs - this.world.hubs.slackMs);
  }

  get clusters(): string[] {
    return [...this.places.keys()];
  }

  place(cluster: string): Fact<Place> {
    if (!this.places.has(cluster)) this.places.set(cluster, new Fact(this.world.clock, NOWHERE));
    return this.places.get(cluster)!;
  }

  slot(policy: string, cluster: string): Slot {
    const key = `${policy} ${cluster}`;
    if (!this.#slots.has(key)) this.#slots.set(key, new Slot(this.world.clock, policy, cluster));
    return this.#slots.get(key)!;
  }

  /** When the hubs are told of each renewal that shows that the cluster was alive. */
  proofsOf(cluster: string): number[] {
    if (!this.#proofs.has(cluster)) this.#proofs.set(cluster, []);
    return this.#proofs.get(cluster)!;
  }

  slotsOn(cluster: string): Slot[] {
    return policiesOf(this.world.setup).map((policy) => this.slot(policy, cluster));
  }

  rolloutOf(policy: string): Rollout {
    return this.rollouts.get(rolloutOf(this.world.setup, policy))!;
  }

  /** The strategy in effect. */
  termsOf(desired: Desired, policy: string): Setup {
    return desired.required ?? (desired.strategies.get(policy) === 'stated' ? this.world.setup : NO_STRATEGY);
  }

  /** The mark that a cluster's copy should have. */
  markFor({ versions, inputs }: Desired, { policy, cluster }: Slot, { own }: Place): string | undefined {
    const name = versions.get(policy)?.name;
    return name && this.world.setup.templated ? `${name}/${inputs[groupOfName(cluster)]}/${own}` : name;
  }

  /** Whether the replica is the release of what the cluster should have now. */
  isCurrent(slot: Slot): boolean {
    const replica = slot.stored.now;
    return (
      isReleased(replica) &&
      replica.mark === this.markFor(this.desired.now, slot, this.place(slot.cluster).now)
    );
  }

  isPlaced({ selected, reachable }: Place): boolean {
    return selected && (reachable || this.world.setup.tolerates);
  }

  isGated(version: Version | undefined): boolean {
    return version !== undefined && (version.enforces || this.world.setup.content === 'ConstraintTemplate');
  }

  /** Call it after each write of the user's. */
  readDesired() {
    const { user, store } = this.world;
    const desired = {
      versions: new Map(),
      specs: new Map(),
      inputs: { ...user.inputs },
      required: user.fleetStrategy,
      strategies: new Map(),
      bound: new Set(),
      unbound: new Set(),
    };
    for (const [policy, { version, state }] of user.roots) {
      const owner = user.ownerOf(policy);
      const choice = user.fleetStrategy ? 'stated' : user.strategies.get(owner);
      desired.specs.set(policy, `${version.name} ${state}`);
      if (state === 'enabled') desired.versions.set(policy, version);
      desired.strategies.set(policy, choice !== 'none' ? choice : this.hasHadWaves(policy) ? 'lost' : 'All');
      if (store.get('PlacementBinding', `${NAMESPACE}/${owner}`)) desired.bound.add(policy);
      if (user.unbound.has(owner)) desired.unbound.add(policy);
    }
    this.desired.now = desired;
  }

  /** Call it after each write of a ManagedCluster, or of the Placement. */
  readPlace(cluster: string, cause: 'cluster' | 'placement') {
    const { store, user, sites } = this.world;
    const { metadata, spec } = store.get('ManagedCluster', cluster) ?? {};
    const { fleet, environment: group, own } = metadata?.labels ?? {};
    const fact = this.place(cluster);
    const before = fact.now;
    const selected = user.fleets.includes(fleet);
    const place = {
      uid: metadata?.uid,
      group,
      own,
      selected,
      dismissed: !user.fleets.includes(sites.get(cluster)?.labels.fleet),
      widened:
        selected && (before.selected ? before.widened && before.group === group : cause === 'placement'),
      reachable: metadata !== undefined && !spec.taints,
    };
    if (Object.keys(place).some((key) => place[key] !== before[key])) fact.now = place;
    if (place.uid === before.uid) return;
    for (const slot of this.slotsOn(cluster)) Object.assign(slot, { disturbed: true, surelyGood: undefined });
  }

  /** A strategy that no hub has recorded cannot be missed. */
  hasHadWaves(policy: string): boolean {
    if (this.desired.now.strategies.get(policy) === 'lost') return true;
    const wasStated = this.cached(this.desired).every(
      ({ strategies }) => strategies.get(policy) === 'stated',
    );
    return wasStated && (this.rolloutOf(policy).status.now?.strategy ?? 'All') !== 'All';
  }
}
