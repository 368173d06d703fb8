import { z } from 'zod';

export const rules = (...list: object[]): Record<string, unknown> => ({ 'x-kubernetes-validations': list });

export const positiveCount = z.union([
  z.int().min(1),
  z.string().regex(/^((100|[1-9][0-9]?)%|[1-9][0-9]{0,8})$/),
]);

/** Unlike OCM's selectors, which must stay editable whatever they hold, this refuses a bad operator. */
export const labelSelector = z.object({
  matchLabels: z.record(z.string(), z.string()).optional().describe('Labels that must all be equal.'),
  matchExpressions: z
    .array(
      z.object({
        key: z.string().describe('The label.'),
        operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How to test it.'),
        values: z.array(z.string()).optional().describe('The values for In and NotIn.'),
      }),
    )
    .optional()
    .describe('Requirements that must all hold.'),
});
