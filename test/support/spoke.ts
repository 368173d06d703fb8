import { expect } from 'vitest';
import { ANNOTATIONS, KINDS, LABELS, sameJson } from '#api';
import type { ConfigMap, ConfigurationPolicy, Policy, PolicyStatus, Unstructured } from '#api';
import { replicaAnnotations, type Cause } from '#protocol';
import { registerCluster, startAgent, type Cluster, type Service } from '#sandbox';
import { agentAccess } from '../../apps/cli/src/membership/access.js';
import { mustHave, object, policy, unique } from './builders.js';
import { FaultProxy } from './fault-proxy.js';
import { eventually } from './polling.js';
import type { World } from './world.js';

/** Pass it to `useWorld`. On the hub this user gets only the rights that an agent is documented to need. */
export const SPOKE_USERS = { spoke: [] };

export const PRUNING = { pruneObjectBehavior: 'DeleteIfCreated' };

export interface ReplicaOptions {
  waiting?: boolean;
  spec?: object;
  annotations?: Record<string, string>;
  revision?: string;
  cause?: Cause;
  /** The revisions to undo. */
  undo?: string[];
}

/** A cluster with a real agent, for which the test plays the hub by writing replicas itself. */
export class Spoke {
  readonly name = unique('c');
  agent!: Service;
  /** Between the agent and the hub. */
  link!: FaultProxy;
  #ownLink?: FaultProxy;
  #stampMs = Date.now();

  private constructor(
    private readonly world: World,
    readonly cluster: Cluster,
  ) {}

  /** Registers the cluster. Its agent runs once `start` is called, and ends with the file. */
  static async register(
    world: World,
    { on, leaseDurationSeconds }: { on?: Cluster; leaseDurationSeconds?: number } = {},
  ) {
    const spoke = new Spoke(world, on ?? (await world.managed()));
    await registerCluster(world.client, { name: spoke.name, leaseDurationSeconds });
    await world.apply(...rightsOnHub(spoke.name));
    await spoke.cluster.apply([object(KINDS.Namespace, spoke.workloads)]);
    spoke.link = await FaultProxy.start(world.api);
    world.sandbox.defer(() => spoke.link.stop());
    return spoke;
  }

  /** Puts a proxy between the agent, once it starts, and its own cluster. */
  async proxyOwnCluster(): Promise<FaultProxy> {
    const proxy = (this.#ownLink = await FaultProxy.start(this.cluster));
    this.world.sandbox.defer(() => proxy.stop());
    return proxy;
  }

  async start(args: string[] = []): Promise<this> {
    this.agent = await startAgent(this.world.sandbox, {
      clusterName: this.name,
      hubKubeconfig: this.link.kubeconfig('spoke'),
      kubeconfig: (this.#ownLink ?? this.cluster).kubeconfig('agent'),
      args,
    });
    return this;
  }

  /** The namespace of the ConfigMaps that its policies manage. */
  get workloads(): string {
    return `${this.name}-apps`;
  }

  /** The definition of a ConfigMap. */
  configMap(name: string, data: object = { colour: 'blue' }): Unstructured {
    return object(KINDS.ConfigMap, `${this.workloads}/${name}`, { data });
  }

  /** A template that must have these ConfigMaps, and prunes those that it created. */
  pruning(name: string, configMaps: string[], spec: object = {}) {
    return mustHave(
      name,
      configMaps.map((each) => this.configMap(each)),
      { ...PRUNING, ...spec },
    );
  }

  /** Writes replica `team.<name>` under a new stamp, which it resolves to. */
  async deliver(name: string, templates: object[], options: ReplicaOptions = {}) {
    const { waiting, spec, annotations, revision = 'r', cause = 'Rollout', undo } = options;
    const stamp = new Date(++this.#stampMs).toISOString();
    const replica = policy(`${this.name}/team.${name}`, templates, {
      ...spec,
      ...(waiting && { remediationAction: 'inform' }),
    });
    const before = await this.replica(name);
    const generation = (before?.metadata.generation ?? 0) + Number(!sameJson(before?.spec, replica.spec));
    const order = { to: waiting ? 'Wait' : 'Release' } as const;
    replica.metadata.labels = { [LABELS.rootPolicy]: `team.${name}`, [LABELS.clusterName]: this.name };
    replica.metadata.annotations = {
      ...annotations,
      ...replicaAnnotations(this.name, { revision, stamp, order }, { cause, undo, generation }),
    };
    await this.world.apply(replica);
    return stamp;
  }

  /** The same, resolving to the first report on that stamp. */
  async evaluate(...[name, ...rest]: Parameters<Spoke['deliver']>): Promise<PolicyStatus> {
    return this.reports(name, { lastReplicated: await this.deliver(name, ...rest) });
  }

  /** Waits until the replica's status has these fields. */
  reports(name: string, fields: object): Promise<PolicyStatus> {
    return eventually(async () => {
      const status = (await this.replica(name))?.status;
      expect(status).toMatchObject(fields);
      return status!;
    });
  }

  /** States a policy's removal as a hub does, and deletes the replica once the agent has acknowledged it. */
  async withdraw(name: string): Promise<void> {
    const lastReplicated = await this.stateRemoval(name);
    await this.reports(name, { lastReplicated, removed: true });
    await this.deleteReplica(name);
  }

  async stateRemoval(name: string): Promise<string> {
    const stamp = new Date(++this.#stampMs).toISOString();
    const { metadata } = (await this.replica(name))!;
    const order = { to: 'Remove', prune: true } as const;
    const receipt = { cause: 'Deleted', generation: metadata.generation };
    const stated = replicaAnnotations(this.name, { revision: 'r', stamp, order }, receipt);
    const annotations = { ...stated, [ANNOTATIONS.waiting]: null };
    await this.world.client.patch(KINDS.Policy, metadata, { metadata: { annotations } });
    return stamp;
  }

  async deleteReplica(name: string): Promise<void> {
    await this.world.client.delete(KINDS.Policy, { namespace: this.name, name: `team.${name}` });
  }

  replica(name: string): Promise<Policy | undefined> {
    return this.world.client.get(KINDS.Policy, { namespace: this.name, name: `team.${name}` });
  }

  localCopy(name: string): Promise<Policy | undefined> {
    return this.cluster.client.get(KINDS.Policy, { namespace: this.name, name: `team.${name}` });
  }

  template(name: string): Promise<ConfigurationPolicy | undefined> {
    return this.cluster.client.get(KINDS.ConfigurationPolicy, { namespace: this.name, name });
  }

  live(name: string): Promise<ConfigMap | undefined> {
    return this.cluster.client.get(KINDS.ConfigMap, { namespace: this.workloads, name });
  }

  async uid(name: string): Promise<string | undefined> {
    return (await this.live(name))?.metadata.uid;
  }

  async colour(name: string): Promise<string | undefined> {
    return (await this.live(name))?.data?.colour;
  }

  /** Changes a ConfigMap behind the agent's back. */
  async paint(name: string, colour: string): Promise<void> {
    await this.cluster.apply([this.configMap(name, { colour })]);
  }
}

/** The roles that `tranche join` makes, bound to the user `spoke`. */
function rightsOnHub(name: string): Unstructured[] {
  return agentAccess(name).map(({ object: item }) =>
    item.subjects ? { ...item, subjects: [{ kind: 'User', name: 'spoke' }] } : item,
  );
}
