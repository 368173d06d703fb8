import { isRecord } from './json.js';
import type { PolicySpec, PolicyTemplate } from './kinds/policy.js';
import { groupOf } from './resources.js';

export type Remediation = 'inform' | 'enforce';

export const GATEKEEPER_CONSTRAINTS_GROUP = 'constraints.gatekeeper.sh';
export const GATEKEEPER_TEMPLATES_GROUP = 'templates.gatekeeper.sh';

/** What a template does on a cluster, given the `remediationAction` of the Policy that carries it. */
export function effectiveRemediation(
  policyAction: string | undefined,
  template: PolicyTemplate,
): Remediation {
  const { apiVersion, spec } = template.objectDefinition;
  const fields = isRecord(spec) ? spec : {};
  const isConstraint = typeof apiVersion === 'string' && groupOf(apiVersion) === GATEKEEPER_CONSTRAINTS_GROUP;
  const own = typeof fields.remediationAction === 'string' ? fields.remediationAction.toLowerCase() : '';

  if (own === 'informonly') return 'inform';
  if (policyAction) return policyAction.toLowerCase() === 'enforce' ? 'enforce' : 'inform';
  if (isConstraint) return denies(fields) ? 'enforce' : 'inform';
  // A hub template in this field may yet render to enforce, so it has to be held back like one.
  return own === 'enforce' || own.includes('{{') ? 'enforce' : 'inform';
}

/** Gatekeeper denies unless told otherwise, so only the actions known to be harmless count as inform. */
function denies({ enforcementAction, scopedEnforcementActions }: Record<string, unknown>): boolean {
  const harmless = (action: unknown): boolean => action === 'warn' || action === 'dryrun';
  if (enforcementAction === 'scoped' && Array.isArray(scopedEnforcementActions)) {
    return scopedEnforcementActions.some((scoped) => !(isRecord(scoped) && harmless(scoped.action)));
  }
  return !harmless(enforcementAction);
}

type Templates = Pick<PolicySpec, 'remediationAction' | 'policy-templates'>;

/** Whether delivering this spec could change a cluster. Only such a policy needs to wait for its turn. */
export function enforces(spec: Templates): boolean {
  return remediates(spec) || spec['policy-templates'].some(actsOnDelivery);
}

/** A ConstraintTemplate is the code behind every constraint of its kind, so no remediation makes it harmless. */
export function actsOnDelivery({ objectDefinition: { apiVersion } }: PolicyTemplate): boolean {
  return typeof apiVersion === 'string' && groupOf(apiVersion) === GATEKEEPER_TEMPLATES_GROUP;
}

/** Whether any template is set to enforce. */
export function remediates(spec: Templates): boolean {
  const templates = spec['policy-templates'];
  // With no templates left, an enforcing policy prunes what its earlier ones made.
  if (templates.length === 0) return spec.remediationAction?.toLowerCase() === 'enforce';
  return templates.some((template) => effectiveRemediation(spec.remediationAction, template) === 'enforce');
}
