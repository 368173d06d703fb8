import { KINDS, type KubeObject, type Resource } from '#api';
import type { Cluster } from '#sandbox';
import { object } from './builders.js';
import { kubectl } from './cli.js';

const WORK_API = 'work.open-cluster-management.io/v1';
const resource = (apiVersion: string, kind: string, namespaced = true): Resource => ({
  apiVersion,
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced,
});
export const WORK = resource(WORK_API, 'ManifestWork');
export const APPLIED_WORK = resource(WORK_API, 'AppliedManifestWork', false);
export const ADD_ON = resource('addon.open-cluster-management.io/v1alpha1', 'ManagedClusterAddOn');

const NAME = 'config-policy-controller';
const WORK_NAME = `addon-${NAME}-deploy-0`;
export const CONTROLLER = { namespace: 'default', name: NAME };
export const TEMPLATE_CRD = { name: 'configurationpolicies.policy.open-cluster-management.io' };

/** Serves these kinds with no schema. */
export async function serve(cluster: Cluster, kinds: Resource[]): Promise<void> {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const definitions = kinds.map(({ apiVersion, kind, plural, namespaced }) => {
    const [group, name] = apiVersion.split('/');
    const versions = [{ name, served: true, storage: true, subresources: { status: {} }, schema }];
    const spec = { group, scope: namespaced ? 'Namespaced' : 'Cluster', names: { kind, plural }, versions };
    return object(KINDS.CustomResourceDefinition, `${plural}.${group}`, { spec });
  });
  await Promise.all(
    definitions.map((crd) =>
      cluster.client.create(KINDS.CustomResourceDefinition, crd, { fieldManager: 'ocm' }),
    ),
  );
  await kubectl(cluster, ['wait', '--for=condition=Established', 'crd', '--all']);
}

/** A stand-in for one of OCM's add-ons and for the klusterlet that installs it. A test takes each of their steps. */
export class AddOnStandIn {
  readonly ref: { namespace: string; name: string };
  readonly workRef: { namespace: string; name: string };

  constructor(
    private readonly hub: Cluster,
    private readonly cluster: Cluster,
    name: string,
  ) {
    this.ref = { namespace: name, name: NAME };
    this.workRef = { namespace: name, name: WORK_NAME };
  }

  work(): Promise<KubeObject | undefined> {
    return this.hub.client.get(WORK, this.workRef);
  }

  /** The work's record on the cluster owns the controller's Deployment and the templates' CRD. */
  async install(): Promise<void> {
    const { namespace } = this.ref;
    const labels = { app: NAME };
    const containers = [{ name: NAME, image: NAME, args: ['controller', `--cluster-name=${namespace}`] }];
    const deployment = object(KINDS.Deployment, `default/${NAME}`, {
      spec: {
        replicas: 1,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers } },
      },
    });
    await this.hub.apply([
      object(ADD_ON, `${namespace}/${NAME}`),
      object(WORK, `${namespace}/${WORK_NAME}`, {
        metadata: { labels: { 'open-cluster-management.io/addon-name': NAME } },
        spec: { workload: { manifests: [deployment] } },
      }),
    ]);
    const [record] = await this.cluster.apply([object(APPLIED_WORK, `0a1b2c-${WORK_NAME}`), deployment]);
    const { apiVersion, kind, metadata } = record!;
    await this.setOwners([{ apiVersion, kind, name: metadata.name, uid: metadata.uid }]);
    await this.reportApplied();
  }

  async setOwners(ownerReferences: object[] | null): Promise<void> {
    const { client } = this.cluster;
    await client.patch(KINDS.Deployment, CONTROLLER, { metadata: { ownerReferences } });
    await client.patch(KINDS.CustomResourceDefinition, TEMPLATE_CRD, { metadata: { ownerReferences } });
  }

  async reportApplied(): Promise<void> {
    const observedGeneration = (await this.work())!.metadata.generation;
    const manifests = [
      { group: 'apps', version: 'v1', kind: 'Deployment', resource: 'deployments', ...CONTROLLER },
      {
        group: 'apiextensions.k8s.io',
        version: 'v1',
        kind: 'CustomResourceDefinition',
        resource: 'customresourcedefinitions',
        namespace: '',
        ...TEMPLATE_CRD,
      },
    ].map((resourceMeta) => ({ resourceMeta }));
    const conditions = [{ type: 'Applied', status: 'True', observedGeneration }];
    await this.hub.client.patchStatus(WORK, this.workRef, {
      status: { conditions, resourceStatus: { manifests } },
    });
  }
}
