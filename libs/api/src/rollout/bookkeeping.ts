import { z } from 'zod';

const time = z.string();

const cohortSchema = z.object({
  wave: z.string().describe('The wave in which these clusters were released.'),
  releasedBy: time.describe('The latest stamp among them.'),
  open: z
    .array(
      z.object({
        cluster: z.string().describe('Its name.'),
        soakingSince: time.optional().describe('When the hub saw it succeed.'),
        regressedAt: time
          .optional()
          .describe('When it regressed after passing. Its deadline runs from here.'),
      }),
    )
    .optional()
    .describe('Those that have not passed. Unless `crowd` is set, all others have.'),
  crowd: z
    .object({
      soakingSince: time.optional().describe('The latest soak start among them.'),
      regressedAt: time.optional().describe('Set if all that are not soaking had passed before.'),
    })
    .optional()
    .describe('Stands in for `open` when there are too many to name.'),
});
export type Cohort = z.infer<typeof cohortSchema>;

export const bookkeepingSchema = z
  .object({
    round: z.int().describe('Rises with each new rollout, and each time that newcomers reopen one.'),
    newcomersOnly: z.boolean().optional().describe('This round reopened a finished rollout.'),
    fingerprint: z
      .object({
        roots: z.string().describe("A digest of the root policies' content."),
        sources: z.string().describe('The same, with their overrides.'),
        buckets: z.string().describe("Digests of the clusters' own inputs and revisions, in 64 parts."),
      })
      .describe('Tells a change that starts a rollout from a change of the fleet.'),
    holding: z
      .enum(['Inform', 'KeepPrevious'])
      .optional()
      .describe('Set while clusters wait, so that losing the strategy does not release them.'),
    cohorts: z.array(cohortSchema).optional().describe('Soaks and deadlines of released clusters.'),
    seenVersion: z.string().optional().describe('The replica resourceVersion up to which cohorts hold.'),
    soakMs: z.int().optional().describe('The soak that the clusters which cohorts leave out have passed.'),
    releasing: z.array(z.string()).optional().describe('Clusters that Progressive was about to release.'),
    checksDueAt: time.optional().describe('Checks must pass again after this before the next wave opens.'),
    retryingSince: time.optional().describe('Set until every failed cluster has its new stamp.'),
    retry: z.string().optional().describe('The last retry order that was carried out.'),
    rollback: z.string().optional().describe('The last rollback order that was carried out.'),
    paused: z.boolean().optional().describe('The pause as the timeline last showed it.'),
    approvals: z.array(z.string()).optional().describe('The approvals that the timeline has shown.'),
    removalConfirmedAt: time.optional().describe('Clusters that had left by then may lose their replica.'),
    clusterSets: z.array(z.string()).optional().describe('Cluster sets through which it has been placed.'),
  })
  .describe("The hub's own notes, by which it resumes after a restart.");

export type Bookkeeping = z.infer<typeof bookkeepingSchema>;
