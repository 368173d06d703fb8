import { Inject, Injectable } from '@nestjs/common';
import type { KubeObject, PolicyRollout, RolloutRecord } from '#api';
import { DesiredState, LastGood, type ReplicaTransport } from '#engine';
import { Discovery, objectKey } from '#kube';
import {
  leftoversIn,
  policiesOf,
  REST_LIMITS,
  SteeringError,
  type Leftovers,
  type RevisionDiff,
  type RollbackEffect,
} from '#steering';
import { diffRevisions, type RevisionShelf } from '#steering/revision-diff';
import { rollbackEffect } from '#steering/rollback-effect';
import { renderPolicy, type Targeting } from '#targeting';
import { Copies } from '../../rendering/copies.js';
import { TRANSPORT } from '../../transport/transport.module.js';
import { Authorization } from '../access/authorization.js';
import type { Caller } from '../access/permission.js';

/** What REST shows of a rollout's way back. The hub reads it all, and shows a caller what they may read. */
@Injectable()
export class RevisionReader {
  constructor(
    private readonly desiredState: DesiredState,
    private readonly lastGood: LastGood,
    private readonly copies: Copies,
    private readonly discovery: Discovery,
    private readonly authorization: Authorization,
    @Inject(TRANSPORT) private readonly transport: ReplicaTransport,
  ) {}

  async diff(
    rollout: PolicyRollout,
    names: { from: string; to: string },
    caller: Caller,
  ): Promise<RevisionDiff> {
    const { record, shelf } = await this.#read(rollout, caller);
    return diffRevisions(record, names, shelf);
  }

  async effect(rollout: PolicyRollout, to: string | undefined, caller: Caller): Promise<RollbackEffect> {
    const { targeting, shelf } = await this.#read(rollout, caller);
    const rendering = { render: this.copies.glance.bind(this.copies) };
    return rollbackEffect(
      rollout,
      { to },
      {
        targeting,
        nowMs: Date.now(),
        shelf,
        isHub: true,
        replicas: (policy) => this.transport.of(policy),
        render: async ({ source, lookups }) => {
          const { copies, inputs } = await renderPolicy(targeting, source, rendering, lookups);
          return { copies, exact: lookups !== undefined || inputs.length === 0 };
        },
      },
    );
  }

  /** The hub's cache knows only which clusters have some, and those are read live. */
  async leftovers(rollout: PolicyRollout, only: string | undefined): Promise<Leftovers> {
    const policies = policiesOf(rollout).map((name) => `${rollout.metadata.namespace}/${name}`);
    const replicas = policies.flatMap((policy) => [...this.transport.of(policy).values()]);
    const having = replicas.filter(({ leftovers, cluster }) => leftovers && cluster === (only ?? cluster));
    const all = [...new Set(having.map(({ cluster }) => cluster))].sort();
    const shown = all.slice(0, REST_LIMITS.leftoverClusters);
    const clusters = await leftoversIn(
      ...shown.map((cluster) => this.transport.readAll({ cluster, policies })),
    );
    return { clusters, omitted: all.length - shown.length };
  }

  async #read(
    rollout: PolicyRollout,
    caller: Caller,
  ): Promise<{ record: RolloutRecord; targeting: Targeting; shelf: RevisionShelf }> {
    const entry = await this.desiredState.entry(objectKey(rollout.metadata));
    if (!entry || !rollout.status)
      throw new SteeringError(
        'stale-rollout',
        'The hub has not started this rollout yet. Try again shortly.',
      );
    const shelf = {
      current: [...entry.content.members.values()].map(({ source, lookups }) => ({
        source,
        lookups: lookups?.(),
      })),
      stored: await this.lastGood.kept(rollout),
      mayRead: async ({ apiVersion, kind, metadata }: KubeObject): Promise<boolean> => {
        const resource = await this.discovery.resolve(apiVersion, kind);
        return resource !== undefined && this.authorization.mayRead(caller, resource, metadata);
      },
    };
    return { record: rollout.status, targeting: entry.targeting, shelf };
  }
}
