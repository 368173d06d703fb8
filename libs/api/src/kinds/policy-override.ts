import { z } from 'zod';
import { LIMITS } from '../limits.js';
import { conditionsSchema, kubeObjectSchema, labelSelectorSchema } from './common.js';

const matchSchema = z.object({
  select: z
    .string()
    .min(1)
    .describe('A JSONPath into the object. With no test beside it, it must find something.'),
  matchValue: z.unknown().optional().describe('A value that a hit must equal.'),
  matchValues: z.array(z.unknown()).optional().describe('Values, one of which a hit must equal.'),
  matchRegex: z.string().optional().describe('An RE2 regular expression that a hit must match.'),
  negate: z.boolean().optional().describe('Turns the result around.'),
});

const patchSchema = z.object({
  op: z.enum(['add', 'replace', 'remove']).describe('The JSON Patch operation.'),
  select: z.string().min(1).optional().describe('A JSONPath. The operation runs once for each hit.'),
  path: z.string().regex(/^\//).describe("A JSON Pointer. #0, #1 and so on stand for the hit's indexes."),
  value: z.unknown().optional().describe('The value to add or put in place. Strings may hold Go templates.'),
});

const policyOverrideSpecSchema = z.object({
  policies: z.array(z.string().min(1)).optional().describe('Policies in this namespace. Absent means all.'),
  clusterSelector: labelSelectorSchema.optional().describe('The clusters. Absent means every cluster.'),
  executionTier: z
    .int()
    .optional()
    .describe('Lower tiers run first; later ones see their result. Default 0.'),
  match: z
    .array(matchSchema)
    .max(LIMITS.rulesPerOverride)
    .optional()
    .describe('Tests that must all hold for an object that the policy manages.'),
  patch: z
    .array(patchSchema)
    .min(1)
    .max(LIMITS.rulesPerOverride)
    .describe('Changes to each matching object.'),
});

export const policyOverrideSchema = kubeObjectSchema
  .extend({
    spec: policyOverrideSpecSchema.describe('What to patch, and where.'),
    status: z
      .object({
        observedGeneration: z.int().optional().describe('The generation that this status describes.'),
        conditions: conditionsSchema.optional(),
      })
      .optional()
      .describe('Whether the override is valid.'),
  })
  .describe("Patches the objects in some clusters' copy of a policy.");

export type PolicyOverride = z.infer<typeof policyOverrideSchema>;
export type OverrideMatch = z.infer<typeof matchSchema>;
export type OverridePatch = z.infer<typeof patchSchema>;
