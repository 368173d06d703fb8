import { z } from 'zod';
import { orderResultSchema } from './rollouts.js';

export const revisionDiffSchema = z
  .object({
    from: z.string(),
    to: z.string(),
    changes: z.array(
      z.object({
        object: z.string().describe('A Policy, a PolicyOverride, or an object that hub templates read.'),
        reason: z.enum(['added', 'changed', 'removed']),
        diff: z.string().describe('A unified diff, with secret values masked.'),
      }),
    ),
    notes: z.array(z.string()).describe('What is not compared, or not shown.'),
  })
  .meta({ id: 'RevisionDiff' });

export const rollbackEffectSchema = orderResultSchema
  .extend({
    outcome: orderResultSchema.shape.outcome.describe('What the order would be answered.'),
    revision: z.string().optional().describe('The revision that it returns to.'),
    groups: z.array(
      z.object({
        effect: z.enum(['Return', 'Undo', 'Unknown', 'Stay']),
        summary: z.string().describe('The effect in words.'),
        clusters: z.array(z.string()),
      }),
    ),
    diff: revisionDiffSchema.optional().describe('From what is in force to that revision.'),
  })
  .meta({ id: 'RollbackEffect' });

export const leftoversSchema = z
  .object({
    clusters: z.array(
      z.object({
        name: z.string(),
        leftovers: z.array(
          z.object({
            policy: z.string(),
            object: z.string().describe('Its kind, namespace and name.'),
            reason: z.string().describe('Why the undo left it, and what to do.'),
          }),
        ),
      }),
    ),
    omitted: z.int().describe('How many more clusters have some. Ask for them by cluster.'),
  })
  .meta({ id: 'Leftovers' });
