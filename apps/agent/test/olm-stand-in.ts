// A stand-in for the Operator Lifecycle Manager, which needs a registry and pods that run.
import { groupOf, KINDS, OLM_KINDS, type Resource, type Unstructured } from '#api';
import type { KubeClient } from '#kube';
import type { MemoryCluster } from '../src/stand-ins/memory-cluster.js';
import { object } from './scenario.js';

const { Subscription, OperatorGroup, InstallPlan, ClusterServiceVersion, CatalogSource, PackageManifest } =
  OLM_KINDS;
export const CATALOG = { source: 'shelf', sourceNamespace: 'olm' };

/** By package, then by channel: the versions, oldest first. Each replaces the one before. One ending in `-bad` never runs. */
export type Catalog = Record<string, Record<string, string[]>>;

interface Api {
  list(resource: Resource, namespace?: string): Promise<Unstructured[]> | Unstructured[];
  /** Makes or replaces an object, and resolves to it. */
  put(resource: Resource, object: Unstructured): Promise<Unstructured> | Unstructured;
  setStatus(resource: Resource, object: Unstructured, status: object): unknown;
  delete(resource: Resource, object: Unstructured): unknown;
}

export function inMemory(cluster: MemoryCluster): Api {
  return {
    list: (resource, namespace) => cluster.list(resource, namespace),
    put: (_, item) => cluster.put(item),
    setStatus: (resource, { metadata }, status) => cluster.setStatus(resource, metadata, status),
    delete: (resource, { metadata }) => cluster.delete(resource, metadata),
  };
}

export function onServer(client: KubeClient): Api {
  return {
    list: (resource, namespace) => client.list(resource, { namespace }),
    put: (resource, item) => client.patch(resource, item.metadata, item, { type: 'apply', force: true }),
    setStatus: (resource, { metadata }, value) =>
      client.patchStatus(resource, metadata, [{ op: 'add', path: '/status', value }]),
    delete: (resource, { metadata }) => client.delete(resource, metadata),
  };
}

export function definitionOf({ apiVersion, kind, plural }: Resource, labels = {}) {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [
    { name: apiVersion.split('/')[1], served: true, storage: true, schema, subresources: { status: {} } },
  ];
  const spec = { group: groupOf(apiVersion), scope: 'Namespaced', names: { kind, plural }, versions };
  return object(KINDS.CustomResourceDefinition, `${plural}.${spec.group}`, { metadata: { labels }, spec });
}

export const OLM_DEFINITIONS = Object.values(OLM_KINDS).map((resource) => definitionOf(resource));

/** An OperatorPolicy template for package `name`, in namespace `ops`. */
export function subscribed(
  name: string,
  { subscription = {}, ...spec }: Record<string, unknown> = {},
  template = name,
) {
  const whole = {
    complianceType: 'musthave',
    upgradeApproval: 'Automatic',
    subscription: { name, namespace: 'ops', channel: 'stable', ...CATALOG, ...subscription },
    ...spec,
  };
  return { objectDefinition: object(KINDS.OperatorPolicy, template, { spec: whole }) };
}

/**
 * It follows the states of OLM's catalog operator (`syncResolvingNamespace`, `transitionInstallPlanState`) and of its
 * ClusterServiceVersions, and acts only when told to, so a test sees each state in between. It knows no dependencies,
 * skipped versions, bundles or RBAC, and serves PackageManifests as custom resources.
 */
export class OlmStandIn {
  #catalog: Catalog = {};

  constructor(
    private readonly api: Api,
    private readonly namespace = 'ops',
  ) {}

  async publish(catalog: Catalog) {
    const { source, sourceNamespace } = CATALOG;
    this.#catalog = catalog;
    await this.api.put(KINDS.Namespace, object(KINDS.Namespace, sourceNamespace));
    const shelf = object(CatalogSource, `${sourceNamespace}/${source}`, { spec: { sourceType: 'grpc' } });
    await this.#store(CatalogSource, shelf, { connectionState: { lastObservedState: 'READY' } });
    for (const [packageName, byChannel] of Object.entries(catalog)) {
      const channels = Object.entries(byChannel).map(([name, versions]) => ({
        name,
        currentCSV: `${packageName}.v${versions.at(-1)}`,
        currentCSVDesc: { version: versions.at(-1) },
        entries: versions.map((version) => ({ name: `${packageName}.v${version}`, version })),
      }));
      const status = {
        packageName,
        catalogSource: source,
        catalogSourceNamespace: sourceNamespace,
        defaultChannel: channels[0].name,
        channels,
      };
      await this.#store(
        PackageManifest,
        object(PackageManifest, `${sourceNamespace}/${packageName}`),
        status,
      );
    }
  }

  /** Makes one transition. False if there was none to make. */
  async step(): Promise<boolean> {
    const [subscriptions, groups, plans, csvs] = await Promise.all(
      [Subscription, OperatorGroup, InstallPlan, ClusterServiceVersion].map((kind) =>
        this.api.list(kind, this.namespace),
      ),
    );
    return (
      (await this.#recordInstalled(subscriptions, csvs)) ||
      (await this.#advancePlan(plans)) ||
      (await this.#advanceCsv(csvs)) ||
      (groups.length === 1 && (await this.#resolve(subscriptions, plans, csvs)))
    );
  }

  /** A version counts as installed as soon as its ClusterServiceVersion exists, whether or not it works. */
  async #recordInstalled(subscriptions, csvs) {
    const found = subscriptions.find(
      ({ status }) =>
        status?.currentCSV !== status?.installedCSV &&
        csvs.some(({ metadata }) => metadata.name === status.currentCSV),
    );
    if (found)
      await this.#update(found, {
        installedCSV: found.status.currentCSV,
        state: 'AtLatestKnown',
        conditions: [],
      });
    return Boolean(found);
  }

  async #advancePlan(plans) {
    const plan = plans.find(({ spec, status }) => spec.approved && status.phase !== 'Complete');
    if (!plan) return false;
    const isInstalling = plan.status.phase === 'Installing';
    for (const name of isInstalling ? plan.spec.clusterServiceVersionNames : []) await this.#install(name);
    await this.api.setStatus(InstallPlan, plan, {
      ...plan.status,
      phase: isInstalling ? 'Complete' : 'Installing',
    });
    return true;
  }

  async #install(name: string) {
    const [packageName, version] = name.split('.v');
    const labels = { [`operators.coreos.com/${packageName}.${this.namespace}`]: '' };
    const pod = {
      metadata: { labels: { app: packageName } },
      spec: { containers: [{ name: 'manager', image: name }] },
    };
    const deployments = [
      { name: packageName, spec: { selector: { matchLabels: pod.metadata.labels }, template: pod } },
    ];
    const spec = {
      displayName: packageName,
      version,
      install: { strategy: 'deployment', spec: { deployments } },
    };
    const csv = object(ClusterServiceVersion, `${this.namespace}/${name}`, { metadata: { labels }, spec });
    await this.#store(ClusterServiceVersion, csv, {
      phase: 'Pending',
      reason: 'RequirementsUnknown',
      message: 'not yet checked',
    });
    const owned = {
      apiVersion: `${packageName}.example.com/v1`,
      kind: 'Thing',
      plural: 'things',
      namespaced: true,
    };
    const crd = await this.api.put(KINDS.CustomResourceDefinition, definitionOf(owned, labels));
    // A real server does this by itself.
    if (!crd.status)
      await this.api.setStatus(KINDS.CustomResourceDefinition, crd, {
        conditions: [{ type: 'Established', status: 'True' }],
      });
  }

  /** It plays the Deployment's controller too. The version that is replaced goes once the new one has succeeded. */
  async #advanceCsv(csvs) {
    const csv = csvs.find(({ status }) => status.phase === 'Pending');
    if (!csv) return false;
    const { name, uid } = csv.metadata;
    const [wanted] = csv.spec.install.spec.deployments;
    const works = !name.endsWith('-bad');
    const ownerReferences = [{ apiVersion: csv.apiVersion, kind: csv.kind, name, uid }];
    const body = { metadata: { ownerReferences }, spec: { replicas: 1, ...wanted.spec } };
    const deployment = await this.api.put(
      KINDS.Deployment,
      object(KINDS.Deployment, `${this.namespace}/${wanted.name}`, body),
    );
    const counts = works ? { readyReplicas: 1, availableReplicas: 1 } : { unavailableReplicas: 1 };
    const status = {
      observedGeneration: deployment.metadata.generation,
      replicas: 1,
      updatedReplicas: 1,
      ...counts,
    };
    await this.api.setStatus(KINDS.Deployment, deployment, status);
    await this.api.setStatus(
      ClusterServiceVersion,
      csv,
      works
        ? {
            phase: 'Succeeded',
            reason: 'InstallSucceeded',
            message: 'install strategy completed with no errors',
          }
        : { phase: 'Failed', reason: 'InstallCheckFailed', message: 'install timeout' },
    );
    const replaced = csvs.filter(
      (other) => works && other !== csv && other.metadata.name.startsWith(`${wanted.name}.v`),
    );
    for (const other of replaced) await this.api.delete(ClusterServiceVersion, other);
    return true;
  }

  /** A namespace is resolved as a whole: one plan for all, manual if any Subscription is, and one failure for all. */
  async #resolve(subscriptions, plans, csvs) {
    if (subscriptions.every(({ status }) => status?.state === 'UpgradePending')) return false;
    const message = subscriptions.map((each) => this.#conflictOf(each, csvs)).find(Boolean);
    const conditions = message
      ? [{ type: 'ResolutionFailed', status: 'True', reason: 'ConstraintsNotSatisfiable', message }]
      : [];
    const stale = subscriptions.filter(({ status }) => status?.conditions?.[0]?.message !== message);
    for (const each of stale) await this.#update(each, { conditions });
    if (message || stale.length > 0) return stale.length > 0;

    const moving = subscriptions.filter((each) => this.#nextOf(each));
    if (moving.every((each) => each.status?.currentCSV === this.#nextOf(each))) return false;
    const approved = subscriptions.every(({ spec }) => spec.installPlanApproval !== 'Manual');
    const generation = plans.length + 1;
    const clusterServiceVersionNames = moving.map((each) => this.#nextOf(each));
    const spec = {
      approved,
      approval: approved ? 'Automatic' : 'Manual',
      generation,
      clusterServiceVersionNames,
    };
    const status = { phase: approved ? 'Installing' : 'RequiresApproval', catalogSources: [CATALOG.source] };
    await this.#store(
      InstallPlan,
      object(InstallPlan, `${this.namespace}/install-${generation}`, { spec }),
      status,
    );
    for (const each of moving)
      await this.#update(each, { currentCSV: this.#nextOf(each), state: 'UpgradePending' });
    return true;
  }

  #conflictOf({ spec: { name, channel }, status }, csvs): string | undefined {
    if (!this.#catalog[name]?.[channel])
      return `no operators found in channel ${channel} of package ${name} in the catalog referenced by subscription ${name}`;
    const orphan = !status?.currentCSV && csvs.find(({ metadata }) => metadata.name.startsWith(`${name}.v`));
    return orphan
      ? `subscription ${name} exists, clusterserviceversion ${orphan.metadata.name} exists and is not referenced by a subscription`
      : undefined;
  }

  #nextOf({ spec, status }): string | undefined {
    const names = this.#catalog[spec.name][spec.channel].map((version) => `${spec.name}.v${version}`);
    if (!status?.installedCSV) return spec.startingCSV ?? names.at(-1);
    return names.includes(status.installedCSV) ? names[names.indexOf(status.installedCSV) + 1] : undefined;
  }

  #update(subscription, change: object) {
    return this.api.setStatus(Subscription, subscription, {
      lastUpdated: '2026-01-01T00:00:00Z',
      ...subscription.status,
      ...change,
    });
  }

  async #store(resource: Resource, item: object, status: object) {
    await this.api.setStatus(resource, await this.api.put(resource, item), status);
  }
}
