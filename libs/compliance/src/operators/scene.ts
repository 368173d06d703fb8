// All that an evaluation reads. The rulings are made from this alone.
import { compareNames, KINDS, OLM_KINDS, sameJson } from '#api';
import type { KubeObject, OperatorPolicy, Resource } from '#api';
import { comparable } from '../comparison/objects.js';
import { isRefusal, type ClusterReader } from '../port.js';
import { groupFor, intentOf, isOwnGroup, namespaceFor, subscriptionFor, type Intent } from './intent.js';
import { COPIED_FROM, packagesIn, PARTS_PREFIX, partsLabel } from './olm.js';
import type {
  CatalogSource,
  ClusterServiceVersion,
  Deployment,
  InstallPlan,
  OperatorGroup,
  PackageManifest,
  Subscription,
} from './olm.js';
import { InvalidOperatorPolicy, type Request } from './request.js';

/** Where OpenShift keeps the operators that name no namespace. */
const OPENSHIFT_OPERATORS = 'openshift-operators';

export interface Scene {
  hasNamespace: boolean;
  groups: OperatorGroup[];
  /** All in the namespace. */
  subscriptions: Subscription[];
  subscription?: Subscription;
  /** What these two would be updated to. Absent where the server would store nothing new. */
  revised: { group?: OperatorGroup; subscription?: Subscription };
  plans: InstallPlan[];
  /** Those that OLM has labelled as the operator's. */
  csvs: ClusterServiceVersion[];
  /** The one of them that the Subscription says is installed. */
  csv?: ClusterServiceVersion;
  /** The version that the Subscription is resolved to exists, though OLM may have yet to label it. */
  hasCurrentCsv: boolean;
  /** Of the same operator, installed for all namespaces somewhere else. */
  copy?: ClusterServiceVersion;
  crds: KubeObject[];
  /** Those of them that another installed operator has too. Read only for a policy that would delete them. */
  sharedCrds: KubeObject[];
  deployments: { name: string; live?: Deployment }[];
  catalog?: CatalogSource;
  manifest?: PackageManifest;
}

/** @param catalogs Reads PackageManifests, which cannot be watched. */
export async function readIntent(
  policy: OperatorPolicy,
  request: Request,
  reader: ClusterReader,
  catalogs: ClusterReader,
): Promise<{ intent: Intent; manifest?: PackageManifest }> {
  const { name, sourceNamespace = 'default' } = request.subscription;
  const { apiVersion, kind } = OLM_KINDS.Subscription;
  if (policy.spec.complianceType !== 'mustnothave' && !(await reader.resolve(apiVersion, kind))) {
    throw new InvalidOperatorPolicy(
      `the cluster does not serve ${kind} (${apiVersion}): install the Operator Lifecycle Manager`,
    );
  }
  const manifest = await get<PackageManifest>(catalogs, OLM_KINDS.PackageManifest, name, sourceNamespace);
  const known = policy.status?.relatedObjects?.find(
    ({ object, properties }) => object.kind === kind && object.metadata.name === name && properties?.uid,
  );
  const namespace =
    namespaceFor(request, manifest, known?.object.metadata.namespace) ??
    (await reader.get(KINDS.Namespace, OPENSHIFT_OPERATORS))?.metadata.name;
  const existing = namespace
    ? await get<Subscription>(reader, OLM_KINDS.Subscription, name, namespace)
    : undefined;
  return { intent: intentOf(policy, request, { namespace, manifest, existing }), manifest };
}

export async function readScene(
  intent: Intent,
  manifest: PackageManifest | undefined,
  reader: ClusterReader,
): Promise<Scene> {
  const { name, namespace, spec } = intent;
  const label = partsLabel(intent);
  // The Subscription comes first. Whatever it tells of was there before it said so.
  const subscriptions = await list<Subscription>(reader, OLM_KINDS.Subscription, namespace);
  const subscription = subscriptions.find(({ metadata }) => metadata.name === name);
  const [groups, plans, allCsvs, crds, home, catalog] = await Promise.all([
    list<OperatorGroup>(reader, OLM_KINDS.OperatorGroup, namespace),
    list<InstallPlan>(reader, OLM_KINDS.InstallPlan, namespace),
    list<ClusterServiceVersion>(reader, OLM_KINDS.ClusterServiceVersion, namespace),
    list(reader, KINDS.CustomResourceDefinition, undefined, label),
    reader.get(KINDS.Namespace, namespace),
    spec.source && spec.sourceNamespace
      ? get<CatalogSource>(reader, OLM_KINDS.CatalogSource, spec.source, spec.sourceNamespace)
      : undefined,
  ]);
  const csvs = allCsvs.filter((each) => hasLabel(each, label));
  const csv = csvs.find(({ metadata }) => metadata.name === subscription?.status?.installedCSV);
  const deployments = await Promise.all(
    (csv?.spec?.install?.spec?.deployments ?? []).map(async (each) => ({
      name: each.name,
      live: await reader.get(KINDS.Deployment, each.name, namespace),
    })),
  );
  const copy = allCsvs.find((each) => isCopyOf(name, each));
  const seen = {
    groups,
    subscriptions,
    subscription,
    plans,
    csvs,
    csv,
    hasCurrentCsv: allCsvs.some(({ metadata }) => metadata.name === subscription?.status?.currentCSV),
    copy,
    crds,
    sharedCrds: await sharedAmong(crds, intent, reader),
    deployments,
    catalog,
    manifest,
  };
  return { ...seen, hasNamespace: home !== undefined, revised: await revisions(intent, seen, reader) };
}

/** An operator's label stays on a CRD after the operator has gone, so only its ClusterServiceVersion tells. */
async function sharedAmong(crds: KubeObject[], intent: Intent, reader: ClusterReader): Promise<KubeObject[]> {
  if (intent.wanted || intent.removal.customResourceDefinitions !== 'Delete') return [];
  const labels = new Set(crds.flatMap(({ metadata }) => Object.keys(metadata.labels ?? {})));
  const inUse: string[] = [];
  for (const label of labels) {
    if (!label.startsWith(PARTS_PREFIX) || label === partsLabel(intent)) continue;
    const csvs = await list(reader, OLM_KINDS.ClusterServiceVersion, undefined, label);
    if (csvs.length > 0) inUse.push(label);
  }
  return crds.filter((crd) => inUse.some((label) => hasLabel(crd, label)));
}

function isCopyOf(name: string, csv: ClusterServiceVersion): boolean {
  const properties = csv.metadata.annotations?.['operatorframework.io/properties'];
  return hasLabel(csv, COPIED_FROM) && packagesIn(properties, 'olm.package').includes(name);
}

async function revisions(
  intent: Intent,
  { groups, subscription }: Pick<Scene, 'groups' | 'subscription'>,
  reader: ClusterReader,
): Promise<Scene['revised']> {
  async function unlessFutile<T extends KubeObject>(
    resource: Resource,
    live: T,
    wanted: T,
  ): Promise<T | undefined> {
    if (sameJson(live, wanted)) return undefined;
    try {
      return sameJson(comparable(await reader.dryRunUpdate(resource, wanted)), comparable(live))
        ? undefined
        : wanted;
    } catch (error) {
      // The refusal comes again with the write, if there is one.
      if (isRefusal(error)) return wanted;
      throw error;
    }
  }
  if (!intent.wanted) return {};
  const group = groups.find((each) => intent.group && isOwnGroup(intent, each));
  return {
    group:
      group && (await unlessFutile(OLM_KINDS.OperatorGroup, { spec: {}, ...group }, groupFor(intent, group))),
    subscription:
      subscription &&
      (await unlessFutile(OLM_KINDS.Subscription, subscription, subscriptionFor(intent, subscription))),
  };
}

function hasLabel({ metadata }: KubeObject, label: string): boolean {
  return metadata.labels?.[label] !== undefined;
}

async function get<T extends KubeObject>(
  reader: ClusterReader,
  { apiVersion, kind }: Resource,
  name: string,
  namespace: string,
): Promise<T | undefined> {
  const resource = await reader.resolve(apiVersion, kind);
  return resource && ((await reader.get(resource, name, namespace)) as T | undefined);
}

async function list<T extends KubeObject>(
  reader: ClusterReader,
  { apiVersion, kind }: Resource,
  namespace: string | undefined,
  label?: string,
): Promise<T[]> {
  const resource = await reader.resolve(apiVersion, kind);
  const all = (resource ? await reader.list(resource, namespace, { labelSelector: label }) : []) as T[];
  return all
    .filter((each) => !label || hasLabel(each, label))
    .sort((a, b) => compareNames(a.metadata.name, b.metadata.name));
}
