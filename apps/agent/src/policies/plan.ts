import {
  ANNOTATIONS,
  effectiveRemediation,
  GATEKEEPER_CONSTRAINTS_GROUP,
  GATEKEEPER_TEMPLATES_GROUP,
  groupOf,
  isWaiting,
  LABELS,
  type Policy,
  type PolicyDependency,
  type PolicyTemplate,
  type Unstructured,
} from '#api';
import { recordOf, textOf } from '../fields.js';

/** What one of a replica's templates should be on this cluster. */
export interface TemplatePlan {
  name: string;
  /** Its identity on the cluster. */
  key: string;
  /** With its labels and remediation, and as yet no namespace. */
  definition: Unstructured;
  enforce: boolean;
  tier: number;
  dependencies: PolicyDependency[];
  ignorePending: boolean;
  /** Why it cannot be applied. */
  fault?: string;
}

export function templateKey({ apiVersion, kind, metadata }: Unstructured): string {
  return `${groupOf(apiVersion)}/${kind}/${metadata.name}`;
}

const plans = new WeakMap<Policy, TemplatePlan[]>();

/** One plan for each template, in order. */
export function plansOf(replica: Policy): TemplatePlan[] {
  const planned = plans.get(replica) ?? planTemplates(replica);
  plans.set(replica, planned);
  return planned;
}

function planTemplates(replica: Policy): TemplatePlan[] {
  const planned = replica.spec['policy-templates'].map((template, index) => plan(replica, template, index));
  const fault = policyFault(planned);
  return fault ? planned.map((each) => ({ ...each, fault })) : planned;
}

/** A fault that stops every template. After an error on the hub, even their names may be unrendered. */
function policyFault(planned: TemplatePlan[]): string | undefined {
  const hubError = planned
    .map(({ definition }) => textOf(definition.metadata.annotations?.[ANNOTATIONS.hubTemplatesError]))
    .find(Boolean);
  const names = planned.map(({ name }) => name);
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  return (
    hubError ??
    (repeated && `There are duplicate names in configurationpolicies, please check the policy: ${repeated}`)
  );
}

function plan(replica: Policy, template: PolicyTemplate, index: number): TemplatePlan {
  const action = isWaiting(replica) ? 'inform' : replica.spec.remediationAction;
  const enforce = effectiveRemediation(action, template) === 'enforce';
  const definition = withRemediation(define(replica, template.objectDefinition), action, enforce);
  const { dependencies, conflict } = mergeDependencies(replica.spec.dependencies, template.extraDependencies);
  return {
    name: definition.metadata.name || `template-${index}`,
    key: templateKey(definition),
    definition,
    enforce,
    tier: template.executionTier ?? 0,
    dependencies,
    ignorePending: template.ignorePending ?? false,
    fault: faultOf(definition, index) ?? conflict,
  };
}

/** Keeps only the metadata that means something on another server, whatever was pasted into the template. */
function define(replica: Policy, written: Record<string, unknown>): Unstructured {
  const { apiVersion, kind, metadata, status, ...body } = written;
  const { name, labels, annotations } = recordOf(metadata);
  const cluster = replica.metadata.namespace ?? '';
  const iv = replica.metadata.annotations?.[ANNOTATIONS.encryptionIv];
  return {
    ...body,
    apiVersion: textOf(apiVersion),
    kind: textOf(kind),
    metadata: {
      name: textOf(name),
      labels: {
        ...(recordOf(labels) as Record<string, string>),
        [LABELS.policy]: replica.metadata.name,
        [LABELS.clusterName]: cluster,
        [LABELS.clusterNamespace]: cluster,
        'cluster-name': cluster,
        'cluster-namespace': cluster,
      },
      annotations: {
        ...(iv && { [ANNOTATIONS.encryptionIv]: iv }),
        ...(recordOf(annotations) as Record<string, string>),
      },
    },
  };
}

function withRemediation(
  definition: Unstructured,
  policyAction: string | undefined,
  enforce: boolean,
): Unstructured {
  const spec = recordOf(definition.spec);
  const group = groupOf(definition.apiVersion);
  const informOnly = textOf(spec.remediationAction).toLowerCase() === 'informonly';
  if (group === GATEKEEPER_TEMPLATES_GROUP || (!policyAction && !informOnly)) return definition;
  if (group !== GATEKEEPER_CONSTRAINTS_GROUP) {
    return { ...definition, spec: { ...spec, remediationAction: enforce ? 'enforce' : 'inform' } };
  }
  const { remediationAction, ...constraint } = spec;
  return { ...definition, spec: { ...constraint, enforcementAction: enforce ? 'deny' : 'warn' } };
}

function faultOf({ apiVersion, kind, metadata }: Unstructured, index: number): string | undefined {
  const field = `spec.policy-templates[${index}].objectDefinition`;
  if (!apiVersion || !kind)
    return `Failed to decode policy template: ${field} needs an apiVersion and a kind`;
  if (!metadata.name) return `Failed to parse or get name from policy template: set ${field}.metadata.name`;
  return undefined;
}

/** Within the policy's own list the first word on a target stands. A template may not contradict it. */
function mergeDependencies(
  shared: PolicyDependency[] = [],
  extra: PolicyDependency[] = [],
): { dependencies: PolicyDependency[]; conflict?: string } {
  const byTarget = new Map<string, PolicyDependency>();
  let conflict: string | undefined;
  for (const [index, dependency] of [...shared, ...extra].entries()) {
    const { apiVersion = '', kind, namespace, name, compliance } = dependency;
    const target = [groupOf(apiVersion), kind, namespace, name].join('/');
    const earlier = byTarget.get(target);
    if (!earlier) byTarget.set(target, dependency);
    else if (index >= shared.length && earlier.compliance !== compliance) {
      conflict ??= `dependency on ${name} has conflicting compliance states: ${earlier.compliance} and ${compliance}`;
    }
  }
  return { dependencies: [...byTarget.values()], conflict };
}
