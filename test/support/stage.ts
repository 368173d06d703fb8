import { expect, type TestContext } from 'vitest';
import { ANNOTATIONS, isWaiting, KINDS, LABELS, stampOf, type Policy } from '#api';
import { Informer } from '#kube';
import { Fleet, type FleetOptions } from './fleet.js';
import { eventually } from './polling.js';
import type { World } from './world.js';

/** A new stamp on a replica, or its deletion, as the API server announced it. */
export interface Step {
  policy: string;
  cluster: string;
  action: 'enforce' | 'inform' | 'hold' | 'delete';
  /** The value of `version` in the policy's ConfigMap. */
  version?: string;
  atMs: number;
}

/** A fleet for one of several concurrent tests, with a journal of what happened to its replicas. */
export class Stage<Group extends string> extends Fleet<Group> {
  readonly steps: Step[] = [];

  constructor(
    private readonly world: World,
    options: FleetOptions,
  ) {
    super(world.api, options);
  }

  /** The versions that a cluster was told to enforce, in order. */
  enforced(cluster: string, policy = 'web') {
    return this.stepsOf(cluster, policy).flatMap(({ action, version }) =>
      action === 'enforce' ? [version] : [],
    );
  }

  stepsOf(cluster: string, policy = 'web') {
    return this.steps.filter((step) => step.cluster === cluster && step.policy === policy);
  }

  releasedAtMs(cluster: string, version: string, policy = 'web') {
    const step = this.stepsOf(cluster, policy).find(
      (each) => each.action === 'enforce' && each.version === version,
    );
    if (!step) throw new Error(`${cluster} has not been released for ${version}`);
    return step.atMs;
  }

  /** Waits until the root's `RolledOut` condition has this reason for its current generation. Gives the status. */
  reaches(reason: string, name = 'web', kind: 'Policy' | 'PolicySet' = 'Policy') {
    return eventually(async () => {
      const { metadata, status } = await this.get<Policy>(KINDS[kind], name);
      const condition = status?.conditions?.find(({ type }) => type === 'RolledOut');
      expect(condition).toMatchObject({ reason, observedGeneration: metadata.generation });
      return { ...status, message: condition?.message };
    });
  }

  /** Stores an order for the current rollout, as `kubectl patch` would. */
  async order(orders: (bound: { rolloutUID: string; at: string }) => object, name = 'web') {
    const { metadata, status } = await this.rollout(name);
    const spec = orders({ rolloutUID: status!.rolloutUID, at: new Date().toISOString() });
    await this.world.client.patch(KINDS.PolicyRollout, metadata, { spec });
  }

  relabel(cluster: string, labels: Record<string, string | null>) {
    return this.world.client.patch(KINDS.ManagedCluster, { name: cluster }, { metadata: { labels } });
  }

  /** Its replicas, as one line each, to show that nothing was rewritten. */
  async fingerprints(name = 'web') {
    const replicas = await Promise.all(this.all.map((cluster) => this.replica(name, cluster)));
    return replicas.map(
      (replica) => `${replica?.metadata.uid} ${replica?.metadata.generation} ${replica && stampOf(replica)}`,
    );
  }
}

export function versionOf(replica: Policy) {
  return /"version":"([^"]*)"/.exec(JSON.stringify(replica.spec))?.[1];
}

export async function stage<Group extends string>(
  world: World,
  { onTestFinished }: TestContext,
  sizes: Record<Group, number>,
  options: FleetOptions = {},
) {
  const fleet = new Stage<Group>(world, options);
  const replicas = new Informer<Policy>(world.client, KINDS.Policy, { labelSelector: LABELS.rootPolicy });
  replicas.onChange((next, previous) => {
    const { name, namespace: cluster = '' } = (next ?? previous!).metadata;
    const [namespace, policy = ''] = name.split('.');
    if (namespace !== fleet.namespace || (next && previous && stampOf(next) === stampOf(previous))) return;
    if (!next) return void fleet.steps.push({ policy, cluster, action: 'delete', atMs: Date.now() });
    const released = next.spec.remediationAction?.toLowerCase() === 'inform' ? 'inform' : 'enforce';
    const atMs = Date.parse(next.metadata.annotations![ANNOTATIONS.lastReplicated]!);
    fleet.steps.push({
      policy,
      cluster,
      action: isWaiting(next) ? 'hold' : released,
      version: versionOf(next),
      atMs,
    });
  });
  onTestFinished(() => {
    replicas.stop();
    fleet.agents.stop();
  });
  await replicas.start().synced;
  await fleet.create(sizes);
  if (!options.placement) await fleet.placed();
  return fleet;
}
