import { z } from 'zod';
import { CLUSTER_ROLLOUT_STATUSES, ROLLOUT_STATUSES } from './names.js';

export const summarySchema = z
  .object({
    clusters: z.int().describe('All clusters.'),
    toApply: z.int().describe('Waiting for their turn.'),
    progressing: z.int().describe('Released, with no result yet.'),
    succeeded: z.int().describe('Released, Compliant and Healthy.'),
    failed: z.int().describe('Could not apply the policy, Degraded, or not yet working past their deadline.'),
    timeOut: z.int().describe('Silent, Pending or unreachable past their deadline.'),
    skipped: z.int().describe('Dropped from the placement while offline.'),
  })
  .describe('Clusters by rollout status. Exact at any fleet size.');
export type RolloutSummary = z.infer<typeof summarySchema>;

export const clusterRolloutStatusSchema = z
  .enum(CLUSTER_ROLLOUT_STATUSES)
  .describe('Where this cluster stands in the rollout.');

/** The fields that a root Policy, a PolicySet and a PolicyRollout all have in their status. */
export const progressFields = {
  observedGeneration: z.int().optional().describe('The generation that this status describes.'),
  rolloutStatus: z.enum(ROLLOUT_STATUSES).optional().describe('Where the rollout stands.'),
  summary: summarySchema.optional(),
  progress: z.string().optional().describe('Succeeded clusters out of all, such as 3/10.'),
};
