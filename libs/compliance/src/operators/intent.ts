// What a policy wants of one cluster: its request, with the defaults that the cluster supplies.
import { digest, OLM_KINDS, type OperatorPolicy, type OperatorPolicySpec } from '#api';
import type { Fields } from '../comparison/fields.js';
import { satisfies } from '../comparison/values.js';
import { channelOf, type OperatorGroup, type PackageManifest, type Subscription } from './olm.js';
import { InvalidOperatorPolicy, type Request } from './request.js';

/** A label and an annotation on a Subscription, by which OCM's controller finds the policy behind it. */
const MANAGED = 'operatorpolicy.policy.open-cluster-management.io/managed';
const SUGGESTED_NAMESPACE = 'operatorframework.io/suggested-namespace';
const NO_DEFAULTS = 'the subscription defaults could not be determined because';

/** Which versions an enforced policy lets OLM install for its Subscription. */
export interface Consent {
  name: string;
  namespace: string;
  /** Empty for any. */
  versions: string[];
  upgrades: boolean;
}

export interface Intent extends Consent {
  /** The policy, as `namespace.name`. */
  policy: string;
  enforce: boolean;
  /** False for mustnothave. */
  wanted: boolean;
  /** Of the Subscription. The three are empty only for an operator that is not wanted. */
  spec: Fields & { source: string; sourceNamespace: string; channel: string };
  group?: { name: string; spec: Fields & { targetNamespaces?: string[] } };
  removal: Required<NonNullable<OperatorPolicySpec['removalBehavior']>>;
  /** Whether each situation leaves the policy Compliant. */
  tolerates: Record<keyof NonNullable<OperatorPolicySpec['complianceConfig']>, boolean>;
}

/** The operator's namespace. `known` is where an earlier evaluation found its Subscription. */
export function namespaceFor(
  { subscription }: Request,
  manifest: PackageManifest | undefined,
  known: string | undefined,
): string | undefined {
  const channel = channelOf(manifest, subscription.channel ?? manifest?.status?.defaultChannel ?? '');
  return (
    subscription.namespace ??
    known ??
    (channel?.currentCSVDesc?.annotations?.[SUGGESTED_NAMESPACE] || undefined)
  );
}

interface Defaults {
  namespace: string | undefined;
  manifest: PackageManifest | undefined;
  existing: Subscription | undefined;
}

export function intentOf({ metadata, spec }: OperatorPolicy, request: Request, defaults: Defaults): Intent {
  const { namespace: stated, ...subscription } = request.subscription;
  const wanted = spec.complianceType !== 'mustnothave';
  const origin = wanted ? originOf(request, defaults) : originAsFound(request, defaults.existing);
  const { namespace } = defaults;
  if (!namespace) throw new InvalidOperatorPolicy('namespace is required in spec.subscription');
  const { name: groupName, namespace: groupNamespace = namespace, ...groupSpec } = request.group ?? {};
  if (groupNamespace !== namespace) {
    throw new InvalidOperatorPolicy(
      `the namespace specified in spec.operatorGroup ('${groupNamespace}') must match the namespace used for the subscription ('${namespace}')`,
    );
  }
  const { versions } = request;
  const { startingCSV } = subscription;
  return {
    name: subscription.name,
    namespace,
    versions: versions.length > 0 && startingCSV ? [...versions, startingCSV] : versions,
    upgrades: spec.upgradeApproval === 'Automatic',
    policy: `${metadata.namespace}.${metadata.name}`,
    enforce: spec.remediationAction?.toLowerCase() === 'enforce',
    wanted,
    spec: { ...subscription, ...origin },
    group: groupName ? { name: groupName, spec: groupSpec } : undefined,
    ...settingsOf(spec),
  };
}

function settingsOf({
  removalBehavior,
  complianceConfig: config = {},
}: OperatorPolicySpec): Pick<Intent, 'removal' | 'tolerates'> {
  return {
    removal: {
      operatorGroups: 'DeleteIfUnused',
      subscriptions: 'Delete',
      clusterServiceVersions: 'Delete',
      customResourceDefinitions: 'Keep',
      ...removalBehavior,
    },
    tolerates: {
      catalogSourceUnhealthy: config.catalogSourceUnhealthy !== 'NonCompliant',
      deploymentsUnavailable: config.deploymentsUnavailable === 'Compliant',
      upgradesAvailable: config.upgradesAvailable !== 'NonCompliant',
      deprecationsPresent: config.deprecationsPresent !== 'NonCompliant',
      minorChannelUpgradeAvailable: config.minorChannelUpgradeAvailable !== 'NonCompliant',
    },
  };
}

type Origin = Pick<Intent['spec'], 'source' | 'sourceNamespace' | 'channel'>;

function originAsFound({ subscription }: Request, existing: Subscription | undefined): Origin {
  const { source = '', sourceNamespace = '', channel = '' } = { ...existing?.spec, ...subscription };
  return { source, sourceNamespace, channel };
}

function originOf(request: Request, { manifest, existing }: Defaults): Origin {
  const { source, sourceNamespace, channel, namespace } = request.subscription;
  if (source && sourceNamespace && channel && namespace) return { source, sourceNamespace, channel };
  if (!manifest && existing) return originAsFound(request, existing);
  if (!manifest) throw new InvalidOperatorPolicy(`${NO_DEFAULTS} the PackageManifest was not found`, true);

  const { catalogSource, catalogSourceNamespace, defaultChannel } = manifest.status ?? {};
  if (!catalogSource || !catalogSourceNamespace)
    throw new InvalidOperatorPolicy(`${NO_DEFAULTS} the PackageManifest didn't specify a catalog`, true);
  if (
    !isFrom(manifest, {
      source: catalogSource,
      sourceNamespace: catalogSourceNamespace,
      ...request.subscription,
    })
  ) {
    throw new InvalidOperatorPolicy(
      `${NO_DEFAULTS} the catalog specified in the policy does not match what was found in the PackageManifest on the cluster`,
      true,
    );
  }
  const chosen = channel ?? defaultChannel;
  if (!chosen) {
    throw new InvalidOperatorPolicy(
      "the default channel could not be determined because the PackageManifest didn't specify one",
    );
  }
  return { source: catalogSource, sourceNamespace: catalogSourceNamespace, channel: chosen };
}

/** Several catalogs may have a package of one name, and the server shows any one of them. */
export function isFrom(
  { status }: PackageManifest,
  { source, sourceNamespace }: Omit<Origin, 'channel'>,
): boolean {
  return status?.catalogSource === source && status.catalogSourceNamespace === sourceNamespace;
}

export function allows({ versions }: Consent, csv: string): boolean {
  return versions.length === 0 || versions.includes(csv);
}

/** The Subscription as it should be. Only an enforced policy has a say in how its plans are approved. */
export function subscriptionFor(intent: Intent, live?: Subscription): Subscription {
  const { apiVersion, kind } = OLM_KINDS.Subscription;
  const { name, namespace, upgrades, versions } = intent;
  const base = live ?? { apiVersion, kind, metadata: { name, namespace } };
  const spec = withFields(live?.spec, intent.spec);
  if (!intent.enforce) return { ...base, spec };
  const metadata = {
    ...base.metadata,
    labels: { [MANAGED]: '', ...live?.metadata.labels },
    annotations: { ...live?.metadata.annotations, [MANAGED]: intent.policy },
  };
  const installPlanApproval = upgrades && versions.length === 0 ? 'Automatic' : 'Manual';
  return { ...base, metadata, spec: { ...spec, installPlanApproval } };
}

/** The OperatorGroup as it should be. */
export function groupFor({ group, namespace }: Intent, live?: OperatorGroup): OperatorGroup {
  if (live) return group ? { ...live, spec: withFields(live.spec ?? {}, group.spec) } : live;
  const { apiVersion, kind } = OLM_KINDS.OperatorGroup;
  // OCM knows a default group by its generateName. With a fixed name, two policies cannot each make one.
  const usual = { name: `${namespace}-${digest(namespace).slice(0, 5)}`, generateName: `${namespace}-` };
  const metadata = { ...(group ? { name: group.name } : usual), namespace };
  return { apiVersion, kind, metadata, spec: group?.spec ?? {} };
}

/** Whether it is the group that the policy names, or with none named one that a policy would make. */
export function isOwnGroup({ group, namespace }: Intent, { metadata }: OperatorGroup): boolean {
  return group ? metadata.name === group.name : metadata.generateName === `${namespace}-`;
}

/** Each stated field replaces the live one whole, unless the two mean the same. */
function withFields(live: Fields | undefined, stated: Fields): Fields {
  const differing = Object.entries(stated).filter(
    ([key, value]) => !satisfies(value, live?.[key], { exact: true, absent: 'zerosAndText' }),
  );
  return { ...live, ...Object.fromEntries(differing) };
}
