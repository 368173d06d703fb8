import { z } from 'zod';
import { kubeObjectSchema } from '../kinds/common.js';
import { bookkeepingSchema } from './bookkeeping.js';
import { ROLLOUT_EVENT_TYPES, ROLLOUT_REASONS, STRATEGY_TYPES, WAVE_STATES } from './names.js';
import type { RolloutReason } from './names.js';
import { ordersSchema } from './orders.js';
import { clusterRolloutStatusSchema, progressFields, summarySchema } from './progress.js';

const time = z.string();

const waveSchema = z.object({
  name: z.string().describe('Unique in this rollout.'),
  group: z.string().describe('The decision group that it was cut from.'),
  state: z.enum(WAVE_STATES).describe('Where the wave stands.'),
  summary: summarySchema,
  mandatory: z.boolean().optional().describe('It goes first and tolerates no failure.'),
  approval: z.enum(['Required', 'Given']).optional().describe('Absent if it needs none.'),
  approvals: z
    .object({
      needed: z.int().describe('How many different people must approve.'),
      by: z.array(z.string()).describe('Who has.'),
    })
    .optional()
    .describe('Only where it takes more than one person.'),
  releasedAt: time.optional().describe('When its first cluster was released.'),
  soakEndsAt: time.optional().describe('When the last running soak ends.'),
  deadlineAt: time.optional().describe('The next deadline of a cluster that has not succeeded.'),
  passedAt: time.optional().describe('When it first passed.'),
});
export type WaveStatus = z.infer<typeof waveSchema>;

const checkResultSchema = z.object({
  name: z.string().describe('The check.'),
  wave: z.string().describe('The wave that it ran for.'),
  definition: z
    .string()
    .optional()
    .describe('A digest of what was measured. A result for another counts for nothing.'),
  result: z
    .enum(['Passed', 'Retrying', 'Failed'])
    .describe('An error, an empty result and NaN all fail. Retrying is a failure within failureLimit.'),
  failures: z.int().optional().describe('How many runs have failed within failureLimit.'),
  message: z.string().describe('What was measured.'),
  at: time.describe('When the latest run began.'),
  passingSince: time.optional().describe('The first of an unbroken row of passes.'),
  troubleSince: time.optional().describe('The first failure since it last passed a whole soak.'),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

const eventSchema = z.object({
  id: z.int().describe('Rises by one with each entry.'),
  at: time.describe('When it happened.'),
  type: z.enum(ROLLOUT_EVENT_TYPES).describe('What happened.'),
  rolloutUID: z.string().describe('In which rollout.'),
  message: z.string().describe('The same in words.'),
  wave: z.string().optional().describe('The wave or group concerned.'),
  by: z.string().optional().describe('Who ordered it.'),
  reason: z.string().optional().describe('Why, in their words.'),
});
export type RolloutEvent = z.infer<typeof eventSchema>;

const pastRolloutSchema = z.object({
  rolloutUID: z.string().describe('Its identity.'),
  revision: z.string().describe('A digest of the policies and overrides that it rolled out.'),
  startedAt: time.describe('When it started.'),
  finishedAt: time.describe('When it ended or was replaced.'),
  outcome: z.enum(['Succeeded', 'Halted', 'RolledBack', 'Superseded']).describe('How it ended.'),
  message: z.string().describe('Its last message.'),
});
export type PastRollout = z.infer<typeof pastRolloutSchema>;

const keptRevisionSchema = z.object({
  revision: z.string().describe('Its name, which is also that of the stored copy.'),
  roots: z.string().describe("A digest of its root policies' content."),
  rolloutUID: z.string().describe('The rollout that last succeeded with it.'),
  at: time.describe('When.'),
});
export type KeptRevision = z.infer<typeof keptRevisionSchema>;

const settingSchema = z.object({
  name: z.string().describe('The field of rolloutStrategy.'),
  value: z.string().describe('Its value; a list or an object as JSON, which may be cut short.'),
  from: z.enum(['FleetStrategy', 'Policy', 'Default']).describe('Where it comes from.'),
  overruled: z.boolean().optional().describe('It does not count, since it is no stricter.'),
});
export type StrategySetting = z.infer<typeof settingSchema>;

const restraintSchema = z.object({
  kind: z.enum(['ChangeFreeze', 'PolicyException']).describe('Its kind.'),
  name: z.string().describe('Its name.'),
  action: z.enum(['Inform', 'Hold']).optional().describe("An exception's action."),
  reason: z.string().optional().describe('Its reason.'),
  until: time.optional().describe('When it ends. Absent if only a person ends it.'),
});
/** A freeze or an exception, as it bears on one cluster. */
export type Restraint = z.infer<typeof restraintSchema>;

const inputSchema = z.object({
  apiVersion: z.string().describe('Of the objects that were read.'),
  kind: z.string().describe('Their kind.'),
  namespace: z.string().optional().describe('Their namespace.'),
  name: z.string().optional().describe('Absent for a collection.'),
  labelSelector: z.string().optional().describe('Narrows a collection.'),
  version: z.string().describe("The object's version, empty if it is absent, or a digest of a collection's."),
});
export type RolloutInput = z.infer<typeof inputSchema>;

const recordSchema = z.object({
  ...progressFields,
  rolloutUID: z.string().describe('Identifies the current rollout. Orders are bound to it.'),
  revision: z.string().describe('A digest of the policies and overrides that it rolls out.'),
  strategy: z.enum(STRATEGY_TYPES).optional().describe('The type in effect.'),
  fleetStrategy: z
    .object({
      name: z.string().describe('Its name.'),
      mode: z.string().describe('Required or Default.'),
      settings: z.array(settingSchema).describe('The strategy in effect, field by field.'),
    })
    .optional()
    .describe('The FleetStrategy that governs the rollout.'),
  heldBy: z
    .array(restraintSchema.extend({ clusters: z.int().describe('How many clusters it holds.') }))
    .optional()
    .describe('Up to 20 of the freezes and exceptions that hold something up.'),
  expedited: z
    .object({
      at: time.describe('When.'),
      by: z.string().optional().describe('Who ordered it.'),
      reason: z.string().describe('Why.'),
    })
    .optional()
    .describe('Set until the rollout ends, or its placements are edited.'),
  reason: z
    .enum(Object.keys(ROLLOUT_REASONS) as [RolloutReason, ...RolloutReason[]])
    .describe('What the rollout waits for, or why it stopped.'),
  message: z.string().describe('The same in words, naming clusters or groups.'),
  startedAt: time.describe('When it started.'),
  finishedAt: time.optional().describe('When it succeeded.'),
  nextWindowAt: time.optional().describe('When the window that it waits for opens.'),
  stalledSince: time
    .optional()
    .describe('When it last made progress, if that is long ago and it has no deadline.'),
  health: z
    .object({
      healthy: z.int().describe('How many clusters report Healthy.'),
      progressing: z.int().describe('How many report Progressing.'),
      degraded: z.int().describe('How many report Degraded.'),
      message: z.string().optional().describe('The worst of them, with the object and the cause.'),
    })
    .optional()
    .describe('Whether what the clusters enforce works. Absent where none judges that.'),
  waves: z.array(waveSchema).describe('The waves, in order.'),
  checks: z.array(checkResultSchema).optional().describe('The latest result of each check for each wave.'),
  halt: z
    .object({
      at: time.describe('When.'),
      message: z.string().describe('Why.'),
      clusters: z
        .array(z.string())
        .optional()
        .describe('Up to 1,000 of the clusters that failed, or whose check did.'),
    })
    .optional()
    .describe('Set until a retry or a new rollout.'),
  rollback: z
    .object({
      at: time.describe('When.'),
      by: z.string().optional().describe('Who ordered it. Absent under onFailure: Rollback.'),
      reason: z.string().optional().describe('Why, in their words.'),
      to: z.string().optional().describe('The kept revision that was asked for.'),
      refusal: z.string().optional().describe('Why the rollout only halted.'),
    })
    .optional()
    .describe('Set from a rollback until a retry or a new rollout.'),
  removal: z
    .object({
      token: z.string().describe('Put this in spec.confirmRemoval to go ahead.'),
      clusters: z.int().describe('How many clusters would lose the policy.'),
    })
    .optional()
    .describe('A removal that waits for confirmation.'),
  lastSucceeded: z
    .object({
      rolloutUID: z.string().describe('Its identity.'),
      round: z.int().describe('Clusters released in this round or before have finished.'),
      roots: z.string().describe("A digest of its root policies' content."),
      revision: z.string().describe('The same with its overrides. Names the stored ControllerRevision.'),
      at: time.describe('When it succeeded.'),
      tolerated: z
        .array(z.object({ cluster: z.string().describe('Its name.'), status: clusterRolloutStatusSchema }))
        .optional()
        .describe('Up to 1,000 of the clusters that it moved on without.'),
      leftBehind: z.string().optional().describe('All of them, packed, where there are more.'),
    })
    .optional()
    .describe('What a rollback or a revert returns to.'),
  revisions: z.array(keptRevisionSchema).optional().describe('What a rollback can go to, newest first.'),
  owners: z
    .array(
      z.object({
        kind: z.enum(['Policy', 'PolicySet']).describe('Its kind.'),
        name: z.string().describe('Its name.'),
        uid: z.string().describe('Its UID.'),
        generation: z.int().describe('Its generation.'),
      }),
    )
    .describe('The Policy, or the PolicySet and its members, as this status saw them.'),
  governedBy: z
    .array(z.string())
    .optional()
    .describe('The rollouts of sets whose strategy replaces this one on some clusters.'),
  inputs: z
    .array(inputSchema)
    .optional()
    .describe('The overrides and template inputs, as this status saw them.'),
  timeline: z.array(eventSchema).optional().describe('The latest events, oldest first, across rollouts.'),
  history: z.array(pastRolloutSchema).optional().describe('Past rollouts, newest first.'),
  bookkeeping: bookkeepingSchema,
});

/** The state of a rollout: a PolicyRollout's status. */
export type RolloutRecord = z.infer<typeof recordSchema>;

export const policyRolloutSchema = kubeObjectSchema
  .extend({
    spec: ordersSchema.optional(),
    status: recordSchema.optional().describe('The state of the rollout. Only the hub writes it.'),
  })
  .describe('The rollout of one Policy or PolicySet: orders in its spec, state in its status.');

export type PolicyRollout = z.infer<typeof policyRolloutSchema>;
