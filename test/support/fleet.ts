import {
  KINDS,
  LABELS,
  replicaName,
  rolloutName,
  type Placement,
  type Policy,
  type PolicyRollout,
  type PolicySpec,
  type Resource,
  type Unstructured,
} from '#api';
import { addSimulatedClusters, SimulatedAgents, type Cluster, type Script } from '#sandbox';
import { binding, configMapPolicy, object, placement, unique } from './builders.js';
import { eventually } from './polling.js';

export interface FleetOptions {
  /** What its clusters report; by default, success. `false` leaves them to real agents. */
  script?: Script | false;
  /** Its scripted agents write only the three fields that a hub needs. */
  minimal?: boolean;
  leaseDurationSeconds?: number;
  /** Merged into the Placement's spec. */
  placement?: object;
}

/** One test's own namespace, cluster set, Available clusters and Placement, with a group for each key. */
export class Fleet<Group extends string = string> {
  readonly namespace = unique('t');
  readonly placementName = 'fleet';
  /** Cluster names by group, in name order. */
  readonly clusters = {} as Record<Group, string[]>;
  readonly agents: SimulatedAgents;

  constructor(
    private readonly hub: Cluster,
    private readonly options: FleetOptions,
  ) {
    this.agents = new SimulatedAgents(hub.client, {
      script: options.script || undefined,
      minimal: options.minimal,
    });
  }

  get all(): string[] {
    return Object.values<string[]>(this.clusters).flat();
  }

  async create(sizes: Record<Group, number>): Promise<void> {
    const { namespace } = this;
    for (const [group, size] of Object.entries<number>(sizes)) await this.addClusters(group as Group, size);
    await this.apply(
      object(KINDS.Namespace, namespace),
      object(KINDS.ManagedClusterSet, namespace, { spec: {} }),
      object(KINDS.ManagedClusterSetBinding, namespace, { spec: { clusterSet: namespace } }),
      placement(this.placementName, Object.keys(sizes), this.options.placement),
    );
  }

  async addClusters(group: Group, count = 1, labels: Record<string, string> = {}): Promise<string[]> {
    const { script, leaseDurationSeconds } = this.options;
    const members = (this.clusters[group] ??= []);
    const added = Array.from({ length: count }, (_, index) => ({
      name: `${this.namespace}-${group}-${String(members.length + index + 1).padStart(3, '0')}`,
      labels: { [LABELS.clusterSet]: this.namespace, environment: group, ...labels },
      leaseDurationSeconds,
    }));
    members.push(...added.map(({ name }) => name));
    await addSimulatedClusters(this.hub.client, added, {
      agents: script === false ? undefined : this.agents,
    });
    return added.map(({ name }) => name);
  }

  /** Waits until a hub has selected this many clusters. */
  async placed(count = this.all.length): Promise<void> {
    await eventually(async () => {
      const { status } = await this.get<Placement>(KINDS.Placement, this.placementName);
      if (status?.numberOfSelectedClusters !== count) {
        throw new Error(`the Placement should select ${count} clusters: ${JSON.stringify(status)}`);
      }
    });
  }

  /** Applies objects, by default in the fleet's namespace. */
  apply(...objects: Unstructured[]) {
    return this.hub.apply(objects.map((item) => this.#inNamespace(item)));
  }

  /** Applies a Policy or PolicySet, and binds it to the fleet's Placement. */
  async deploy(subject: Unstructured): Promise<void> {
    await this.apply(subject, binding(this.#inNamespace(subject), this.placementName));
  }

  /** Deploys, or changes, a policy for ConfigMap `name` in a namespace named like the fleet's. */
  deployConfigMap(name: string, data: Record<string, string>, spec?: Partial<PolicySpec>): Promise<void> {
    return this.deploy(configMapPolicy(`${this.namespace}/${name}`, data, spec));
  }

  /** Throws if the object is absent. */
  async get<T extends Unstructured>(
    resource: Resource,
    name: string,
    namespace = this.namespace,
  ): Promise<T> {
    const found = await this.hub.client.get<T>(resource, { namespace, name });
    if (!found) throw new Error(`there is no ${resource.kind} ${namespace}/${name}`);
    return found;
  }

  root(name: string): Promise<Policy> {
    return this.get(KINDS.Policy, name);
  }

  rollout(name: string, kind: 'Policy' | 'PolicySet' = 'Policy'): Promise<PolicyRollout> {
    return this.get(KINDS.PolicyRollout, rolloutName(kind, name));
  }

  /** Undefined if the cluster has none. */
  replica(name: string, cluster: string): Promise<Policy | undefined> {
    return this.hub.client.get(KINDS.Policy, { namespace: cluster, name: replicaName(this.namespace, name) });
  }

  #inNamespace(item: Unstructured): Unstructured {
    return { ...item, metadata: { namespace: this.namespace, ...item.metadata } };
  }
}
