// An OperatorPolicy's rendered fields, checked. The faults have OCM's words where OCM finds them too.
import { isRecord, type OperatorPolicySpec } from '#api';
import { ENCRYPTED_PREFIX } from '#templates';
import type { Fields } from '../comparison/fields.js';

/** The policy cannot be evaluated as it stands. One that `mayPass` can be mended by a change on the cluster alone. */
export class InvalidOperatorPolicy extends Error {
  constructor(
    message: string,
    readonly mayPass = false,
  ) {
    super(message);
  }
}

export interface Request {
  subscription: {
    name: string;
    namespace?: string;
    source?: string;
    sourceNamespace?: string;
    channel?: string;
    startingCSV?: string;
    config?: Fields;
  };
  group?: Fields & { name: string; namespace?: string; targetNamespaces?: string[] };
  versions: string[];
}

const TYPES = {
  text: (value: unknown) => typeof value === 'string',
  'a map': isRecord,
  'true or false': (value: unknown) => typeof value === 'boolean',
  'a list of texts': (value: unknown) =>
    Array.isArray(value) && value.every((item) => typeof item === 'string'),
};

type Shape = Partial<Record<string, keyof typeof TYPES>>;

const SUBSCRIPTION: Shape = {
  name: 'text',
  namespace: 'text',
  source: 'text',
  sourceNamespace: 'text',
  channel: 'text',
  startingCSV: 'text',
  installPlanApproval: 'text',
  config: 'a map',
};
const GROUP: Shape = {
  name: 'text',
  namespace: 'text',
  targetNamespaces: 'a list of texts',
  selector: 'a map',
  serviceAccountName: 'text',
  staticProvidedAPIs: 'true or false',
  upgradeStrategy: 'text',
};
const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** @param quote Gives a value as a message may show it. */
export function readRequest(
  rendered: Partial<Record<keyof OperatorPolicySpec, unknown>>,
  quote: (value: string) => string,
): Request {
  const { installPlanApproval, ...fields } = statedFields(
    'subscription',
    rendered.subscription,
    SUBSCRIPTION,
  );
  const subscription = fields as Request['subscription'];
  const { name, namespace } = subscription;
  if (!DNS_LABEL.test(name)) {
    const rule = 'use up to 63 lower-case letters, digits and "-", with a letter or digit at each end';
    throw new InvalidOperatorPolicy(`the name ${quote(name)} used for the subscription is invalid: ${rule}`);
  }
  // Text that rendered to nothing must not send the operator to the default namespace.
  if ((rendered.subscription as Fields).namespace === '' || (namespace && !DNS_LABEL.test(namespace))) {
    throw new InvalidOperatorPolicy(
      `the namespace ${quote(namespace ?? '')} used for the subscription is not a valid namespace identifier`,
    );
  }
  if (installPlanApproval)
    throw new InvalidOperatorPolicy('installPlanApproval is prohibited in spec.subscription');

  const group =
    rendered.operatorGroup == null ? undefined : statedFields('operatorGroup', rendered.operatorGroup, GROUP);
  return { subscription, group: group as Request['group'], versions: versionsIn(rendered.versions ?? []) };
}

/** What every cluster would refuse in a policy, whatever its templates and encrypted values come to there. */
export function faultBeforeRendering({ subscription, operatorGroup }: Fields): string | undefined {
  const isOpen = (value: unknown): boolean =>
    typeof value === 'string' && (value.includes('{{') || value.includes(ENCRYPTED_PREFIX));
  const spelt = (fields: unknown): unknown => {
    if (isOpen(fields)) return { name: 'any' };
    if (!isRecord(fields)) return fields;
    const entries = Object.entries(fields)
      .filter(([key]) => !isOpen(key))
      .map(([key, value]) => [key, !isOpen(value) ? value : key === 'name' ? 'any' : null]);
    return Object.fromEntries(entries);
  };
  try {
    readRequest(
      { subscription: spelt(subscription), operatorGroup: spelt(operatorGroup) },
      (value) => `'${value}'`,
    );
    return undefined;
  } catch (error) {
    if (error instanceof InvalidOperatorPolicy) return error.message;
    throw error;
  }
}

/** Without the empty ones, which OLM's types cannot tell from absent ones. */
function statedFields(key: string, value: unknown, shape: Shape): Fields {
  const invalid = (problem: string): Error =>
    new InvalidOperatorPolicy(`the policy spec.${key} is invalid: ${problem}`);
  if (!isRecord(value)) throw invalid('it must be a map');
  const stated = Object.entries(value).filter(([name, item]) => {
    const type = Object.hasOwn(shape, name) ? shape[name] : undefined;
    if (!type) throw invalid(`json: unknown field ${JSON.stringify(name)}`);
    if (item != null && !TYPES[type](item)) throw invalid(`${name} must be ${type}`);
    return item && (typeof item !== 'object' || Object.keys(item).length > 0);
  });
  if (!value.name) throw new InvalidOperatorPolicy(`name is required in spec.${key}`);
  return Object.fromEntries(stated);
}

/** An entry may hold several, with commas between them. */
function versionsIn(entries: unknown): string[] {
  if (!TYPES['a list of texts'](entries))
    throw new InvalidOperatorPolicy('the policy spec.versions is invalid: it must be a list of texts');
  return entries.flatMap((entry) => entry.split(',').flatMap((version) => version.trim() || []));
}
