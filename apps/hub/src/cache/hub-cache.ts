import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import {
  KINDS,
  LABELS,
  withBoundedNesting,
  type ChangeFreeze,
  type FleetStrategy,
  type KubeObject,
  type ManagedCluster,
  type ManagedClusterSet,
  type ManagedClusterSetBinding,
  type Placement,
  type PlacementBinding,
  type PlacementDecision,
  type PlacementRule,
  type Policy,
  type PolicyException,
  type PolicyOverride,
  type PolicyRollout,
  type PolicySet,
  type Resource,
} from '#api';
import { Informer, KubeClient, KubeError, objectKey, type InformerOptions } from '#kube';
import type { Logger } from '#telemetry';
import { LOGGER, throttledWarning } from '../logging.js';
import { HubContact, type Watch } from './hub-contact.js';

/** An index of every shared cache of a namespaced kind. */
export const BY_NAMESPACE = 'namespace';
/** An index of `placementDecisions`, by the key of their Placement: `namespace/name`. */
export const BY_PLACEMENT = 'placement';

const WATCH_SECONDS = 10;
const MAX_BACKOFF_MS = 3000;

/** A cache that starts and stops with the hub. */
export interface Source extends Watch {
  synced: Promise<void>;
  start(): void;
  stop(): void;
  reconnect(): void;
}

/** The hub's view of its API server. No work starts until every cache here is full. */
@Injectable()
export class HubCache implements OnApplicationBootstrap, OnModuleDestroy {
  /** Root policies only. */
  readonly policies: Informer<Policy>;
  readonly policySets: Informer<PolicySet>;
  readonly placementBindings: Informer<PlacementBinding>;
  readonly placements: Informer<Placement>;
  readonly placementDecisions: Informer<PlacementDecision>;
  readonly placementRules: Informer<PlacementRule>;
  readonly clusters: Informer<ManagedCluster>;
  readonly clusterSets: Informer<ManagedClusterSet>;
  readonly clusterSetBindings: Informer<ManagedClusterSetBinding>;
  readonly rollouts: Informer<PolicyRollout>;
  readonly overrides: Informer<PolicyOverride>;
  readonly fleetStrategies: Informer<FleetStrategy>;
  readonly freezes: Informer<ChangeFreeze>;
  readonly exceptions: Informer<PolicyException>;
  /** Only names and labels. */
  readonly namespaces: Informer<KubeObject>;

  /** Resolves once every cache is full, those that features added too. */
  readonly synced: Promise<void>;
  #markSynced = (): void => undefined;
  readonly #informers: Source[] = [];
  readonly #warn: (error: Error, cause?: string) => void;
  #started = false;

  constructor(
    private readonly client: KubeClient,
    private readonly contact: HubContact,
    @Inject(LOGGER) log: Logger,
  ) {
    this.#warn = throttledWarning(log, 'cannot follow the API server; retrying');
    this.synced = new Promise((resolve) => (this.#markSynced = resolve));
    this.policies = this.#share<Policy>(KINDS.Policy, {
      labelSelector: `!${LABELS.rootPolicy}`,
      transform: withBoundedNesting,
    });
    this.policySets = this.#share(KINDS.PolicySet);
    this.placementBindings = this.#share(KINDS.PlacementBinding);
    this.placements = this.#share(KINDS.Placement);
    this.placementDecisions = this.#share(KINDS.PlacementDecision);
    this.placementRules = this.#share(KINDS.PlacementRule);
    this.clusters = this.#share(KINDS.ManagedCluster);
    this.clusterSets = this.#share(KINDS.ManagedClusterSet);
    this.clusterSetBindings = this.#share(KINDS.ManagedClusterSetBinding);
    this.rollouts = this.#share(KINDS.PolicyRollout);
    this.overrides = this.#share<PolicyOverride>(KINDS.PolicyOverride, { transform: withBoundedNesting });
    this.fleetStrategies = this.#share(KINDS.FleetStrategy);
    this.freezes = this.#share(KINDS.ChangeFreeze);
    this.exceptions = this.#share(KINDS.PolicyException);
    this.namespaces = this.add<KubeObject>(KINDS.Namespace, {
      metadataOnly: true,
      transform: ({ apiVersion, kind, metadata: { name, labels } }) => ({
        apiVersion,
        kind,
        metadata: { name, labels },
      }),
    });
    this.placementDecisions.addIndex(BY_PLACEMENT, ({ metadata: { namespace, labels } }) => {
      const name = labels?.[LABELS.placement];
      return name && objectKey({ namespace, name });
    });
  }

  get hasSynced(): boolean {
    return this.#informers.every((informer) => informer.hasSynced);
  }

  /** A feature's own cache, started and stopped with the others. Call this from a constructor. */
  add<T extends KubeObject, Stored = T>(
    resource: Resource,
    options: InformerOptions<T, Stored> = {},
  ): Informer<T, Stored> {
    if (this.#started) throw new Error(`the cache of ${resource.kind} was added after the hub had started`);
    const informer = new Informer<T, Stored>(this.client, resource, {
      watchSeconds: WATCH_SECONDS,
      maxBackoffMs: MAX_BACKOFF_MS,
      // Every cache fails for the same reason at once, and one line says it.
      onError: (error) => this.#warn(error, error instanceof KubeError ? error.reason : undefined),
      ...options,
    });
    this.include(informer);
    return informer;
  }

  /** No work starts until it is full, or goes on while it is out of contact. */
  include(source: Source): void {
    this.#informers.push(source);
    this.contact.follow(source);
  }

  /** Replaces every open watch. Each goes on from where it was. */
  reconnect(): void {
    for (const informer of this.#informers) informer.reconnect();
  }

  onApplicationBootstrap(): void {
    this.#started = true;
    for (const informer of this.#informers) informer.start();
    void Promise.all(this.#informers.map((informer) => informer.synced)).then(this.#markSynced);
  }

  onModuleDestroy(): void {
    for (const informer of this.#informers) informer.stop();
  }

  #share<T extends KubeObject>(resource: Resource, options: InformerOptions<T, T> = {}): Informer<T> {
    const indexes = { [BY_NAMESPACE]: (object: T) => object.metadata.namespace };
    return this.add<T>(resource, { ...options, indexes });
  }
}
