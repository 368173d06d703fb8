import { policiesOf, SECRET } from '../setup.js';
import { NAMESPACE } from '../world/manifests.js';
import type { Site } from '../world/site.js';
import { judgeAudit } from './audit.js';
import { ClusterWatch } from './cluster-watch.js';
import type { Complaint } from './complaint.js';
import { Facts, type Rollout, type Slot } from './facts.js';
import { judgeClaim } from './health.js';
import { judgeMove, type Home } from './homes.js';
import { judgeBesideOcm } from './ocm.js';
import { noteOrder } from './orders.js';
import { judgePreview, judgeWaiting, showsNext } from './preview.js';
import { hasEnded, judgeStatus, noteSuccess } from './records.js';
import { judgeWrite } from './releases.js';
import { holdsPruning, judgeRemoval } from './removals.js';
import { carryOver, isRenamed } from './renaming.js';
import { onlyRelabelsAnEdit, readReplica, stampOf, type Replica } from './replica.js';
import { judgeException } from './restraints.js';
import type { Scene } from './scene.js';
import { judgeReport, judgeRollout, judgeRoot } from './truth.js';
import { judgeUndo } from './undoing.js';

/** The hub's longest back-off, and a little. */
const RECOVERY_MS = 35_000;
/** A root's status is written at most once a second. */
const QUIET_MS = 1500;

/**
 * Judges, by the contract, each write to the hub's store and each change to a cluster. It imports nothing of the
 * product, and believes no status that it has not checked.
 */
export class Oracle {
  /** The first broken rule. */
  breach?: string;
  /** How often each kind of thing happened. A product that did nothing would break no rule either. */
  readonly counts: Record<string, number> = {};
  readonly facts: Facts;
  /** Of anything but a Lease. */
  lastWriteAtMs = 0;
  /** Told of each thing that the product does, in words. */
  tell?: (words: string) => void;
  readonly #watches = new Map<string, ClusterWatch>();
  #failedAtMs = -Infinity;

  constructor(private readonly world: Scene) {
    this.facts = new Facts(world);
  }

  demand(holds: unknown, complaint: string) {
    if (holds || this.breach) return;
    this.breach = complaint;
    this.world.story.push(this.world.dated(`BREACH: ${complaint}`));
  }

  count(what: string) {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  }

  /** Whether a hub runs, and has been free to do all that it should. */
  get isCalm(): boolean {
    const { hubs, clock, gateway } = this.world;
    return (
      gateway?.isFollowed !== false &&
      hubs.running.length > 0 &&
      hubs.knownAsOfMs === clock.now() &&
      clock.now() >= this.#failedAtMs + RECOVERY_MS
    );
  }

  watch(site: Site) {
    if (site.kind !== 'current') return;
    const watch = new ClusterWatch(this.facts, site);
    this.#watches.set(site.name, watch);
    site.api.listen((event) => {
      const { kind, metadata } = event?.object ?? {};
      const isUsers =
        kind === 'ConstraintTemplate' || (kind === 'ConfigMap' && metadata.namespace === 'apps');
      if (isUsers && this.world.byHand) watch.notice(event.object);
      if (this.world.byHand || !isUsers) return;
      // Gatekeeper's own write.
      if (event.object.status?.observedGeneration === metadata.generation && event.type !== 'DELETED') return;
      const isGone = event.type === 'DELETED';
      this.count(isGone ? 'prune' : 'write to a cluster');
      this.tell?.(`${site.name} ${event.type} ${metadata.name} ${JSON.stringify(event.object.data ?? '')}`);
      this.#judge(
        `the agent of ${site.name}`,
        isGone ? watch.judgeDeletion(event.object) : watch.judgeWrite(event.object),
      );
    });
  }

  /** The cluster is gone for good. */
  forget(cluster: string) {
    this.#watches.delete(cluster);
    for (const slot of this.facts.slotsOn(cluster)) slot.inForce = undefined;
  }

  isInTouch(cluster: string): boolean {
    return this.#watches.get(cluster)?.knownAsOfMs === this.facts.nowMs;
  }

  /** While an outage is on, and for a while after, an agent may act on what it heard before. */
  setOutage(cluster: string, cause: string, isOn: boolean) {
    this.#watches.get(cluster)?.setOutage(cause, isOn);
  }

  /** Call it before the order is stored. */
  onOrder(name: string, kind: string, subject: string | undefined, by: string) {
    noteOrder(this.facts, name, kind, subject, by);
  }

  onDecisions({ whole }: { whole: boolean }) {
    this.facts.decisionsAreWhole.now = whole;
  }

  onFailedRequest({ verb, kind, key }, failure: string) {
    this.#failedAtMs = this.facts.nowMs;
    this.count(`${failure.toLowerCase()} request`);
    this.tell?.(`${failure}: ${verb} ${kind} ${key}`);
    if (kind !== 'Replica' || failure !== 'Refused') return;
    // The members of a set are refused together.
    for (const slot of this.facts.slotsOn(key.split('/')[0]))
      slot.refusedAtMs = Math.min(slot.refusedAtMs, this.facts.nowMs);
  }

  onMeasurement({ rollout, wave }, passed: boolean) {
    this.tell?.(`the check of ${wave} ${passed ? 'passes' : 'fails'}`);
    // A result is lost with a hub that cannot store it.
    const { hubs } = this.world;
    const isStored =
      this.isCalm && hubs.running.length === 1 && hubs.faults.size === 0 && hubs.latencyMs === 0;
    const { measurements } = this.facts.rollouts.get(rollout)!;
    measurements.push({ wave: passed || isStored ? wave : '', passed, atMs: this.facts.nowMs });
  }

  /** A gateway has stored a sign of life, for which the agent had read its cluster at this time. */
  onProof(cluster: string, givenAtMs: number) {
    this.facts.proofsOf(cluster).push(givenAtMs);
  }

  onHandedOut(cluster: string, { policy, stamp }, askedAtMs: number) {
    const slot = this.facts.slot(policy.split('.')[1], cluster);
    if (stamp > slot.handedOut) slot.handedOut = stamp;
    this.#watches.get(cluster)?.noteAnswer(slot, stamp, askedAtMs);
  }

  /** The cluster's agent changes its transport. */
  onMoving(cluster: string) {
    for (const slot of this.facts.slotsOn(cluster)) this.#noteHome(slot);
  }

  /** A restore of the database has put an earlier assignment, or none, in the place of `was`. Says so in words. */
  onLoss(was, now): string {
    const { namespace, name } = (was ?? now).metadata;
    const slot = this.facts.slot(name.split('.')[1], namespace);
    const subject = `${slot.policy} on ${slot.cluster}`;
    this.count(now ? 'row put back' : 'row dropped');
    this.demand(!now || stampOf(now) >= slot.handedOut, `${subject} went back behind what its agent has had`);
    this.onWrite(now ?? was, !now, 'row');
    // It is the hub's own earlier write, and no agent has had a later one.
    if (now && slot.homes.counts === 'row')
      slot.written.now = Object.assign(slot.stored.now!, { byHand: false });
    return `${subject} ${now ? 'is put back' : 'is dropped'}`;
  }

  onWrite(object, gone: boolean, home: Home = 'object') {
    const { facts, world } = this;
    const { kind, metadata, status } = object;
    if (kind === 'Lease') return gone ? undefined : this.#onRenewal(metadata.namespace);
    this.lastWriteAtMs = facts.nowMs;
    if (world.setup.content === 'secret' && status)
      this.demand(
        !JSON.stringify(status).includes(SECRET),
        `a secret reached the hub, in ${kind} ${metadata.name}`,
      );

    if (kind === 'Policy' && metadata.namespace !== NAMESPACE)
      return this.#onStored(
        facts.slot(metadata.name.split('.')[1], metadata.namespace),
        home,
        gone ? undefined : object,
      );
    // A replica that has lost its label looks like an unbound root until it is mended.
    if (kind === 'PolicyRollout' && metadata.namespace !== NAMESPACE) return;
    if (kind === 'PolicyRollout') return this.#onRecord(facts.rollouts.get(metadata.name)!, object, gone);
    if (kind === 'Policy' && gone && world.setup.policies === 'set')
      facts.rolloutOf(metadata.name).memberGoneAtMs = facts.nowMs;
    if (!world.byHand || kind === 'PlacementDecision') return;
    if (kind === 'ManagedCluster') return facts.readPlace(metadata.name, 'cluster');
    if (kind === 'Placement')
      return facts.clusters.forEach((cluster) => facts.readPlace(cluster, 'placement'));
    if ((kind === 'Policy' || kind === 'PolicySet') && metadata.generation === 1)
      facts.rootMadeAtMs = facts.nowMs;
    facts.readDesired();
  }

  /** Checks what can be judged only at rest, if things are at rest. */
  inspect() {
    const { facts, world } = this;
    if (
      !this.isCalm ||
      facts.nowMs < this.lastWriteAtMs + QUIET_MS ||
      world.hubs.startedAtMs > facts.nowMs - QUIET_MS
    )
      return;
    if (!facts.decisionsAreWhole.now || world.isOn('restoring')) return;
    this.count('inspection');
    for (const rollout of facts.rollouts.values()) this.#judge(rollout.name, judgeRollout(facts, rollout));
    for (const name of facts.rollouts.keys()) this.#judge(name, judgeAudit(world, name));
    for (const policy of policiesOf(world.setup))
      this.#judge(`the status of ${policy}`, judgeRoot(facts, policy));
    for (const slot of facts.clusters.flatMap((cluster) => facts.slotsOn(cluster)))
      this.#judge(`${slot.policy} on ${slot.cluster}`, judgeException(facts, slot));
    for (const [cluster, watch] of this.#watches) {
      if (watch.knownAsOfMs < facts.nowMs || facts.nowMs < world.actedAtMs + 5000) continue;
      for (const slot of facts.slotsOn(cluster)) {
        // A report waits for pruning, which waits for a hand-over.
        if (facts.nowMs < slot.stamped.atMs + 5000) continue;
        if (slot.stored.now?.abandoned?.length) this.count('inspection of an undo');
        this.#judge(
          `${cluster}, of ${slot.policy},`,
          judgeReport(facts, watch.site, slot) ||
            judgePreview(facts, watch.site, slot) ||
            judgeUndo(watch.site, slot),
        );
      }
    }
  }

  #judge(subject: string, complaint: Complaint) {
    if (complaint) this.demand(false, `${subject} ${complaint}`);
  }

  /** Nothing shows that an older agent has looked at its cluster, so its word has to do. */
  #onRenewal(cluster: string) {
    const { sites, hubs, clock } = this.world;
    const site = sites.get(cluster);
    // Beside OCM's agent the Lease is a klusterlet's.
    if (!site || site.kind === 'ocm' || (site.kind === 'current' && site.api.down)) return;
    // A hub trusts no cluster's clock, so it dates a renewal by when it sees it.
    this.facts.proofsOf(cluster).push(clock.now() + (hubs.lagsMs.get('Lease') ?? 0));
  }

  #onStored(slot: Slot, home: Home, object) {
    const change = slot.homes.take(home, object);
    const { replica } = slot.homes;
    if (change === 'write' || (change === 'move' && this.world.byHand)) this.#onReplica(slot, replica);
    else if (change === 'move') {
      this.count('move');
      this.tell?.(`${slot.policy} on ${slot.cluster} moves to its ${slot.homes.counts}`);
      this.#judge(`${slot.policy} on ${slot.cluster}`, judgeMove(slot.stored.now!, replica));
      slot.stored.now = {
        ...this.#read(slot, { ...replica, spec: slot.stored.now!.object.spec }),
        object: replica,
      };
    }
    this.#noteHome(slot);
  }

  /** An agent hears nothing of a replica that is in the other store. */
  #noteHome({ cluster, policy, homes }: Slot) {
    const isAway = homes.replica && (homes.counts === 'row') !== this.world.sites.get(cluster)?.usesGateway;
    this.setOutage(cluster, `${policy} is elsewhere`, Boolean(isAway));
  }

  #read(slot: Slot, object): Replica {
    const { user, byHand, hubs } = this.world;
    const context = {
      versions: user.versions,
      nowMs: this.facts.nowMs,
      byHand,
      knownAsOfMs: hubs.knownAsOfMs,
    };
    return readReplica(object, slot.stored.now, context);
  }

  #onReplica(slot: Slot, object) {
    const { facts, world } = this;
    const before = slot.stored.now;
    const replica = object && this.#read(slot, object);
    const subject = `${slot.policy} on ${slot.cluster}`;
    if (object && object.spec === before?.object.spec) {
      slot.reports++;
      if (world.sites.get(slot.cluster)?.kind === 'ocm') facts.proofsOf(slot.cluster).push(facts.nowMs);
      if (object.status) this.#judge(subject, judgeClaim(replica));
      else this.count('report dropped');
      if (object.status?.health === 'Degraded') this.count('report of Degraded');
      if (replica.says !== before.says || object.status?.removed)
        this.tell?.(`${subject} reports ${object.status?.removed ? 'removed' : replica.says}`);
    } else if (world.byHand) {
      Object.assign(slot, { disturbed: true, surelyGood: undefined });
      slot.owesPruning = false;
      slot.wasLost ||= !replica;
      this.setOutage(slot.cluster, slot.policy, true);
    } else if (onlyRelabelsAnEdit(replica, before, slot.written.now)) {
      replica.byHand = true;
    } else {
      this.#judge(
        subject,
        !replica || replica.removal ? this.#onRemoval(slot, replica) : this.#onAssignment(slot, replica),
      );
      this.setOutage(slot.cluster, slot.policy, false);
    }
    slot.stored.now = replica;
  }

  #onAssignment(slot: Slot, replica: Replica): Complaint {
    const { facts } = this;
    const [kind, complaint] = judgeWrite(facts, slot, replica);
    this.#judge(`${slot.policy} on ${slot.cluster}`, judgeWaiting(facts, slot, replica, kind));
    this.#judge(`${slot.policy} on ${slot.cluster}`, judgeBesideOcm(facts, slot, replica, kind));
    if (this.world.sites.get(slot.cluster)?.kind === 'ocm') this.count(`${kind} beside OCM`);
    this.count(showsNext(replica) ? 'preview' : kind);
    this.tell?.(`${slot.policy} on ${slot.cluster}: ${kind} of ${replica.mark}`);
    if (replica.stamp !== slot.written.now?.stamp) {
      const groups = new Set(facts.cached(facts.place(slot.cluster)).map(({ group }) => group));
      const { rolloutUID } = facts.rolloutOf(slot.policy).status.now ?? {};
      const group = kind === 'recall' ? slot.stamped.group : groups.size === 1 ? [...groups][0] : undefined;
      slot.stamped = { atMs: facts.nowMs, rolloutUID, group, recalled: kind === 'recall' };
      slot.disturbed = facts
        .cached(facts.place(slot.cluster))
        .some(({ uid }) => uid !== facts.place(slot.cluster).now.uid);
    }
    if (!replica.waiting) Object.assign(slot, { inForce: replica.version ?? slot.inForce, wasLost: false });
    slot.written.now = replica;
    return complaint;
  }

  #onRemoval(slot: Slot, stated: Replica | undefined): Complaint {
    this.tell?.(
      `${slot.policy} on ${slot.cluster}: ${stated ? `removal ${JSON.stringify(stated.removal)}` : 'replica deleted'}`,
    );
    if (slot.stored.now?.removal) {
      if (stated) slot.written.now = stated;
      return undefined;
    }
    this.count(stated ? 'stated removal' : 'removal by deletion');
    const prunes = holdsPruning(slot);
    // An earlier removal may have been taken back before the agent had pruned, with no release since.
    slot.mayPrune = prunes || (slot.mayPrune && !slot.inForce);
    const hasAlwaysPruned = this.world.user.roots
      .get(slot.policy)!
      .past.every(({ enforces, prunes }) => enforces && prunes);
    slot.owesPruning = stated !== undefined && prunes && hasAlwaysPruned && !slot.disturbed && !slot.wasLost;
    const complaint = judgeRemoval(this.facts, slot, {
      mayPrune: prunes && (stated?.removal!.prune ?? true),
    });
    Object.assign(slot, { inForce: undefined, surelyGood: undefined, good: new Set() });
    slot.written.now = stated;
    return complaint;
  }

  #onRecord(rollout: Rollout, { metadata, status }, gone: boolean) {
    const { facts, world } = this;
    let before = rollout.status.now;
    if (gone) return this.#onRecordLost(rollout, before);
    if (world.byHand || !status || status === before) return;
    if (isRenamed(status, before)) {
      carryOver(facts, rollout, before.rolloutUID, status.rolloutUID);
      before = { ...before, rolloutUID: status.rolloutUID };
    }
    if (status.message !== before?.message)
      this.tell?.(`${metadata.name} ${status.rolloutUID.slice(0, 4)} ${status.reason}: ${status.message}`);
    if (rollout.policies.length > 0) this.#judge(metadata.name, judgeStatus(facts, rollout, status, before));
    if (status.rolloutUID !== before?.rolloutUID) {
      this.count('rollout');
      rollout.began = { desired: facts.cached(facts.desired), asOfMs: world.hubs.knownAsOfMs };
    }
    if (hasEnded(status, before)) noteSuccess(facts, rollout, status.rolloutUID);
    if (status.finishedAt || status.rolloutUID !== before?.rolloutUID) rollout.expedited.now = false;
    if (status.reason !== before?.reason) this.count(`reason ${status.reason}`);
    rollout.status.now = status;
  }

  /** A hold outlives its record, if a hub had the time to take it in. It goes with its policy. */
  #onRecordLost(rollout: Rollout, status) {
    const { facts, world } = this;
    const isWithdrawn =
      rollout.name.startsWith('policy-') && world.user.roots.get(rollout.name.slice(7))?.state === 'deleted';
    const isUnfinished =
      status && !status.finishedAt && status.strategy !== 'All' && status.summary.clusters > 0;
    const holds = rollout.held.now || status?.halt || isUnfinished;
    const isKnown = world.calmBeforeAct && status !== undefined;
    rollout.held.now = Boolean(!isWithdrawn && holds && isKnown);
    rollout.status.now = undefined;
    for (const policy of rollout.policies)
      for (const slot of facts.clusters.map((cluster) => facts.slot(policy, cluster))) {
        slot.surelyGood = undefined;
        // The next record takes the same change over, under another rolloutUID.
        for (const stamp of slot.finished.keys()) slot.finished.set(stamp, undefined);
      }
  }
}
