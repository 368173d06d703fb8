import type { KubeObject } from '#api';
import type { Rule } from './rest.js';

/** A ChangeFreeze, a PolicyException or a FleetStrategy. */
export type RuleObject = KubeObject & { spec?: { from?: string; until?: string; [field: string]: unknown } };

export function ruleView({ metadata, spec = {} }: RuleObject, now: Date): Rule {
  const { namespace, name, creationTimestamp: createdAt } = metadata;
  const begun = Date.parse(spec.from ?? '') > now.getTime() ? 'Scheduled' : 'InForce';
  return {
    namespace,
    name,
    createdAt,
    state: Date.parse(spec.until ?? '') <= now.getTime() ? 'Ended' : begun,
    spec,
  };
}
