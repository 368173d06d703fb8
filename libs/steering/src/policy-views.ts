import {
  enforces,
  findCondition,
  isRecord,
  POLICY_GROUP,
  ROLLED_OUT_CONDITION,
  rolloutName,
  type Policy,
  type PolicySet,
} from '#api';
import type { PolicySetView, PolicyView } from './rest.js';

export function policyView({ metadata, spec, status = {} }: Policy): PolicyView {
  return {
    namespace: metadata.namespace ?? '',
    name: metadata.name,
    description: metadata.annotations?.[`${POLICY_GROUP}/description`],
    rollout: rolloutName('Policy', metadata.name),
    rolloutStatus: status.rolloutStatus === 'ToApply' ? undefined : status.rolloutStatus,
    message: findCondition(status.conditions, ROLLED_OUT_CONDITION)?.message,
    compliant: status.compliant,
    summary: status.summary,
    disabled: spec.disabled,
    remediation: enforces(spec) ? 'enforce' : 'inform',
    templates: spec['policy-templates'].map(({ objectDefinition: { kind, metadata } }) => ({
      kind: typeof kind === 'string' ? kind : '',
      name: isRecord(metadata) && typeof metadata.name === 'string' ? metadata.name : '',
    })),
  };
}

export function policySetView({ metadata, spec, status = {} }: PolicySet): PolicySetView {
  return {
    namespace: metadata.namespace ?? '',
    name: metadata.name,
    description: spec.description,
    rollout: spec.rolloutStrategy && rolloutName('PolicySet', metadata.name),
    rolloutStatus: status.rolloutStatus,
    message: findCondition(status.conditions, ROLLED_OUT_CONDITION)?.message,
    compliant: status.compliant,
    summary: status.summary,
    policies: spec.policies,
  };
}
