import {
  ANNOTATIONS,
  effectiveRemediation,
  GATEKEEPER_CONSTRAINTS_GROUP,
  GATEKEEPER_TEMPLATES_GROUP,
  groupOf,
  LABELS,
  type PolicyDependency,
  type PolicyTemplate,
  type Unstructured,
} from '#api';
import type { Assignment } from '#protocol';
import { recordOf, textOf } from '../fields.js';
import { waits } from './version.js';

/** What one of an assignment's templates should be on this cluster. */
export interface TemplatePlan {
  name: string;
  /** Its identity on the cluster. */
  key: string;
  /** With its remediation, and as yet nothing that is particular to this cluster. */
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

const plans = new WeakMap<Assignment, TemplatePlan[]>();

/** One plan for each template, in order. */
export function plansOf(assignment: Assignment): TemplatePlan[] {
  const planned = plans.get(assignment) ?? planTemplates(assignment);
  plans.set(assignment, planned);
  return planned;
}

function planTemplates(assignment: Assignment): TemplatePlan[] {
  const planned = assignment.content.spec['policy-templates'].map((template, index) =>
    plan(assignment, template, index),
  );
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

function plan(assignment: Assignment, template: PolicyTemplate, index: number): TemplatePlan {
  const action = waits(assignment) ? 'inform' : assignment.content.spec.remediationAction;
  const enforce = effectiveRemediation(action, template) === 'enforce';
  const definition = withRemediation(define(assignment, template.objectDefinition), action, enforce);
  const { dependencies, conflict } = mergeDependencies(
    assignment.content.spec.dependencies,
    template.extraDependencies,
  );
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
function define(assignment: Assignment, written: Record<string, unknown>): Unstructured {
  const { apiVersion, kind, metadata, status, ...body } = written;
  const { name, labels, annotations } = recordOf(metadata);
  const iv = assignment.content.annotations[ANNOTATIONS.encryptionIv];
  return {
    ...body,
    apiVersion: textOf(apiVersion),
    kind: textOf(kind),
    metadata: {
      name: textOf(name),
      labels: { ...(recordOf(labels) as Record<string, string>), [LABELS.policy]: assignment.policy },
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
