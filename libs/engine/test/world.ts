import { expect, onTestFinished } from 'vitest';
import { isReplica, KINDS, stampOf, TAINTS } from '#api';
import { VirtualClock } from '#scheduling';
import { binding, configMapPolicy, object, placement } from '../../../test/support/builders.js';
import { decidePlacements, MemoryAgentLink, MemoryHub, MemoryStore } from '../src/in-memory.js';

/** Longer than the hub rests between two passes over a small rollout. */
const REST_MS = 50;
const MOST_TIMERS = 30_000;
const READS = '{{hub fromConfigMap "" .ManagedClusterLabels.source .ManagedClusterLabels.reads hub}}';
const OWN = '{{hub .ManagedClusterLabels.own hub}}';

class BatchingClock extends VirtualClock {
  #batch;
  timers = 0;

  /** What `change` makes due at once runs together, so no pass comes between its watch events. */
  together(change) {
    const batch = (this.#batch = []);
    change();
    this.#batch = undefined;
    for (const run of batch) run();
  }

  override after(delayMs, run) {
    // A virtual clock that never rests would starve the test's own time limit.
    if (++this.timers > MOST_TIMERS) return () => undefined;
    if (!this.#batch || delayMs > 0) return super.after(delayMs, run);
    this.#batch.push(run);
    return () => undefined;
  }
}

/**
 * The real engine over one rollout, which is described by the plain fields here. Change them within `change`,
 * which writes the objects that they stand for. Clusters report and renew only when they are told to.
 */
export class World {
  clock = new BatchingClock(Date.parse('2026-03-02T10:00:00Z'));
  store = new MemoryStore(this.clock);
  groups = [];
  clusters = new Map();
  /** By name: `{ version, enforces }`. Several make a set, and must begin together. */
  policies = new Map();
  strategy = undefined;
  /** What hub templates read, by the group whose clusters read it. */
  inputs = {};
  isHalfWritten = false;
  metricIsGood = true;
  contact = { connected: true, lastOutageEndedAtMs: undefined };
  /** By a replica's key: every stamp that it has had. */
  stamps = new Map();
  hub;
  /** The rollout's status after the last wait, with the progress that the hub is about to store. */
  record;
  #orders = 0;

  constructor() {
    this.store.create(
      object(KINDS.ManagedClusterSetBinding, 'ns/global', { spec: { clusterSet: 'global' } }),
    );
    this.store.watch('Policy', (replica) => {
      const key = `${replica.metadata.namespace}/${replica.metadata.name}`;
      if (isReplica(replica)) this.stamps.set(key, (this.stamps.get(key) ?? new Set()).add(stampOf(replica)));
    });
    this.start();
    onTestFinished(() => this.stop());
  }

  get key() {
    return this.policies.size > 1 ? 'ns/policyset-app' : 'ns/policy-web';
  }

  start() {
    this.stop();
    const isRefused = ({ verb, kind, key }) =>
      kind === 'Replica' && verb !== 'get' && this.clusters.get(key.split('/')[0])?.refused;
    this.hub = new MemoryHub(this.store, {
      contact: this.contact,
      fault: (request) => (isRefused(request) ? 'Refused' : undefined),
      prober: { probe: async () => ({ passed: this.metricIsGood, message: 'measured' }) },
    });
  }

  stop() {
    this.hub?.stop();
    expect(this.hub?.errors ?? []).toEqual([]);
    this.hub = undefined;
  }

  /** All in one instant. Then the hub does what it can. */
  async change(change) {
    this.clock.together(() => {
      change();
      this.#writeFleet();
      this.#writePolicies();
    });
    await this.wait(0);
  }

  async wait(durationMs) {
    this.clock.timers = 0;
    await this.clock.advance(durationMs);
    while (this.clock.nextInMs <= REST_MS) await this.clock.advance(this.clock.nextInMs);
    expect(this.clock.timers, 'the hub never comes to rest').toBeLessThan(MOST_TIMERS);
    const views = this.hub?.engine.views;
    views?.invalidate(this.key);
    this.record = ((await views?.planned(this.key))?.basis ?? this.store.get('PolicyRollout', this.key))
      ?.status;
  }

  /** Under a name that is taken, it is a new cluster all the same. */
  join(name, group) {
    this.store.delete('ManagedCluster', name);
    const labels = { environment: group, placed: 'yes', source: 'inputs', reads: group, own: '' };
    this.clusters.set(name, labels);
  }

  replica(policy, cluster) {
    return this.store.get('Policy', `${cluster}/ns.${policy}`);
  }

  /** `says` is Compliant, NonCompliant, Pending or Failed. A stale report names the stamp before the current one. */
  report(cluster, says, { stale = false, only = undefined } = {}) {
    for (const policy of only ? [only] : this.policies.keys()) {
      const stamp = [...(this.stamps.get(`${cluster}/ns.${policy}`) ?? [])].at(stale ? -2 : -1);
      const verdict =
        says === 'Failed' ? { compliant: 'NonCompliant', rolloutStatus: says } : { compliant: says };
      new MemoryAgentLink(this.store, cluster).report(`ns.${policy}`, { stamp, ...verdict });
    }
  }

  heartbeat(cluster) {
    new MemoryAgentLink(this.store, cluster).renew();
  }

  /** `change` gets the orders so far, and what binds a new one to this rollout. */
  order(change) {
    const spec = this.store.get('PolicyRollout', this.key)?.spec ?? {};
    const order = { rolloutUID: this.record?.rolloutUID, at: `order ${++this.#orders}` };
    const stored = this.store.get('PolicyRollout', this.key) ?? object(KINDS.PolicyRollout, this.key);
    this.store.apply({ ...stored, spec: { ...spec, ...change(order, spec) } });
  }

  #writeFleet() {
    const { store, groups } = this;
    for (const [name, { taint, refused, ...labels }] of this.clusters) {
      const spec = { hubAcceptsClient: true, taints: taint && [{ key: taint, effect: 'NoSelect' }] };
      store.apply(object(KINDS.ManagedCluster, name, { metadata: { labels }, spec }));
    }
    const data = Object.fromEntries(groups.map((group) => [group, this.inputs[group] ?? '']));
    store.apply(object(KINDS.ConfigMap, 'ns/inputs', { data }));
    const tolerations = [{ key: TAINTS.unavailable, operator: 'Exists' }];
    store.apply(placement('ns/fleet', groups, { ...choosing({ placed: 'yes' }), tolerations }));
    if (this.#dependents.length > 0)
      store.apply(placement('ns/dependents', [], choosing({ depends: 'yes' })));
    decidePlacements(store);
    if (this.isHalfWritten)
      store.delete('PlacementDecision', `ns/${store.list('PlacementDecision').at(-1).metadata.name}`);
  }

  get #dependents() {
    return [...this.clusters.values()].filter(({ depends }) => depends);
  }

  #writePolicies() {
    const { store, policies } = this;
    const ignoreClusterRolloutStatus = { matchLabels: { ignored: 'yes' } };
    const rolloutStrategy = this.strategy && { ...this.strategy, ignoreClusterRolloutStatus };
    const dependencies = this.#writeDependency();
    const roots = [...policies].map(([name, { version, enforces }]) => {
      const root = configMapPolicy(
        `ns/${name}`,
        { version: [version, READS, OWN].join('+') },
        {
          remediationAction: enforces ? 'enforce' : 'inform',
          dependencies,
          ...(policies.size === 1 && { rolloutStrategy }),
        },
      );
      root.spec['policy-templates'][0].objectDefinition.spec.pruneObjectBehavior = 'DeleteAll';
      return store.apply(root);
    });
    const spec = { policies: [...policies.keys()], rolloutStrategy: rolloutStrategy ?? { type: 'All' } };
    const owner = roots.length > 1 ? store.apply(object(KINDS.PolicySet, 'ns/app', { spec })) : roots[0];
    if (owner) store.apply(binding(owner, 'fleet'));
  }

  /** The policy `db` goes to the clusters that depend on it, and is held there until all are satisfied. */
  #writeDependency() {
    if (this.#dependents.length === 0) return undefined;
    const type = this.#dependents.every(({ satisfied }) => satisfied) ? 'All' : 'ManualPerGroup';
    const db = this.store.apply(configMapPolicy('ns/db', {}, { rolloutStrategy: { type } }));
    this.store.apply(binding(db, 'dependents'));
    return [{ apiVersion: db.apiVersion, kind: db.kind, name: 'db', compliance: 'Compliant' }];
  }
}

function choosing(matchLabels) {
  return { predicates: [{ requiredClusterSelector: { labelSelector: { matchLabels } } }] };
}
