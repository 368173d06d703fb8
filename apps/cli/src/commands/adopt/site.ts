import { groupOf, isKind, KINDS, type Condition, type KubeObject, type Unstructured } from '#api';
import { objectKey, parseObjectKey, type KubeClient, type ObjectRef } from '#kube';
import { ADD_ON, ifNotServed, MANIFEST_WORK, POLICY_ADD_ONS } from '../../beside-ocm.js';
import { CliError } from '../../errors.js';

/** OCM's add-on controller writes no ManifestWork for an add-on that has this. */
export const PAUSE_ANNOTATION = 'policy-addon-pause';
/** On an add-on: its Deployments, as `namespace/name` with commas between. It outlasts the works that name them. */
export const DEPLOYMENTS_ANNOTATION = 'tranche.dev/adopted-deployments';
const ADD_ON_LABEL = 'open-cluster-management.io/addon-name';
const HOSTED_ANNOTATION = `${groupOf(ADD_ON.apiVersion)}/hosting-cluster-name`;
/** How the add-ons tell their controllers which cluster they serve. */
const CLUSTER_ARGUMENT = /^--cluster-(?:name|namespace)=(.+)$/;

export interface Work extends KubeObject {
  spec: { deleteOption?: { propagationPolicy?: string }; workload?: { manifests?: Unstructured[] } };
  status?: { conditions?: Condition[]; resourceStatus?: { manifests?: { resourceMeta: WorkResource }[] } };
}

export type WorkResource = Partial<
  Record<'group' | 'version' | 'kind' | 'resource' | 'namespace' | 'name', string>
>;

export interface Deployment extends KubeObject {
  spec: {
    replicas?: number;
    selector: { matchLabels?: Record<string, string> };
    template: { spec: { containers: { args?: string[] }[] } };
  };
}

export interface AddOn {
  ref: ObjectRef;
  deployments: ObjectRef[];
}

/** One managed cluster, on its hub and on itself. */
export interface Site {
  name: string;
  hub: KubeClient;
  cluster: KubeClient;
  addOns: AddOn[];
}

/** Reads both servers, and refuses unless `cluster` is the one that the hub knows by this name. */
export async function survey(name: string, hub: KubeClient, cluster: KubeClient): Promise<Site> {
  const all = await hub.list<KubeObject>(ADD_ON, { namespace: name }).catch(ifNotServed([]));
  const found = all.filter(({ metadata }) => Object.hasOwn(POLICY_ADD_ONS, metadata.name));
  if (found.length === 0) {
    throw new CliError(
      `${hub.server} has none of OCM's policy add-ons for a cluster ${name}. Check the name and --context; a cluster without them needs only tranche join`,
    );
  }
  const addOns = await Promise.all(found.map((addOn) => readAddOn(hub, addOn)));
  const site = { name, hub, cluster, addOns };
  await refuseAnotherCluster(site);
  return site;
}

export async function worksOf({ hub, addOns }: Pick<Site, 'hub' | 'addOns'>): Promise<Work[]> {
  const lists = addOns.map(({ ref: { namespace, name } }) =>
    hub.list<Work>(MANIFEST_WORK, { namespace, labelSelector: `${ADD_ON_LABEL}=${name}` }),
  );
  return (await Promise.all(lists)).flat();
}

/** Those that exist. */
export async function deploymentsOf({ cluster, addOns }: Site): Promise<Deployment[]> {
  const refs = addOns.flatMap(({ deployments }) => deployments);
  const found = await Promise.all(refs.map((ref) => cluster.get<Deployment>(KINDS.Deployment, ref)));
  return found.filter((deployment) => deployment !== undefined);
}

async function readAddOn(hub: KubeClient, { metadata }: KubeObject): Promise<AddOn> {
  const { namespace, name, annotations = {}, deletionTimestamp } = metadata;
  const subject = `ManagedClusterAddOn ${objectKey(metadata)}`;
  if (deletionTimestamp) throw new CliError(`${subject} is being uninstalled; let that end first`);
  if (annotations[HOSTED_ANNOTATION]) {
    throw new CliError(
      `${subject} is hosted on ${annotations[HOSTED_ANNOTATION]}, and Tranche's agent has no hosted mode. Keep OCM's agent there`,
    );
  }
  const ref = { namespace, name };
  const inWorks = (await worksOf({ hub, addOns: [{ ref, deployments: [] }] }))
    .flatMap(({ spec }) => spec.workload?.manifests ?? [])
    .filter((manifest) => isKind(manifest, KINDS.Deployment))
    .map((manifest) => objectKey(manifest.metadata));
  const keys = new Set([...inWorks, ...(annotations[DEPLOYMENTS_ANNOTATION]?.split(',') ?? [])]);
  if (keys.size > 0) return { ref, deployments: [...keys].map(parseObjectKey) };
  throw new CliError(
    `${subject} has no ManifestWork that names its Deployment. Let OCM's add-on controller make one, and run this again`,
  );
}

/** A mistyped context must not stop another cluster's controllers. */
async function refuseAnotherCluster(site: Site): Promise<void> {
  const served = (await deploymentsOf(site))
    .flatMap(({ spec }) => spec.template.spec.containers)
    .flatMap(({ args = [] }) => args.flatMap((argument) => CLUSTER_ARGUMENT.exec(argument)?.[1] ?? []));
  const other = served.find((name) => name !== site.name);
  if (served.length > 0 && !other) return;
  const finding = other ? `OCM's add-ons there serve ${other}` : "OCM's policy add-ons are not there";
  throw new CliError(`${site.cluster.server} is not ${site.name}: ${finding}. Check --cluster-context`);
}
