import { Inject, Injectable } from '@nestjs/common';
import { KINDS, type PolicyRollout } from '#api';
import { objectKey } from '#kube';
import { type FleetCluster, placedClusters } from '#planner';
import {
  asOfRollout,
  noPreviewYet,
  gridOf,
  groupPreviews,
  policiesOf,
  previewsIn,
  REST_LIMITS,
  wavesNamed,
  type DiffQuery,
  type Grid,
  type GroupedDiff,
  type Preview,
  type RolloutCluster,
} from '#steering';
import { HubCache } from '../../cache/hub-cache.js';
import { RolloutViews, type ReplicaTransport } from '#engine';
import { found, type ObjectName } from '../http/targets.js';
import { TRANSPORT } from '../../transport/transport.module.js';

/** Up to this many clusters, a list in each one's namespace costs less than one over the whole fleet. */
const FEW_CLUSTERS = 20;

/** What REST shows of one rollout. */
@Injectable()
export class RolloutReader {
  readonly #grids = new WeakMap<readonly RolloutCluster[], Grid>();
  readonly #fleetReads = new Map<string, Promise<Preview[]>>();

  constructor(
    private readonly cache: HubCache,
    private readonly views: RolloutViews,
    @Inject(TRANSPORT) private readonly transport: ReplicaTransport,
  ) {}

  rollout(target: ObjectName): PolicyRollout {
    return found(this.cache.rollouts.get(target), KINDS.PolicyRollout, target);
  }

  /** In wave order. With `wave`, only those of that group or wave. */
  async clusters(target: ObjectName, wave?: string): Promise<readonly RolloutCluster[]> {
    const waves = this.rollout(target).status?.waves ?? [];
    const wanted = wave === undefined ? undefined : new Set(wavesNamed(waves, wave).map(({ name }) => name));
    const all = (await this.views.clusters(target.namespace, target.name)) ?? [];
    return wanted ? all.filter((cluster) => wanted.has(cluster.wave)) : all;
  }

  /** Made once for all who watch, and the same object for as long as no cluster changes. */
  async grid(target: ObjectName): Promise<Grid> {
    const clusters = await this.clusters(target);
    const grid = this.#grids.get(clusters) ?? gridOf(clusters);
    this.#grids.set(clusters, grid);
    return grid;
  }

  async diff(target: ObjectName, { wave, cluster }: DiffQuery): Promise<GroupedDiff> {
    const rollout = this.rollout(target);
    const placed = await this.#fleet(target);
    const waiting = (await this.clusters(target, wave)).flatMap(({ name, rolloutStatus }) => {
      const { reachable = true, slots = [] } = placed.get(name) ?? {};
      // An approval covers an offline cluster too, once it is back.
      const isBehind =
        rolloutStatus === 'Skip' &&
        slots.some(({ revision, replica }) => replica?.waiting || replica?.revision !== revision);
      return (rolloutStatus === 'ToApply' || isBehind) && name === (cluster ?? name)
        ? { name, offline: !reachable }
        : [];
    });
    const mode = rollout.status?.bookkeeping.holding;
    const held = await this.#previews(
      rollout,
      waiting.map(({ name }) => name),
    );
    const previews = held.flatMap((preview) => {
      const slot = placed.get(preview.cluster)?.slots.find(({ policy }) => policy === preview.policy);
      return slot ? asOfRollout(preview, { revision: slot.revision, mode }) : [];
    });
    const unwritten = waiting.flatMap(({ name }) =>
      (placed.get(name)?.slots ?? []).flatMap(({ policy, replica }) =>
        replica ? [] : noPreviewYet(name, policy),
      ),
    );
    const rolloutUID = rollout.status?.rolloutUID ?? '';
    return {
      rolloutUID,
      wave,
      ...groupPreviews(waiting, [...previews, ...unwritten], REST_LIMITS.diffGroups),
    };
  }

  /** By name, each with the revisions that it is to get. */
  async #fleet(target: ObjectName): Promise<Map<string, FleetCluster>> {
    const { progress } = (await this.views.planned(objectKey(target)))?.plan ?? {};
    const clusters = progress ? [...placedClusters(progress), ...progress.skipped] : [];
    return new Map(clusters.map(({ cluster }) => [cluster.name, cluster]));
  }

  /** The hub's cache keeps no reports' details, so these are read live. */
  async #previews(rollout: PolicyRollout, clusters: string[]): Promise<Preview[]> {
    const policies = policiesOf(rollout).map((name) => `${rollout.metadata.namespace}/${name}`);
    const read = (cluster?: string): Promise<Preview[]> =>
      previewsIn(this.transport.readAll({ cluster, policies }));
    if (clusters.length <= FEW_CLUSTERS) return (await Promise.all(clusters.map(read))).flat();

    const key = `${objectKey(rollout.metadata)}/${rollout.status?.rolloutUID}`;
    const shared = this.#fleetReads.get(key) ?? read().finally(() => this.#fleetReads.delete(key));
    this.#fleetReads.set(key, shared);
    return shared;
  }
}
