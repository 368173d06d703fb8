import { z } from 'zod';
import { WAITING_MODES } from './names.js';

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

const approvalSchema = z.object({
  order: z.string().describe('Its group and its time.'),
  rolloutUID: z
    .string()
    .optional()
    .describe('The one that it names, if a staged removal has brought another.'),
  scope: z.string().describe('The scope that the approver saw.'),
  leavers: z.string().optional().describe('The staged removals that the approver saw.'),
  lapsed: z.boolean().optional().describe('Clusters came that it does not cover.'),
});
export type ApprovalTerms = z.infer<typeof approvalSchema>;

const flag = (description: string): z.ZodOptional<z.ZodBoolean> =>
  z.boolean().optional().describe(description);
const text = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);

export const bookkeepingSchema = z
  .object({
    recordUID: text('The UID of the PolicyRollout that this was written to. A restored copy has another.'),
    round: z.int().describe('Rises with each new rollout, and each time that clusters reopen one.'),
    firstRound: z.int().optional().describe('The round with which this rollout started.'),
    newcomersOnly: flag('This round reopened a finished rollout.'),
    returners: flag('Some of its clusters were only offline, and so have a revision to go back to.'),
    fingerprint: z
      .object({
        roots: z.string().describe("A digest of the root policies' content."),
        sources: z.string().describe('The same, with their overrides.'),
        dependencies: text('A digest of the policies that they depend on.'),
        clusters: text('A checksum of the clusters, and of what each brings to its revision.'),
        revisions: text("A checksum of the clusters' revisions."),
        buckets: text('The two checksums as 0.1.0 stored them, in 64 parts.'),
      })
      .describe('Tells a change that starts a rollout from a change of the fleet.'),
    hasHad: z
      .enum(['Waves', 'Gates'])
      .optional()
      .describe('What losing the strategy must not take away. Only an explicit All clears it.'),
    setsHave: z
      .record(z.string(), z.enum(['Waves', 'Gates']))
      .optional()
      .describe('The same for each set that governs the policy, by the name of its rollout.'),
    holding: z
      .enum(WAITING_MODES)
      .optional()
      .describe('How clusters wait, so that they go on as they are if the strategy is lost.'),
    recovering: flag('It was paused because an earlier record was lost, and nobody has resumed it.'),
    progress: z.array(z.string()).optional().describe('A row for each cluster in flight, in packed pages.'),
    cohorts: z.array(cohortSchema).optional().describe('The same as 0.1.0 stored it.'),
    seenVersion: text('A hub must have seen the replicas up to this resourceVersion before it plans.'),
    soakMs: z.int().optional().describe('The soak that the clusters which have passed were held to.'),
    soaks: z
      .record(z.string(), z.int())
      .optional()
      .describe('The same for the waves that have a soak of their own.'),
    limited: flag('The strategy limits how many clusters are in flight.'),
    strategy: text('A digest of the strategy in effect.'),
    settings: z
      .record(z.string(), z.string())
      .optional()
      .describe('The same field by field, so that the timeline can say what changed.'),
    required: z
      .object({
        name: z.string().describe('The FleetStrategy.'),
        selector: z.string().describe('A digest of its policySelector.'),
        own: z.string().describe("A digest of the policy's own strategy."),
      })
      .optional()
      .describe('What was required of the policy, so that losing it releases nothing.'),
    refusals: text('The clusters whose release the API server refuses, packed.'),
    releasing: z.array(z.string()).optional().describe('Clusters that Progressive was about to release.'),
    advance: z
      .object({
        steps: z.int().describe('Releases, successes and passes, added up.'),
        at: time.describe('When there were first so many.'),
      })
      .optional()
      .describe('The furthest that a rollout with no deadline has come.'),
    checksDueAt: time.optional().describe('Checks must pass again after this before the next wave opens.'),
    retryingSince: time.optional().describe('Set until every failed cluster has its new stamp.'),
    retry: text('The last retry order that was carried out.'),
    rollback: text('The last rollback order that was carried out.'),
    skips: z.array(z.string()).optional().describe('A digest of each skip order that was carried out.'),
    pauseOrder: text('A digest of the signature at the last pause or resumption.'),
    expedite: text('The last expedite order that was carried out.'),
    rollbackPending: flag('A rollback has begun, and its stored revisions are still to be read.'),
    rolledBack: flag('Every cluster has reported that it is back.'),
    undoable: flag('No rollout has succeeded yet, and some agent can reverse what this one did.'),
    failedRounds: z.array(z.int()).optional().describe('The latest rounds that were given up as Failed.'),
    edition: z.int().optional().describe('Tells this revision from a kept one with other template inputs.'),
    paused: flag('The pause as the timeline last showed it.'),
    approvals: z.array(z.string()).optional().describe('The groups and waves whose approval stands.'),
    approvers: z
      .array(z.string())
      .optional()
      .describe('Who gave each of those approvals; empty where nobody is named.'),
    approvalTerms: z.array(approvalSchema).optional().describe('What each approval was given for.'),
    scope: text('A digest of the placements and bindings.'),
    leavers: text('A digest of the staged removals.'),
    removing: text('A digest of the staged removals that the rolloutUID stands for.'),
    stagedUnder: text(
      "Set if removals are to be staged: a digest of the policy's own strategy when that last held.",
    ),
    layout: z
      .array(
        z.object({
          name: z.string().describe('The wave.'),
          group: z.string().describe('Its group.'),
          mandatory: z.boolean().describe('It goes first.'),
        }),
      )
      .optional()
      .describe('The order of the waves, for a staged removal that outlasts its Placement.'),
    crds: text('A digest of the UIDs of the CRDs, from when no cluster was leaving.'),
    departures: text(
      'When each cluster left, once its removal is past the grace period or confirmed, packed.',
    ),
    removalConfirmedAt: time.optional().describe('Clusters that had left by then may lose their replica.'),
    heldAmong: z
      .int()
      .optional()
      .describe('How many clusters had the policy when `maxRemovals` held a removal.'),
    clusterSets: z.array(z.string()).optional().describe('Cluster sets through which it has been placed.'),
  })
  .describe("The hub's own notes, by which it resumes after a restart.");

export type Bookkeeping = z.infer<typeof bookkeepingSchema>;
