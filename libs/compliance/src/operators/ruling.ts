// What is found of one part of an operator. Types, reasons and messages are OCM's, which users' alerts match on.
import type { ConditionUpdate, KubeObject, RelatedObject, Resource } from '#api';
import type { Write } from '../evaluation.js';
import { OUTCOMES } from '../findings.js';
import { NO_NAME } from '../pruning.js';

export const CONDITION_TYPES = {
  Policy: 'ValidPolicySpec',
  OperatorGroup: 'OperatorGroupCompliant',
  Subscription: 'SubscriptionCompliant',
  InstallPlan: 'InstallPlanCompliant',
  ClusterServiceVersion: 'ClusterServiceVersionCompliant',
  CustomResourceDefinition: 'CustomResourceDefinitionCompliant',
  Deployment: 'DeploymentCompliant',
  CatalogSource: 'CatalogSourcesUnhealthy',
  Deprecations: 'NoDeprecations',
  MinorChannel: 'MinorChannelUpgradeAvailable',
} as const;

export type Part = keyof typeof CONDITION_TYPES;

export interface Ruling {
  part: Part;
  isMet: boolean;
  reason: string;
  message: string;
  rows: RelatedObject[];
  /** Where the condition is not the part's usual one. */
  condition?: Pick<ConditionUpdate, 'type' | 'status'>;
  /** What an enforced policy does about it. */
  remedy?: Remedy;
}

export interface Remedy {
  verb: Write['verb'];
  resource: Resource;
  objects: KubeObject[];
  /** The message once that is done. */
  done: string;
}

export function met(part: Part, reason: string, message: string, rows: RelatedObject[] = []): Ruling {
  return { part, isMet: true, reason, message, rows };
}

export function unmet(...facts: Parameters<typeof met>): Ruling {
  return { ...met(...facts), isMet: false };
}

export function conditionOf({ part, isMet, reason, message, condition }: Ruling): ConditionUpdate {
  // The catalog's condition is the one that is True when something is wrong.
  const status = isMet === (part !== 'CatalogSource') ? 'True' : 'False';
  return { type: CONDITION_TYPES[part], status, reason, message, ...condition };
}

/** With no verdict, the object is only listed. */
export function row(
  { apiVersion, kind, metadata: { name, namespace, uid } }: KubeObject,
  verdict: boolean | 'Inapplicable' | undefined,
  reason: string,
): RelatedObject {
  const compliant = typeof verdict === 'boolean' ? (verdict ? 'Compliant' : 'NonCompliant') : verdict;
  const object = { apiVersion, kind, metadata: { name, namespace } };
  return { object, compliant, reason, ...(uid && { properties: { uid } }) };
}

/** Stands for an object that does not exist, or with no name for any of its kind. */
export function absent({ apiVersion, kind }: Resource, namespace?: string, name = NO_NAME): KubeObject {
  return { apiVersion, kind, metadata: { name, namespace } };
}

export const ROW_REASONS = {
  found: OUTCOMES.asSpecified.rowReason,
  missing: OUTCOMES.notFound.rowReason,
  differs: OUTCOMES.notAsSpecified.rowReason,
  unwanted: OUTCOMES.found.rowReason,
  gone: OUTCOMES.missingAsExpected.rowReason,
};

export function missing(part: Part, objects: KubeObject[]): Ruling {
  const rows = objects.map((object) => row(object, false, ROW_REASONS.missing));
  return unmet(part, `${part}Missing`, `the ${part} required by the policy was not found`, rows);
}

export function tooManyGroups(groups: KubeObject[]): Ruling {
  const rows = groups.map((group) =>
    row(group, false, 'There is more than one OperatorGroup in this namespace'),
  );
  return unmet(
    'OperatorGroup',
    'TooManyOperatorGroups',
    'there is more than one OperatorGroup in the namespace',
    rows,
  );
}
