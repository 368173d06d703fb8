import { z } from 'zod';

export const rules = (...list: object[]): Record<string, unknown> => ({ 'x-kubernetes-validations': list });

export const positiveCount = z.union([
  z.int().min(1),
  z.string().regex(/^((100|[1-9][0-9]?)%|[1-9][0-9]{0,8})$/),
]);

const requirement = z.object({
  key: z.string().describe('The label.'),
  operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How to test it.'),
  values: z.array(z.string()).optional().describe('The values for In and NotIn.'),
});

const MUST_ALL_HOLD = 'Requirements that must all hold.';

/** Unlike OCM's selectors, which must stay editable whatever they hold, this refuses a bad operator. */
export const labelSelector = z.object({
  matchLabels: z.record(z.string(), z.string()).optional().describe('Labels that must all be equal.'),
  matchExpressions: z.array(requirement).optional().describe(MUST_ALL_HOLD),
});

const soundRequirement = requirement.meta(
  rules({
    rule: "(self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values) > 0)",
    message: 'In and NotIn need values, and the other operators take none',
    fieldPath: '.values',
  }),
);

/** For a rule of the whole fleet, where a selector that makes no sense would stop every policy. */
export const soundSelector = labelSelector.extend({
  matchExpressions: z.array(soundRequirement).optional().describe(MUST_ALL_HOLD),
});
