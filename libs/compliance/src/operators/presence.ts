// The rulings of a musthave policy.
import { findCondition, KINDS, OLM_KINDS, type Condition, type KubeObject, type Resource } from '#api';
import { ruleDeprecations, ruleMinorChannel } from './advisories.js';
import { allows, groupFor, isOwnGroup, subscriptionFor, type Consent, type Intent } from './intent.js';
import { COPIED_FROM, trueCondition, type ClusterServiceVersion, type Subscription } from './olm.js';
import { rulePlan } from './plans.js';
import { absent, CONDITION_TYPES, met, missing, row, ROW_REASONS, tooManyGroups, unmet } from './ruling.js';
import type { Part, Ruling } from './ruling.js';
import type { Scene } from './scene.js';

export const UNSATISFIABLE = 'ConstraintsNotSatisfiable';
export const VALID = met('Policy', 'PolicyValidated', 'the policy spec is valid');
export const NO_CRDS = met(
  'CustomResourceDefinition',
  'RelevantCRDNotFound',
  'no CRDs were found for the operator',
  [
    row(
      absent(KINDS.CustomResourceDefinition),
      'Inapplicable',
      'No relevant CustomResourceDefinitions found',
    ),
  ],
);

export interface Surroundings {
  /** What the cluster's other enforced policies consent to. */
  others: readonly Consent[];
  /** The policy's conditions so far. */
  earlier: readonly Condition[] | undefined;
}

/** In the order in which their remedies are due. */
export function rulePresence(intent: Intent, scene: Scene, { others, earlier }: Surroundings): Ruling[] {
  const copy = intent.group?.spec.targetNamespaces ? undefined : scene.copy;
  const advisories = [
    ...ruleDeprecations(intent, scene.manifest, copy ?? scene.csv),
    ruleMinorChannel(intent, scene.manifest),
  ];
  if (copy) return [VALID, ...ruleCopy(intent, copy), ...advisories];
  const group = ruleGroup(intent, scene);
  return [
    scene.hasNamespace ? VALID : missingNamespace(intent),
    group,
    ruleSubscription(intent, scene, group.isMet),
    rulePlan(intent, scene, others),
    scene.csv ? ruleVersion(intent, scene.csv) : missingVersion(intent, scene),
    ruleCrds(scene),
    ruleDeployments(intent, scene),
    ruleCatalog(intent, scene, earlier),
    ...advisories,
  ];
}

function missingNamespace({ namespace }: Intent): Ruling {
  const objects = [absent(KINDS.Namespace, undefined, namespace)];
  return {
    ...unmet('Policy', 'InvalidPolicySpec', `the operator namespace ('${namespace}') does not exist`),
    remedy: { verb: 'create', resource: KINDS.Namespace, objects, done: VALID.message },
  };
}

function toCreate(part: Part, resource: Resource, object: KubeObject): Ruling {
  const done = `the ${part} required by the policy was created`;
  return { ...missing(part, [object]), remedy: { verb: 'create', resource, objects: [object], done } };
}

function differing(part: Part, live: KubeObject): Ruling {
  const rows = [row(live, false, ROW_REASONS.differs)];
  return unmet(part, `${part}Mismatch`, `the ${part} found on the cluster does not match the policy`, rows);
}

function toUpdate(part: Part, resource: Resource, revised: KubeObject): Ruling {
  const done = `the ${part} was updated to match the policy`;
  return { ...differing(part, revised), remedy: { verb: 'update', resource, objects: [revised], done } };
}

function matching(part: Part, live: KubeObject): Ruling {
  const rows = [row(live, true, ROW_REASONS.found)];
  return met(part, `${part}Matches`, `the ${part} matches what is required by the policy`, rows);
}

function ruleGroup(intent: Intent, { groups, revised }: Scene): Ruling {
  const [group, second] = groups;
  if (!group) return toCreate('OperatorGroup', OLM_KINDS.OperatorGroup, groupFor(intent));
  if (second) return tooManyGroups(groups);
  if (revised.group) return toUpdate('OperatorGroup', OLM_KINDS.OperatorGroup, revised.group);
  const found = matching('OperatorGroup', group);
  if (isOwnGroup(intent, group)) return found;
  if (!intent.group) {
    const message =
      'the policy does not specify an OperatorGroup but one already exists in the namespace - assuming that OperatorGroup is correct';
    return { ...found, reason: 'PreexistingOperatorGroupFound', message };
  }
  // A second group would break every operator in the namespace.
  const other = differing('OperatorGroup', group);
  return { ...other, rows: [...other.rows, row(groupFor(intent), false, ROW_REASONS.missing)] };
}

function ruleSubscription(intent: Intent, { subscription, revised }: Scene, hasGroup: boolean): Ruling {
  const resource = OLM_KINDS.Subscription;
  if (!subscription) {
    const wanted = subscriptionFor(intent);
    return hasGroup ? toCreate('Subscription', resource, wanted) : missing('Subscription', [wanted]);
  }
  if (revised.subscription) return toUpdate('Subscription', resource, revised.subscription);
  const failure = trueCondition(subscription, 'ResolutionFailed');
  const { reason = 'ResolutionFailed', message = '' } = failure ?? {};
  // OLM resolves a namespace as a whole, and puts one Subscription's trouble on them all.
  if (!failure || (reason === UNSATISFIABLE && !mentions(message, subscription)))
    return matching('Subscription', subscription);
  // OLM lists the constraints in another order each time.
  const text =
    reason === UNSATISFIABLE
      ? 'constraints not satisfiable: refer to the Subscription for more details'
      : message;
  return unmet('Subscription', reason, text, [row(subscription, false, reason)]);
}

function mentions(message: string, { metadata: { name, namespace } }: Subscription): boolean {
  return [...message.matchAll(/(?:subscription|package) (?=([^\s,:]+))/g)].some(
    ([, named]) => named === name || named === `${namespace}/${name}`,
  );
}

function ruleVersion(intent: Intent, csv: ClusterServiceVersion): Ruling {
  const subject = `ClusterServiceVersion (${csv.metadata.name})`;
  if (!allows(intent, csv.metadata.name)) {
    const text = `${subject} is not an approved version`;
    return unmet('ClusterServiceVersion', 'UnapprovedVersion', text, [row(csv, false, text)]);
  }
  const { phase, reason, message = '' } = csv.status ?? {};
  const rule = phase === 'Succeeded' ? met : unmet;
  return rule('ClusterServiceVersion', reason || 'Unknown', `${subject} - ${message}`, [versionRow(csv)]);
}

function versionRow(csv: ClusterServiceVersion): Ruling['rows'][number] {
  return row(csv, csv.status?.phase === 'Succeeded', csv.status?.reason ?? '');
}

function missingVersion({ name, namespace }: Intent, { csvs, subscription }: Scene): Ruling {
  const ruling = missing('ClusterServiceVersion', [absent(OLM_KINDS.ClusterServiceVersion, namespace, name)]);
  return csvs.length > 0 && !subscription?.status?.installedCSV
    ? { ...ruling, rows: csvs.map(versionRow) }
    : ruling;
}

/** A second Subscription could never be resolved, so the operator counts as installed and nothing is written. */
function ruleCopy(intent: Intent, copy: ClusterServiceVersion): Ruling[] {
  const home = copy.metadata.labels?.[COPIED_FROM];
  const message = `the operator is installed in namespace ${home} and is available via AllNamespaces mode`;
  const elsewhere = (part: Part): Ruling => met(part, 'ExistingInstallation', message);
  return [
    ...(['OperatorGroup', 'Subscription', 'InstallPlan'] as const).map(elsewhere),
    ruleVersion(intent, copy),
    ...(['CustomResourceDefinition', 'Deployment', 'CatalogSource'] as const).map(elsewhere),
  ];
}

function ruleCrds({ crds }: Scene): Ruling {
  if (crds.length === 0) return NO_CRDS;
  const rows = crds.map((crd) => row(crd, true, ROW_REASONS.found));
  return met('CustomResourceDefinition', 'RelevantCRDFound', 'there are CRDs present for the operator', rows);
}

function ruleDeployments({ namespace, tolerates }: Intent, { csv, deployments }: Scene): Ruling {
  if (!csv) {
    const message = 'there are no relevant deployments because the ClusterServiceVersion is missing';
    const none = row(absent(KINDS.Deployment), 'Inapplicable', 'No relevant deployments found');
    return met('Deployment', 'NoRelevantDeployments', message, [none]);
  }
  const isMet = tolerates.deploymentsUnavailable;
  const excuse = isMet
    ? ' (policy compliance is not impacted due to spec.complianceConfig.deploymentsUnavailable)'
    : '';
  const down = deployments.filter(({ live }) => live?.status?.unavailableReplicas).map(({ name }) => name);
  const rows = deployments.map(({ name, live }) => {
    if (!live) return row(absent(KINDS.Deployment, namespace, name), false, ROW_REASONS.missing);
    return down.includes(name)
      ? row(live, isMet, `Deployment Unavailable${excuse}`)
      : row(live, true, 'Deployment Available');
  });
  if (down.length > 0) {
    const message = `the deployments ${down.join(', ')} do not have their minimum availability`;
    return { ...met('Deployment', 'DeploymentsUnavailable', message, rows), isMet };
  }
  return deployments.some(({ live }) => live)
    ? met(
        'Deployment',
        'DeploymentsAvailable',
        'all operator Deployments have their minimum availability',
        rows,
      )
    : met('Deployment', 'NoExistingDeployments', 'no existing operator Deployments', rows);
}

function ruleCatalog(
  { spec, tolerates }: Intent,
  { catalog }: Scene,
  earlier: Surroundings['earlier'],
): Ruling {
  const object = absent(OLM_KINDS.CatalogSource, spec.sourceNamespace, spec.source);
  const found = (isMet: boolean, reason: string, message: string, rowReason: string): Ruling => ({
    ...met('CatalogSource', reason, message, [row(object, isMet, rowReason)]),
    isMet,
  });
  const isExcused = tolerates.catalogSourceUnhealthy;
  if (!catalog)
    return found(
      isExcused,
      'CatalogSourcesNotFound',
      `CatalogSource '${spec.source}' was not found`,
      ROW_REASONS.missing,
    );
  const state = catalog.status?.connectionState;
  if (state?.lastObservedState === 'READY')
    return found(true, 'CatalogSourcesFound', 'CatalogSource was found', ROW_REASONS.found);
  if (state) {
    const message = 'CatalogSource was found but is unhealthy';
    return found(isExcused, 'CatalogSourcesFoundUnhealthy', message, `${ROW_REASONS.found} but is unhealthy`);
  }
  // Until OLM has tried to connect, the last word on the catalog stands.
  const message = 'could not determine last observed state of CatalogSource';
  const unknown = found(false, 'LastObservedUnknown', message, 'Resource found but current state is unknown');
  const last = findCondition(earlier, CONDITION_TYPES.CatalogSource);
  return last && last.status !== 'Unknown'
    ? { ...unknown, isMet: last.status === 'False', reason: last.reason, message: last.message }
    : { ...unknown, condition: { type: 'CatalogSourcesUnknownState', status: 'True' } };
}
