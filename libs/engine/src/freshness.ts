import { sameJson, type Policy, type PolicyRollout, type RolloutEventType } from '#api';
import { clustersInFlight, placedClusters, type ClusterProgress, type Plan } from '#planner';
import { ownersOf, type ReplicaState, type Rollout, type RolloutContent } from '#targeting';
import type { DesiredState, Entry } from './desired-state.js';
import { areCrdsIntact } from './crds.js';
import type { LiveListings } from './live-listings.js';
import { keyOf } from './keys.js';
import type { RolloutMemory } from './memory.js';
import type { Planned } from './planning.js';
import type { Ports } from './ports.js';

const SAMPLE_SIZE = 20;
/** Any object of these kinds may have come to name a policy, so only a list can show that none has. */
const CONTENT_KINDS = ['PolicySet', 'PlacementBinding', 'PolicyOverride'] as const;
/** What people write to say whom a policy reaches. */
const SCOPE_KINDS = [
  'PolicySet',
  'PlacementBinding',
  'Placement',
  'PlacementRule',
  'ManagedClusterSetBinding',
] as const;
const PLACING_KINDS = [...SCOPE_KINDS, 'PlacementDecision'] as const;

/**
 * Each cache lags by its own amount, and a watch can go silent. Before a step that cannot be taken back, these
 * checks compare the caches with what another hub recorded, or with the API server itself.
 */
export class Freshness {
  readonly #confirmed = new WeakSet<RolloutContent>();

  constructor(
    private readonly ports: Ports,
    private readonly desiredState: DesiredState,
    private readonly listings: LiveListings,
  ) {}

  /** Starting or ending a rollout, and writing or removing a replica, must not rest on a cache that is behind. */
  async isSound(
    planned: Planned,
    memory: RolloutMemory,
    acts: boolean,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { plan, basis, content } = planned;
    const starts = plan.record.rolloutUID !== basis.status?.rolloutUID;
    if ((starts || acts) && !(await this.isContentLive(planned, signal))) return false;
    if (!(await this.#areReplicasLive(content.rollout, witnessesOf(plan, basis, memory), signal)))
      return false;
    const movesOn = plan.events.some(({ type }) => type === 'WaveReleased' || type === 'Succeeded');
    const soaked = movesOn && (basis.status?.bookkeeping.soakMs ?? basis.status?.bookkeeping.soaks);
    if (soaked && !(await this.#areSoaksLive(placedClusters(plan.progress), signal))) return false;
    // Once the record names the new CRDs, nothing would hold a removal that came of losing the old ones.
    const crds = basis.status?.bookkeeping.crds;
    if (crds && crds !== plan.record.bookkeeping.crds && !(await this.#isPlacementLive(planned, signal)))
      return false;
    return !acts || this.#mayWrite(planned, signal);
  }

  async #mayWrite(planned: Planned, signal: AbortSignal): Promise<boolean> {
    const { plan, content } = planned;
    const releases = plan.writes.filter(({ action }) => action === 'Release');
    const changes =
      plan.removals.length > 0 || (!plan.restoring && releases.some(({ slot }) => slot.enforces));
    if (changes && !(await this.areRestraintsLive(content.rollout.namespace, signal))) return false;
    if (plan.removals.length > 0 || releases.some(({ slot }) => slot.removes))
      return this.#isPlacementLive(planned, signal);
    const isApproved = releases.length > 0 && !plan.restoring && plan.record.bookkeeping.approvals;
    return !isApproved || this.#isScopeLive(content.rollout, signal);
  }

  /** A freeze or an exception counts from the moment at which it is stored. */
  async areRestraintsLive(namespace: string, signal: AbortSignal): Promise<boolean> {
    const checks = [
      this.listings.confirm('ChangeFreeze', '', Infinity, signal),
      this.listings.confirm('PolicyException', namespace, Infinity, signal),
    ];
    return (await Promise.all(checks)).every(Boolean);
  }

  /** Whether the record was made from newer objects than this hub has seen. */
  isBehind(rollout: Rollout, { metadata, status }: PolicyRollout): boolean {
    // A version beyond the record's own comes from a backup of another etcd, and says nothing about this one.
    const seenVersion = Number(status?.bookkeeping.seenVersion ?? 0);
    if (seenVersion > this.ports.transport.watchedVersion && seenVersion < Number(metadata.resourceVersion))
      return true;
    const generations = new Map(ownersOf(rollout).map(({ uid, generation }) => [uid, generation]));
    return (
      status?.owners.some(({ uid, generation }) => generation > (generations.get(uid) ?? Infinity)) ?? false
    );
  }

  /** A rollout that counts clusters in flight reads those that another hub released and the cache lacks. */
  async catchUpOnReleases(
    { namespace, members }: Rollout,
    { status }: PolicyRollout,
    signal: AbortSignal,
  ): Promise<void> {
    if (!status?.bookkeeping.limited && status?.strategy !== 'Progressive') return;
    for (const cluster of clustersInFlight(status.bookkeeping)) {
      for (const { root } of members) {
        const policy = `${namespace}/${root.metadata.name}`;
        const replica = this.ports.transport.of(policy).get(cluster);
        const shown = replica && !replica.waiting && replica.release?.round === status.bookkeeping.round;
        if (!shown) await this.ports.transport.refresh(policy, cluster, signal);
      }
    }
  }

  /** Whether a sample of these clusters' replicas, and their reports, are as the API server has them. */
  async #areReplicasLive(
    { namespace }: Rollout,
    clusters: readonly ClusterProgress[],
    signal: AbortSignal,
  ): Promise<boolean> {
    const checks = clusters.slice(0, SAMPLE_SIZE).flatMap(({ cluster }) =>
      cluster.slots.map(async ({ policy, replica }) => {
        await this.ports.transport.refresh(`${namespace}/${policy}`, cluster.name, signal);
        const live = this.ports.transport.of(`${namespace}/${policy}`).get(cluster.name);
        return live?.stampMs === replica?.stampMs && live?.outcome === replica?.outcome;
      }),
    );
    return (await Promise.all(checks)).every(Boolean);
  }

  /** A soak ends for the lack of bad news, which a silent watch lacks too. A sample is read, from the latest waves. */
  async #areSoaksLive(clusters: readonly ClusterProgress[], signal: AbortSignal): Promise<boolean> {
    const checks = clusters
      .filter(({ passed, finished }) => passed && !finished)
      .slice(-SAMPLE_SIZE)
      .flatMap(({ cluster }) => cluster.slots.flatMap(({ replica }) => replica ?? []))
      .map((replica) => this.ports.transport.isCurrent(replica as ReplicaState, signal));
    return (await Promise.all(checks)).every(Boolean);
  }

  /** Whether the policies, sets, bindings, overrides and template inputs behind this content are the live ones. */
  async isContentLive({ content, edition }: Entry, signal: AbortSignal): Promise<boolean> {
    if (this.#confirmed.has(content)) return true;
    const { namespace, members } = content.rollout;
    const checks = await Promise.all([
      ...CONTENT_KINDS.map((kind) => this.listings.confirm(kind, namespace, edition, signal)),
      this.listings.confirm('FleetStrategy', '', edition, signal),
      this.#isNamespaceLive(namespace, signal),
      ...members.map(({ root }) => this.#isRootLive(root, signal)),
      ...[...content.members.values()].map(({ source, inputs }) =>
        this.ports.rendering.isCurrent(source, inputs),
      ),
    ]);
    const isLive = checks.every(Boolean);
    if (isLive) this.#confirmed.add(content);
    return isLive;
  }

  /** Whether all that decides where the namespace's policies go is, at this moment, as the API server has it. */
  async #isPlacementLive({ targeting }: Entry, signal: AbortSignal): Promise<boolean> {
    const { namespace } = targeting;
    const checks = PLACING_KINDS.map((kind) => this.listings.confirm(kind, namespace, Infinity, signal));
    const isLive = (await Promise.all([...checks, areCrdsIntact(this.ports.desired, signal)])).every(Boolean);
    return isLive && this.desiredState.targeting(namespace) === targeting;
  }

  /** A decision may reach the cache before the edit that widened it, and would then seem to be approved. */
  async #isScopeLive({ namespace, name, scope }: Rollout, signal: AbortSignal): Promise<boolean> {
    const checks = SCOPE_KINDS.map((kind) => this.listings.confirm(kind, namespace, Infinity, signal));
    const stages = this.listings.confirm('FleetStrategy', '', Infinity, signal);
    const isLive = (await Promise.all([...checks, stages])).every(Boolean);
    return isLive && this.desiredState.targeting(namespace).rollout(name)?.scope === scope;
  }

  async #isNamespaceLive(name: string, signal: AbortSignal): Promise<boolean> {
    const { cached } = this.ports.desired;
    if (!cached.FleetStrategy.list().some(({ spec }) => spec?.namespaceSelector)) return true;
    const live = await this.ports.desired.readLive('Namespace', name, signal);
    return sameJson(live?.labels, cached.Namespace.get(name)?.metadata.labels);
  }

  async #isRootLive(root: Policy, signal: AbortSignal): Promise<boolean> {
    const live = await this.ports.desired.readLive('Policy', keyOf(root), signal);
    return live?.uid === root.metadata.uid && live?.generation === root.metadata.generation;
  }
}

/** The clusters on whose word the plan halts the rollout, or ends one whose last writes another hub may have made. */
function witnessesOf(
  { events, progress }: Plan,
  basis: PolicyRollout,
  memory: RolloutMemory,
): ClusterProgress[] {
  const tells = (type: RolloutEventType): boolean => events.some((event) => event.type === type);
  if (tells('Halted')) return placedClusters(progress).filter(({ overdue }) => overdue);
  return tells('Succeeded') && basis.metadata.resourceVersion !== memory.savedVersion
    ? placedClusters(progress)
    : [];
}
