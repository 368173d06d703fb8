import { z } from 'zod';
import { LIMITS } from '../limits.js';
import { progressFields } from '../rollout/progress.js';
import { rolloutStrategySchema } from '../rollout/strategy.js';
import { UNOBSERVED } from '../unobserved.js';
import { complianceSchema, conditionsSchema, kubeObjectSchema } from './common.js';
import { clusterRowSchema } from './policy.js';

const policyName = z.string().min(1).max(253);

const exclusionSchema = z.object({
  policyName: policyName.describe('A member of the set.'),
  clusterNames: z.array(z.string().min(1)).min(1).describe('Clusters that the set does not deliver it to.'),
  reason: z.string().optional().describe('Why, for people.'),
});

const policySetSpecSchema = z
  .object({
    description: z.string().optional().describe('What the set is for.'),
    policies: z.array(policyName).max(LIMITS.policiesPerSet).describe('Names of Policies in this namespace.'),
    orderPolicies: z.boolean().optional().describe('Makes each member depend on the one before it.'),
    rolloutStrategy: rolloutStrategySchema.optional(),
    exclusions: z
      .array(exclusionSchema)
      .max(LIMITS.policiesPerSet)
      .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['policyName'] })
      .optional()
      .describe('Members that some clusters do not get through this set.'),
  })
  .meta({
    'x-kubernetes-validations': [
      {
        rule: '!has(self.exclusions) || self.exclusions.all(e, e.policyName in self.policies)',
        message: 'each exclusion must name a policy in spec.policies',
        fieldPath: '.exclusions',
      },
    ],
  });

const policySetStatusSchema = z.object({
  compliant: complianceSchema.optional().describe('The worst state of any member.'),
  statusMessage: z.string().optional().describe('Which members are pending, disabled, silent or missing.'),
  ...progressFields,
  annotations: z
    .record(z.string(), z.string())
    .optional()
    .describe('The annotations that every cluster echoes.'),
  conditions: conditionsSchema.optional(),
  placement: z
    .array(
      z.object({
        placementBinding: z.string().optional().describe('The binding.'),
        placement: z.string().optional().describe('The Placement that it names.'),
        placementRule: z.string().optional().describe('The PlacementRule that it names.'),
      }),
    )
    .optional()
    .describe('The bindings that place the set.'),
  exclusions: z
    .array(
      z.object({
        policyName: z.string().describe('The member.'),
        clusters: z.array(z.string()).optional().describe('The placed clusters that it is kept from.'),
      }),
    )
    .optional()
    .describe('The exclusions in effect.'),
  clusters: z.array(clusterRowSchema).optional().describe('Up to 1,000 clusters, the worst first.'),
});

export const policySetSchema = kubeObjectSchema
  .extend({
    spec: policySetSpecSchema.describe('The members, and how to roll them out.'),
    status: policySetStatusSchema
      .meta({ default: UNOBSERVED })
      .optional()
      .describe('Compliance and rollout progress.'),
  })
  .describe('Policies that are placed, reported and rolled out together.');

export type PolicySet = z.infer<typeof policySetSchema>;
export type PolicySetStatus = z.infer<typeof policySetStatusSchema>;
