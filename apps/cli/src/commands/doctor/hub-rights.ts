import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import {
  KINDS,
  stringifyJson,
  type Policy,
  type PolicyAutomation,
  type PolicySet,
  type Resource,
} from '#api';
import type { KubeClient } from '#kube';
import { listOf } from '#planner/words';
import type { PolicyRule } from '../../membership/access.js';
import { chartPath } from '../../membership/charts.js';
import { orElse, type Examination, type Finding } from './examination.js';

type HubRights = Record<'everywhere' | 'builtinPlacement' | 'ownNamespace', PolicyRule[]>;

interface Right {
  verb: string;
  group: string;
  /** With its subresource, as in a rule. */
  resource: string;
  name?: string;
  namespace?: string;
}

const ADMISSION_BINDING: Resource = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingAdmissionPolicyBinding',
  plural: 'validatingadmissionpolicybindings',
  namespaced: false,
};
const READS_A_SECRET = /\{\{hub[^}]{0,200}(fromSecret|copySecretData)/;

export async function checkHubRights({ client, flags, hub, roots }: Examination): Promise<Finding[]> {
  const user = flags.hubUser ?? hub?.user;
  if (!user) {
    return [
      {
        status: 'skipped',
        message: 'Found no hub from the chart.',
        remedy: 'Name its user with --hub-user.',
      },
    ];
  }
  const rights = parse(readFileSync(chartPath('tranche-hub/files/hub-rights.yaml'), 'utf8')) as HubRights;
  const lacking = await refused(client, user, [
    ...rightsIn(rights.everywhere),
    ...rightsIn(hub?.externalPlacement ? [] : rights.builtinPlacement),
    ...rightsIn(hub ? rights.ownNamespace : [], hub?.namespace),
  ]);
  const unreadable = await refused(client, user, await secretRights(client, await roots()));
  const isAdmin = await may(client, user, { verb: '*', group: '*', resource: '*' });
  return orElse(
    [
      lacking.length > 0 && {
        status: 'problem',
        message: `${user} may not ${listOf(
          lacking.map(({ verb, resource }) => `${verb} ${resource}`),
          8,
        )}.`,
        remedy: "Upgrade the hub's chart, which restores its roles.",
      },
      unreadable.length > 0 && {
        status: 'problem',
        message: `Policies or automations need Secrets, service accounts or jobs in ${listOf(unreadable.map(({ namespace = '' }) => namespace))}, which the hub may not read.`,
        remedy: "Add each to policyNamespaces in the hub chart's values.",
      },
      isAdmin && {
        status: 'warning',
        message: `${user} is cluster-admin.`,
        remedy: "Bind it to the chart's roles only.",
      },
    ],
    `${user} has the rights that it needs.`,
  );
}

export async function checkAdmission({ client }: Examination): Promise<Finding[]> {
  const rules = readFileSync(chartPath('tranche-hub/files/admission.yaml'), 'utf8');
  const wanted = Object.keys(parse(rules) as object).map((name) => `tranche-${name}`);
  const bound = (await client.list(ADMISSION_BINDING)).map(({ metadata }) => metadata.name);
  const missing = wanted.filter((name) => !bound.includes(name));
  return orElse(
    [
      missing.length > 0 && {
        status: 'warning',
        message: `Nothing enforces ${listOf(missing, 5)}, so RBAC alone confines users.`,
        remedy: "Install or upgrade the hub's chart with admission.enabled=true.",
      },
    ],
    "The chart's admission policies are bound.",
  );
}

function rightsIn(rules: PolicyRule[], namespace?: string): Right[] {
  return rules.flatMap(({ apiGroups: [group = ''], resources, resourceNames, verbs }) =>
    resources.flatMap((resource) =>
      verbs.map((verb) => ({ verb, group, resource, name: resourceNames?.[0], namespace })),
    ),
  );
}

async function secretRights(client: KubeClient, roots: readonly Policy[]): Promise<Right[]> {
  const sets = await client.list<PolicySet>(KINDS.PolicySet);
  const automations = await client.list<PolicyAutomation>(KINDS.PolicyAutomation);
  const needy = [
    ...roots.filter(needsSecrets),
    ...sets.filter(({ spec }) => namesSecret(spec.rolloutStrategy)),
    ...automations.filter(({ spec }) => spec.automationDef ?? namesSecret(spec.webhook)),
  ];
  const namespaces = new Set(needy.map(({ metadata }) => metadata.namespace));
  return [...namespaces].map((namespace) => ({ verb: 'list', group: '', resource: 'secrets', namespace }));
}

function needsSecrets({ spec }: Policy): boolean {
  return (
    Boolean(spec.hubTemplateOptions?.serviceAccountName) ||
    namesSecret(spec.rolloutStrategy) ||
    READS_A_SECRET.test(stringifyJson(spec['policy-templates'] ?? []))
  );
}

function namesSecret(settings: object = {}): boolean {
  return stringifyJson(settings).includes('"secretName"');
}

async function refused(client: KubeClient, user: string, rights: Right[]): Promise<Right[]> {
  const answers = await Promise.all(rights.map((right) => may(client, user, right)));
  return rights.filter((_, index) => !answers[index]);
}

async function may(client: KubeClient, user: string, right: Right): Promise<boolean> {
  const { apiVersion, kind } = KINDS.SubjectAccessReview;
  const [resource, subresource] = right.resource.split('/');
  const spec = {
    user,
    groups: ['system:authenticated'],
    resourceAttributes: { ...right, resource, subresource },
  };
  const review = { apiVersion, kind, metadata: { name: '' }, spec, status: { allowed: false } };
  return (await client.create(KINDS.SubjectAccessReview, review)).status.allowed;
}
