import type { PolicySpec } from '#api';
import { objectsOf } from '#protocol/named-objects';
import { mayPrune } from './ocm/hazards.js';

/** The marks of the objects that its templates would prune. */
export function prunableMarks(spec: PolicySpec): string[] {
  return spec['policy-templates']
    .filter(mayPrune)
    .flatMap(({ objectDefinition }) => objectsOf(objectDefinition))
    .flatMap(({ mark, templated }) => (templated ? [] : mark));
}
