import { onTestFinished, expect } from 'vitest';
import { KINDS, TAINTS } from '#api';
import { CAPABILITIES, readAssignment } from '#protocol';
import { VirtualClock } from '#scheduling';
import { binding, configMapPolicy, object, perGroup, placement } from '../../../test/support/builders.js';
import { decidePlacements, MemoryAgentLink, MemoryHub, MemoryStore } from '../src/in-memory.js';

export const AGENT = { version: '0.2.0', capabilities: Object.keys(CAPABILITIES) };

export function web(version, spec = perGroup(), name = 'web') {
  const root = configMapPolicy(`team/${name}`, { version }, spec);
  root.spec['policy-templates'][0].objectDefinition.spec.pruneObjectBehavior = 'DeleteAll';
  return root;
}

export function cluster(name, environment = name) {
  const conditions = [{ type: 'ManagedClusterConditionAvailable', status: 'True' }];
  const metadata = { labels: { environment } };
  return object(KINDS.ManagedCluster, name, {
    metadata,
    spec: { hubAcceptsClient: true },
    status: { conditions },
  });
}

/** The real engine in memory, over the clusters `canary` and `prod`, whose agents speak only when told to. */
export class Stage {
  clock = new VirtualClock(Date.parse('2026-03-02T10:00:00Z'));
  store = new MemoryStore(this.clock);
  steps = [];
  requests = [];
  warnings = [];
  /** Set these at any time. */
  fault = () => undefined;
  lagMs = () => 0;
  latencyMs = () => 0;
  probe = () => ({ passed: true, message: 'assumed' });
  auditRetention = undefined;
  hub;

  constructor() {
    this.put(
      cluster('canary'),
      cluster('prod'),
      object(KINDS.ManagedClusterSetBinding, 'team/global', { spec: { clusterSet: 'global' } }),
      placement('team/fleet', ['canary', 'prod']),
      binding(web(''), 'fleet'),
    );
    this.start();
    onTestFinished(() => this.stop());
  }

  start() {
    this.hub = new MemoryHub(this.store, {
      fault: (request) => (this.requests.push(request), this.fault(request)),
      auditRetention: this.auditRetention,
      lagMs: (kind) => this.lagMs(kind),
      latencyMs: (request) => this.latencyMs(request),
      prober: { probe: () => Promise.resolve(this.probe()) },
      onStep: ({ event }) => this.steps.push(event.type),
      log: { warn: (_, message) => this.warnings.push(message) },
    });
  }

  stop() {
    this.hub.stop();
    expect(this.hub.errors).toEqual([]);
  }

  /** Runs `meanwhile` with no hub. */
  async restart(meanwhile = () => undefined) {
    this.stop();
    await meanwhile();
    this.start();
    await this.wait();
  }

  wait(seconds = 2) {
    return this.clock.advance(seconds * 1000);
  }

  put(...objects) {
    for (const each of objects) this.store.apply(each);
    decidePlacements(this.store);
  }

  async apply(...objects) {
    this.put(...objects);
    await this.wait();
  }

  async order(spec, name = 'web') {
    const stored = this.store.get('PolicyRollout', `team/policy-${name}`);
    this.store.update({ ...stored, spec: { ...stored.spec, ...spec } });
    await this.wait();
  }

  approve(group) {
    const at = new Date(this.clock.now()).toISOString();
    return this.order({ approvals: [{ group, at, rolloutUID: this.record().rolloutUID }] });
  }

  setReachable(name, reachable) {
    const taints = reachable ? [] : [{ key: TAINTS.unreachable, effect: 'NoSelect' }];
    const stored = this.store.get('ManagedCluster', name);
    this.store.update({ ...stored, spec: { ...stored.spec, taints } });
    return this.apply();
  }

  record(name = 'web') {
    return this.store.get('PolicyRollout', `team/policy-${name}`)?.status;
  }

  root(name = 'web') {
    return this.store.get('Policy', `team/${name}`);
  }

  replica(cluster, name = 'web') {
    return this.store.get('Policy', `${cluster}/team.${name}`);
  }

  assignment(cluster, name = 'web') {
    const replica = this.replica(cluster, name);
    return replica && readAssignment(replica).assignment;
  }

  /** Such as `Release v1`, for the canary and for prod. */
  get holds() {
    return ['canary', 'prod'].map((cluster) => {
      const { order, content } = this.assignment(cluster) ?? {};
      return order
        ? `${order.to} ${/"version":"(.*?)"/.exec(JSON.stringify(content.spec))?.[1] ?? 'nothing'}`
        : 'nothing';
    });
  }

  link(cluster) {
    return new MemoryAgentLink(this.store, cluster);
  }

  /** Compliant and Healthy, from a current agent, unless `report` says otherwise. */
  async report(cluster, report = {}, name = 'web') {
    const { stamp } = this.assignment(cluster, name);
    const health = report.compliant ? undefined : { state: 'Healthy' };
    this.link(cluster).report(`team.${name}`, {
      stamp,
      compliant: 'Compliant',
      health,
      agent: AGENT,
      ...report,
    });
    await this.wait();
  }

  async rollOut(root, report = {}) {
    await this.apply(root);
    for (const cluster of ['canary', 'prod']) await this.report(cluster, report, root.metadata.name);
    expect(this.record(root.metadata.name).rolloutStatus).toBe('Succeeded');
  }
}
