import { setTimeout as sleep } from 'node:timers/promises';
import {
  isWaiting,
  KINDS,
  replicaName,
  stampOf,
  type Policy,
  type PolicyRollout,
  type PolicySpec,
} from '#api';
import { isNotFound } from '#kube';
import type { Cluster } from '#sandbox';
import { binding, mustHave, object, perGroup, placement, policy } from '../support/builders.js';
import type { Dice } from './dice.js';
import { isReal, WAVES } from './rig.js';
import type { Promises } from './watcher/judge.js';
import { versionOf } from './watcher/progress.js';
import type { Item } from './watcher/api.js';
import type { Rows } from './watcher/rows.js';

export const NAMESPACE = 'policies';
export const DEADLINE_MS = 20_000;
const SOAK_MS = 2000;
const POLL_MS = 500;

const pacing = { minSuccessTime: `${SOAK_MS}ms`, mandatoryDecisionGroups: [{ groupName: 'canary' }] };
const everywhere = Object.values(WAVES);
const simulated = everywhere.map((wave) => wave.filter((cluster) => !isReal(cluster)));

export const POLICIES = {
  web: { on: 'everywhere', spec: perGroup(pacing), waves: everywhere, soakMs: SOAK_MS },
  database: {
    on: 'everywhere',
    spec: { rolloutStrategy: { type: 'Progressive', progressive: { ...pacing, maxConcurrency: 3 } } },
    waves: everywhere,
    soakMs: SOAK_MS,
    maxConcurrency: 3,
  },
  /** No agent's fault holds it up, so it is on the move when a hub is hit. */
  edge: { on: 'simulated', spec: perGroup(pacing), waves: simulated, soakMs: SOAK_MS },
  /** Never edited. It shows whether an agent goes on enforcing. */
  steady: { on: 'everywhere', spec: {}, waves: [everywhere.flat()], soakMs: 0 },
  /** Edited just before an outage that outlasts its deadline. */
  timed: {
    on: 'simulated',
    spec: { rolloutStrategy: { type: 'All', all: { progressDeadline: `${DEADLINE_MS}ms` } } },
    waves: [simulated.flat()],
    soakMs: 0,
  },
} satisfies Record<string, Promises & { on: string; spec: Partial<PolicySpec> }>;

export type PolicyName = keyof typeof POLICIES;
export const EDITED: PolicyName[] = ['web', 'database', 'edge'];
const NAMES = Object.keys(POLICIES) as PolicyName[];

function root(name: PolicyName, version: number) {
  const configMaps = [name, `${name}-v${version}`].map((each) =>
    object(KINDS.ConfigMap, `{{hub .ManagedClusterName hub}}/${each}`, {
      metadata: { labels: { policy: name } },
      data: { version: String(version), state: 'intended' },
    }),
  );
  const template = mustHave(name, configMaps, { pruneObjectBehavior: 'DeleteIfCreated' });
  return policy(`${NAMESPACE}/${name}`, [template], POLICIES[name].spec);
}

/** The user who keeps editing policies. */
export class Workload {
  readonly #versions = new Map<PolicyName, number>();

  constructor(
    private readonly hub: Cluster,
    private readonly rows: Rows,
  ) {}

  async deploy(): Promise<void> {
    const predicates = [{ requiredClusterSelector: { labelSelector: { matchLabels: { real: 'false' } } } }];
    await this.hub.apply([
      object(KINDS.Namespace, NAMESPACE),
      object(KINDS.ManagedClusterSetBinding, `${NAMESPACE}/default`, { spec: { clusterSet: 'default' } }),
      placement(`${NAMESPACE}/everywhere`, Object.keys(WAVES)),
      placement(`${NAMESPACE}/simulated`, Object.keys(WAVES), { predicates }),
      ...NAMES.map((name) => binding(root(name, 0), POLICIES[name].on)),
    ]);
    for (const name of NAMES) await this.edit(name);
  }

  async edit(name: PolicyName): Promise<void> {
    const version = (this.#versions.get(name) ?? 0) + 1;
    this.#versions.set(name, version);
    await this.hub.apply([root(name, version)]);
  }

  /** Edits each policy as soon as its rollout ends, and now and then in the middle of one. */
  async keepEditing(dice: Dice, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      for (const name of EDITED) {
        await this.#resume(name);
        if (dice.between(1, 80) === 1 || (await this.hasEnded(name))) await this.edit(name);
      }
      await sleep(POLL_MS);
    }
  }

  /** The policies whose rollouts have not ended everywhere within the time, each with what it waits for. */
  async unfinishedAfter(patienceMs: number): Promise<string[]> {
    const deadlineMs = Date.now() + patienceMs;
    for (;;) {
      const open: string[] = [];
      for (const name of NAMES) {
        if ((await this.hasEnded(name)) && (await this.isCompliantEverywhere(name))) continue;
        await this.#resume(name);
        open.push(`${name}: ${(await this.#root(name)).status?.conditions?.[0]?.message}`);
      }
      if (open.length === 0 || Date.now() > deadlineMs) return open;
      await sleep(POLL_MS);
    }
  }

  async hasEnded(name: PolicyName): Promise<boolean> {
    const { metadata, status } = await this.#root(name);
    return status?.observedGeneration === metadata.generation && status?.rolloutStatus === 'Succeeded';
  }

  /** The replicas that enforce the policy's latest version. */
  async released(name: PolicyName): Promise<Policy[]> {
    const fieldSelector = `metadata.name=${replicaName(NAMESPACE, name)}`;
    const objects = await this.hub.client.list<Policy>(KINDS.Policy, { fieldSelector });
    const rows = (await this.rows.replicas(replicaName(NAMESPACE, name))) as Policy[];
    return [...objects, ...rows].filter(
      (replica) => !isWaiting(replica) && versionOf(replica as Item) === this.#versions.get(name),
    );
  }

  async isCompliantEverywhere(name: PolicyName): Promise<boolean> {
    const compliant = (await this.released(name)).filter(
      (replica) =>
        replica.status?.lastReplicated === stampOf(replica) && replica.status?.compliant === 'Compliant',
    );
    return compliant.length === POLICIES[name].waves.flat().length;
  }

  /** A rollout whose record a fault has deleted comes back paused, and waits for its user. */
  async #resume(name: PolicyName): Promise<void> {
    const record = { namespace: NAMESPACE, name: `policy-${name}` };
    const stored = await this.hub.client.get<PolicyRollout>(KINDS.PolicyRollout, record);
    if (!stored?.spec?.paused || !stored.status?.bookkeeping?.recovering) return;
    await this.hub.client.patch(KINDS.PolicyRollout, record, { spec: { paused: false } }).catch((error) => {
      if (!isNotFound(error)) throw error;
    });
  }

  async #root(name: PolicyName): Promise<Policy> {
    return (await this.hub.client.get<Policy>(KINDS.Policy, { namespace: NAMESPACE, name }))!;
  }
}
