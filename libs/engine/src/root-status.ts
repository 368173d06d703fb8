import {
  KINDS,
  ROLLED_OUT_CONDITION,
  rolloutOwner,
  sameJson,
  STAGED_REMOVAL_FINALIZER,
  type PolicySet,
  type RolloutOwnerKind,
  type RolloutRecord,
} from '#api';
import type { FleetProgress } from '#planner';
import { SEAL_ANNOTATION } from '#protocol';
import { EMPTY_SET, leastReady, missingMember, readinessOf, withReadiness } from '#targeting';
import { policySetStatus, policyStatus, progressStatus, rowsOf, worstHeadline } from '#targeting';
import type { Headline, Readiness, Row } from '#targeting';
import type { DesiredState } from './desired-state.js';
import { keyOf, rolloutKey, splitKey, STATUS_WORK } from './keys.js';
import { withAgentCondition } from './agent-condition.js';
import type { WriteSlices } from './write-slices.js';
import type { RolloutViews } from './rollout-views.js';
import type { Cached, Ports, Root } from './ports.js';

const LEAST_INTERVAL_MS = 1000;
/** A status with 1,000 rows is a heavy write, so one that only counts progress is made less often. */
const INTERVAL_MS_PER_CLUSTER = 5;
const LONGEST_INTERVAL_MS = 5000;
/** Each status takes a plan of its own, so for the largest rollouts even the longest interval grows. */
const LONGEST_INTERVAL_MS_PER_CLUSTER = 0.3;
/** Rollouts that are written at once take turns at that rate, up to this many. */
const MAX_TURNS = 6;
/** Most renderings end sooner than this, and are not worth a write. */
const SLOW_RENDERING_MS = 2000;

const RENDERING: Headline = {
  rolloutStatus: 'Progressing',
  reason: 'Rendering',
  message: 'Clusters are placed, and the hub is still rendering their copies',
};

const IN_CLUSTER_NAMESPACE: Headline = {
  rolloutStatus: 'Failed',
  reason: 'InClusterNamespace',
  message:
    "This namespace is a managed cluster's, so nothing in it is delivered. Move this to another namespace",
};

const REMOVAL_STRANDED: Headline = {
  rolloutStatus: 'Failed',
  reason: 'RemovalHeld',
  message:
    'The policy is deleted, and no cluster loses it while it has no PolicyRollout. None can be made in a namespace ' +
    `that is being deleted. There, take off the finalizer ${STAGED_REMOVAL_FINALIZER} to remove it everywhere at once`,
};

/** Writes the status of root Policies and PolicySets. It has its own lane, so no gate waits for it. */
export class RootStatus {
  /** When each status last changed, by any hub's hand. */
  readonly #writtenAtMs = new Map<string, number>();
  /** When this hub last worked each one out. */
  readonly #checkedAtMs = new Map<string, number>();
  /** When each rollout that has no clusters yet began to wait for a pass. */
  readonly #expectedAtMs = new Map<string, number>();

  constructor(
    private readonly ports: Ports,
    private readonly desiredState: DesiredState,
    private readonly views: RolloutViews,
    private readonly slices: WriteSlices,
  ) {
    // Every pass over a rollout asks for its status, so the sweep need not.
    ports.queue.register(STATUS_WORK, {
      keys: () => [],
      reconcile: (key, signal) => this.#reconcile(key, signal),
    });
    this.#follow('Policy', ports.desired.cached.Policy);
    this.#follow('PolicySet', ports.desired.cached.PolicySet);
    ports.records.onChange((next, previous) => {
      if (!next || gistOf(next.status) === gistOf(previous?.status)) return;
      for (const key of this.#showing(keyOf(next))) this.#checkedAtMs.delete(key);
    });
  }

  request(key: string): void {
    for (const shown of this.#showing(key)) this.#schedule(shown);
  }

  /** The statuses that show a rollout: its owner's, and those of the members or the sets around it. */
  #showing(key: string): string[] {
    const { namespace, name } = splitKey(key);
    const owner = rolloutOwner(name);
    if (!owner) return [];
    const sets = this.desiredState.objects.policySets(namespace);
    const set =
      owner.kind === 'PolicySet' ? sets.find(({ metadata }) => metadata.name === owner.name) : undefined;
    const policies = owner.kind === 'Policy' ? [owner.name] : (set?.spec.policies ?? []);
    const around = sets.filter(
      (other) => other === set || other.spec.policies.some((policy) => policies.includes(policy)),
    );
    return [
      ...policies.map((policy) => rolloutKey(namespace, 'Policy', policy)),
      ...around.map(({ metadata }) => rolloutKey(namespace, 'PolicySet', metadata.name)),
    ];
  }

  /** A pass waits for its copies, and until it ends the record would go on saying that no cluster is placed. */
  expectPass(key: string): void {
    if (this.#expectedAtMs.has(key) || !this.#root(key) || !this.#hasNoClustersYet(key)) return;
    const nowMs = this.ports.clock.now();
    this.#expectedAtMs.set(key, nowMs);
    this.ports.queue.enqueueAt(STATUS_WORK, key, nowMs + SLOW_RENDERING_MS);
  }

  #hasNoClustersYet(key: string): boolean {
    const reason = this.ports.records.get(key)?.status?.reason;
    return reason === undefined || reason === 'NoClusters' || reason === 'Rendering';
  }

  #awaitsFirstCopies(key: string, root: Root): boolean {
    const { namespace = '' } = root.metadata;
    const targeting = this.desiredState.targeting(namespace);
    const isAwaited = (policy: string): boolean =>
      targeting.root(policy)?.spec.disabled === false &&
      !this.desiredState.isRendered(namespace, policy) &&
      targeting.reach(policy).clusters.size > 0;
    // A set with no strategy never has a record of its own.
    const keys = policiesOf(root).map((policy) => rolloutKey(namespace, 'Policy', policy));
    const own = isSet(root) && !root.spec.rolloutStrategy ? keys : [key];
    return (
      !targeting.isClusterNamespace &&
      own.every((each) => this.#hasNoClustersYet(each)) &&
      policiesOf(root).some(isAwaited)
    );
  }

  /** Only the words change, and the pass replaces them. */
  async #sayRendering(key: string, root: Root, signal: AbortSignal): Promise<{ wakeAtMs: number } | void> {
    const nowMs = this.ports.clock.now();
    const wakeAtMs = (this.#expectedAtMs.get(key) ?? 0) + SLOW_RENDERING_MS;
    if (wakeAtMs > nowMs) return { wakeAtMs };
    const record = this.ports.records.get(key);
    if (record?.status?.reason === 'NoClusters')
      await this.ports.records.saveStatus({ ...record, status: { ...record.status, ...RENDERING } }, signal);
    const status = { ...root.status, ...this.#saying(root, RENDERING) };
    if (!sameJson(status, root.status)) await this.ports.roots.saveStatus({ ...root, status }, signal);
  }

  #schedule(key: string): void {
    const dueAtMs = this.#dueAtMs(key);
    if (dueAtMs > this.ports.clock.now()) this.ports.queue.enqueueAt(STATUS_WORK, key, dueAtMs);
    else this.ports.queue.enqueue(STATUS_WORK, key);
  }

  #dueAtMs(key: string): number {
    const shown = this.#root(key)?.status;
    const record = this.ports.records.get(key)?.status;
    const earliestMs = (this.#writtenAtMs.get(key) ?? 0) + LEAST_INTERVAL_MS;
    if (record && record.reason !== 'GovernedBySet' && record.rolloutStatus !== shown?.rolloutStatus)
      return earliestMs;
    const clusters = Math.max(shown?.summary?.clusters ?? 0, record?.summary?.clusters ?? 0);
    const turns = Math.min(MAX_TURNS, Math.max(1, this.slices.busy));
    const longestMs = Math.max(LONGEST_INTERVAL_MS, Math.floor(clusters * LONGEST_INTERVAL_MS_PER_CLUSTER));
    const restMs = turns * Math.min(longestMs, clusters * INTERVAL_MS_PER_CLUSTER);
    return Math.max(earliestMs, (this.#checkedAtMs.get(key) ?? 0) + restMs);
  }

  #follow<T extends Root>(kind: RolloutOwnerKind, roots: Cached<T>): void {
    roots.onChange((next, previous, source) => {
      const { namespace = '', name } = ((next ?? previous) as T).metadata;
      const key = rolloutKey(namespace, kind, name);
      if (!next) {
        this.#writtenAtMs.delete(key);
        this.#expectedAtMs.delete(key);
        this.#checkedAtMs.delete(key);
      } else if (previous && next.metadata.generation !== previous.metadata.generation) {
        this.#checkedAtMs.delete(key);
      } else if (previous && (source === 'write' || !sameJson(next.status, previous.status))) {
        this.#writtenAtMs.set(key, this.ports.clock.now());
      }
    });
  }

  #root(key: string): Root | undefined {
    const { namespace, name } = splitKey(key);
    const owner = rolloutOwner(name);
    return owner && this.ports.desired.cached[owner.kind].get(`${namespace}/${owner.name}`);
  }

  async #reconcile(key: string, signal: AbortSignal): Promise<{ wakeAtMs: number } | void> {
    const root = this.#root(key);
    // A replica that lost its label looks like a root until the hub has put that back.
    if (!root || root.metadata.annotations?.[SEAL_ANNOTATION]) return;
    const wakeAtMs = this.#dueAtMs(key);
    if (wakeAtMs > this.ports.clock.now()) return { wakeAtMs };
    if (this.#awaitsFirstCopies(key, root)) return this.#sayRendering(key, root, signal);
    this.#expectedAtMs.delete(key);
    const progress = await this.#statusOf(root);
    if (!progress) return;
    const nowMs = this.ports.clock.now();
    this.#checkedAtMs.set(key, nowMs);
    const policies = policiesOf(root).map((name) => `${root.metadata.namespace}/${name}`);
    const { conditions, expiresAtMs } = withAgentCondition(
      progress.conditions,
      policies,
      this.ports.transport,
      nowMs,
    );
    const status = { ...progress, conditions };
    if (!sameJson(status, root.status ?? {}))
      await this.ports.roots.saveStatus({ ...root, status } as Root, signal);
    if (expiresAtMs < Infinity) return { wakeAtMs: expiresAtMs };
  }

  /** Undefined while a record is behind. The pass that brings it up to date asks again. */
  async #statusOf(root: Root): Promise<Root['status']> {
    const { namespace = '', name } = root.metadata;
    const targeting = this.desiredState.targeting(namespace);
    if (targeting.isClusterNamespace) return this.#saying(root, IN_CLUSTER_NAMESPACE);
    if (this.#isStranded(root)) return this.#saying(root, REMOVAL_STRANDED);

    const policies = isSet(root) ? root.spec.policies.filter((policy) => targeting.root(policy)) : [name];
    const shown = new Map<string, { rows: Row[]; headlines: Headline[] }>();
    for (const policy of policies) {
      const own = rolloutKey(namespace, 'Policy', policy);
      const governors = targeting.rollout(splitKey(own).name)?.governedBy ?? [];
      const parts = await Promise.all(
        [own, ...governors.map((set) => `${namespace}/${set}`)].map((key) => this.#part(key)),
      );
      if (!parts.every((part) => part !== undefined)) return undefined;
      shown.set(policy, {
        rows: rowsOf(
          policy,
          parts.map(({ progress }) => progress),
        ),
        headlines: parts.map(({ headline }) => headline),
      });
    }
    const rowsOfMember = (policy: string): Row[] => shown.get(policy)?.rows ?? [];
    const own =
      isSet(root) &&
      root.spec.rolloutStrategy &&
      (await this.#part(rolloutKey(namespace, 'PolicySet', name)));
    if (isSet(root) && root.spec.rolloutStrategy && !own) return undefined;
    const headline = own
      ? own.headline
      : worstHeadline([...shown.values()].flatMap(({ headlines }) => headlines));
    const nowMs = this.ports.clock.now();
    const status = isSet(root)
      ? policySetStatus(targeting, root, rowsOfMember, headline ?? NO_MEMBERS, nowMs)
      : headline && policyStatus(root, targeting.reach(name), rowsOfMember(name), headline, nowMs);
    return (
      status && this.#withReadiness(root, status, this.#readinessOf(root, shown, own ? headline : undefined))
    );
  }

  /** @param own The headline of a set with a strategy, which speaks for the members that exist. */
  #readinessOf(root: Root, shown: ReadonlyMap<string, { headlines: Headline[] }>, own?: Headline): Readiness {
    const all = policiesOf(root).flatMap((policy) => {
      const headlines = shown.get(policy)?.headlines;
      if (!headlines) return missingMember(policy);
      const isHeld = this.ports.transport.of(`${root.metadata.namespace}/${policy}`).size > 0;
      return (own ? [own] : headlines).map((each) => readinessOf(each, isHeld));
    });
    return leastReady(all) ?? EMPTY_SET;
  }

  /** A status with no clusters. */
  #saying(root: Root, headline: Headline): Root['status'] {
    const status = progressStatus(root, [], headline, this.ports.clock.now());
    return this.#withReadiness(root, status, readinessOf(headline));
  }

  #withReadiness(root: Root, status: NonNullable<Root['status']>, readiness: Readiness): Root['status'] {
    // An empty set has no other condition, so only the stored ones know when these last changed.
    const before =
      status.conditions ?? root.status?.conditions?.filter(({ type }) => type !== ROLLED_OUT_CONDITION);
    const conditions = withReadiness(before, root, readiness, this.ports.clock.now());
    return { ...status, observedGeneration: root.metadata.generation, conditions };
  }

  #isStranded({ metadata: { namespace = '', name, deletionTimestamp, finalizers } }: Root): boolean {
    const isKept = deletionTimestamp !== undefined && finalizers?.includes(STAGED_REMOVAL_FINALIZER) === true;
    return isKept && !this.ports.records.get(rolloutKey(namespace, 'Policy', name));
  }

  /** The words come from the stored record, so a root never claims what a restart could take back. */
  async #part(key: string): Promise<{ progress: FleetProgress; headline: Headline } | undefined> {
    const planned = await this.views.planned(key);
    const stored = this.ports.records.get(key)?.status;
    if (!planned || !stored) return undefined;
    const { progress, record } = planned.plan;
    const agree = (['rolloutUID', 'rolloutStatus', 'owners'] as const).every((field) =>
      sameJson(record[field], stored[field]),
    );
    return agree ? { progress, headline: stored } : undefined;
  }
}

const NO_MEMBERS: Headline = {
  rolloutStatus: 'Progressing',
  reason: 'NoClusters',
  message: 'No member of the set exists',
};

/** What every root that shows a rollout must show soon, however large the rollout is. */
function gistOf(record: RolloutRecord | undefined): string {
  const { rolloutUID, rolloutStatus, reason } = record ?? {};
  return [rolloutUID, rolloutStatus, rolloutStatus === 'Failed' && reason].join();
}

function policiesOf(root: Root): string[] {
  return isSet(root) ? root.spec.policies : [root.metadata.name];
}

function isSet(root: Root): root is PolicySet {
  return root.kind === KINDS.PolicySet.kind;
}
