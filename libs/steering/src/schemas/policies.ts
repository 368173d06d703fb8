import { z } from 'zod';
import { ROLLOUT_STATUSES } from '#api/rollout/names';
import { compliant, pageOf } from './common.js';
import { rolloutSchema } from './rollouts.js';

const shared = {
  namespace: z.string(),
  name: z.string(),
  description: z.string().optional(),
  rollout: z.string().optional().describe("Its PolicyRollout's name. A set with no strategy has none."),
  rolloutStatus: z.enum(ROLLOUT_STATUSES).optional(),
  message: z.string().optional().describe('Of the RolledOut condition.'),
  compliant,
  summary: rolloutSchema.shape.summary.optional(),
};

export const policyViewSchema = z
  .object({
    ...shared,
    disabled: z.boolean(),
    remediation: z.enum(['inform', 'enforce']).describe('enforce if any template would, by its spec alone.'),
    templates: z.array(z.object({ kind: z.string(), name: z.string() })),
  })
  .meta({ id: 'Policy' });

export const policySetViewSchema = z
  .object({ ...shared, policies: z.array(z.string()) })
  .meta({ id: 'PolicySet' });

export const policyPageSchema = pageOf(policyViewSchema);
export const policySetPageSchema = pageOf(policySetViewSchema);

export const triggerResultSchema = z.object({
  trigger: z.string().describe("The new value of the policy's trigger-update annotation."),
});
