import { z } from 'zod';
import { policyRolloutSchema } from '#api/rollout/policy-rollout';
import { ROLLOUT_REASONS, ROLLOUT_STATUSES, type RolloutReason } from '#api/rollout/names';
import { clusterRolloutStatusSchema, summarySchema } from '#api/rollout/progress';
import { ORDER_NAMES } from '../vocabulary.js';
import { compliant, health, now, pageOf, time } from './common.js';

const record = policyRolloutSchema.shape.status.unwrap().shape;

const orders = policyRolloutSchema.shape.spec.unwrap();

const summary = summarySchema.meta({ id: 'Summary' });
const wave = record.waves.element.extend({ summary }).meta({ id: 'Wave' });
const timeline = z.array(record.timeline.unwrap().element.meta({ id: 'RolloutEvent' }));
const history = z.array(record.history.unwrap().element.meta({ id: 'PastRollout' }));

export const rolloutSchema = z
  .object({
    namespace: z.string(),
    name: z.string().describe("The PolicyRollout's name: policy-<name> or policyset-<name>."),
    owner: z.object({ kind: z.enum(['Policy', 'PolicySet']), name: z.string() }),
    rolloutUID: z.string().describe('Orders are bound to it. Empty while the reason is Starting.'),
    revision: z.string().optional(),
    restoredRevision: z.string().optional().describe('What a rollback puts in its place.'),
    strategy: record.strategy,
    heldBy: record.heldBy,
    expedited: record.expedited,
    rolloutStatus: z.enum(ROLLOUT_STATUSES),
    reason: z
      .enum(['Starting', ...(Object.keys(ROLLOUT_REASONS) as RolloutReason[])])
      .describe('What it waits for, or why it stopped.'),
    message: z.string().describe('The same in words.'),
    cause: z.string().optional().describe('What went wrong, without the rest of the message.'),
    needsPerson: z.boolean().describe('It stays as it is until someone acts.'),
    paused: z.boolean(),
    summary,
    health: record.health,
    stalledSince: record.stalledSince,
    waves: z.array(wave),
    startedAt: time.optional(),
    finishedAt: time.optional(),
    nextWindowAt: time.optional().describe('When the window that it waits for opens.'),
    governedBy: z.array(z.string()).optional().describe('The rollouts of the sets that govern this policy.'),
  })
  .meta({ id: 'Rollout' });

export const rolloutPageSchema = pageOf(rolloutSchema);

export const offerSchema = z
  .object({
    order: z.enum(ORDER_NAMES),
    group: z.string().optional().describe('With approve: the wave.'),
    to: z.string().optional().describe('With rollback: a kept revision. Absent for the last good one.'),
    undoes: z.boolean().optional().describe('With rollback: there is no earlier revision, only an undo.'),
    skips: z.array(z.string()).optional().describe('With skip: the clusters that caused the halt.'),
    clusters: z
      .int()
      .describe('How many clusters it would affect. With rollback, at most: see its GET route.'),
    consequence: z.string().describe('What it would do, as a sentence to confirm.'),
  })
  .meta({ id: 'Offer' });

export const revisionSchema = z
  .object({
    revision: z.string(),
    rolloutUID: z.string(),
    succeededAt: time.optional().describe('Absent for one that has not Succeeded.'),
    current: z.boolean().describe('It is what the hub holds now.'),
    restored: z.boolean().describe('A rollback puts it in place of the current one.'),
  })
  .meta({ id: 'Revision' });

export const rolloutDetailSchema = rolloutSchema
  .extend({
    policies: z.array(z.string()).describe('The policies that it rolls out.'),
    checks: record.checks.unwrap(),
    fleetStrategy: record.fleetStrategy,
    settings: record.fleetStrategy
      .unwrap()
      .shape.settings.describe('The strategy in effect, field by field, with a FleetStrategy or without.'),
    pausedBy: z.object({ by: z.string().optional(), reason: z.string().optional() }).optional(),
    skips: orders.shape.skips.unwrap().describe('The skip orders that count for this rollout.'),
    revisions: z
      .array(revisionSchema)
      .describe("This rollout's own, then the other kept ones, newest first."),
    halt: record.halt,
    rollback: record.rollback,
    removal: record.removal,
    lastSucceeded: z
      .object({ rolloutUID: z.string(), revision: z.string(), at: time })
      .optional()
      .describe('What a rollback returns to.'),
    orders,
    offers: z.array(offerSchema).describe('The orders that would have an effect now, whoever gives them.'),
    timeline: timeline.describe('Oldest first, across rollouts.'),
    history: history.describe('Past rollouts, newest first.'),
    now,
  })
  .meta({ id: 'RolloutDetail' });

export const rolloutHistorySchema = rolloutDetailSchema.pick({ timeline: true, history: true });

export const revisionListSchema = z.object({ items: rolloutDetailSchema.shape.revisions });

export const accessSchema = z.object({
  orders: z.array(z.enum(ORDER_NAMES)).describe('The orders that RBAC lets the caller give.'),
});

export const orderResultSchema = z
  .object({
    order: z.enum(ORDER_NAMES),
    rolloutUID: z.string(),
    outcome: z.enum(['Stored', 'AlreadyStored', 'NoEffect']).describe('Only Stored changed anything.'),
    message: z.string(),
  })
  .meta({ id: 'OrderResult' });

export const rolloutClusterSchema = z
  .object({
    name: z.string(),
    wave: z.string().describe('Empty for a cluster that is skipped. Those come last.'),
    rolloutStatus: clusterRolloutStatusSchema,
    compliant,
    health,
    old: z.boolean().describe('It is offline, so its compliance and health are the last that it sent.'),
    released: z.boolean(),
    enforces: z.boolean().describe('Once released, it enforces. Else it only ever informs.'),
    passed: z.boolean().describe('It has succeeded for the whole soak.'),
    releasedAt: time.optional(),
    soakEndsAt: time.optional(),
    deadlineAt: time.optional(),
    heldBy: record.heldBy.unwrap().element.omit({ clusters: true }).optional(),
    message: z.string().optional(),
  })
  .meta({ id: 'RolloutCluster' });

export const rolloutClusterPageSchema = pageOf(rolloutClusterSchema);

const cells = {
  states: z
    .string()
    .describe(
      'A letter a cluster: W ToApply, P Progressing, S Succeeded and soaking, D Succeeded and passed, ' +
        'F Failed, T TimeOut, K Skip.',
    ),
  compliance: z.string().describe('A letter a cluster: C Compliant, N NonCompliant, P Pending, - unknown.'),
};

export const gridSchema = z
  .object({ waves: z.array(z.object({ name: z.string(), clusters: z.array(z.string()), ...cells })) })
  .meta({ id: 'Grid' });

export const cellRunSchema = z.object({
  wave: z.int().describe("An index into the grid's waves."),
  start: z.int().describe('The first cell that these letters replace.'),
  ...cells,
});
