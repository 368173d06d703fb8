import { z } from 'zod';
import { AUDIT_OUTCOMES, AUDITED_ORDERS } from '../audit.js';
import { kubeObjectSchema } from './common.js';

const time = z.string();
const stringMap = z.record(z.string(), z.string());

const orderSchema = z.object({
  order: z.enum(AUDITED_ORDERS).describe('What was ordered.'),
  at: time.describe('When.'),
  by: z.string().optional().describe('Who gave it. Absent if the order named nobody.'),
  reason: z.string().optional().describe('Why, in their words.'),
  wave: z.string().optional().describe('The group or wave that was approved.'),
  message: z.string().describe('The same in words.'),
  event: z.int().optional().describe('Its id on the timeline.'),
  digest: z.string().optional().describe('Identifies an order that the timeline does not show.'),
  pendingAfter: z
    .int()
    .optional()
    .describe('Set if the hub was not seen to carry it out: the last event before it.'),
});
export type AuditOrder = z.infer<typeof orderSchema>;

const eventSchema = z.object({
  id: z.int().describe('Its id on the timeline.'),
  at: time.describe('When it happened.'),
  type: z.string().describe('What happened.'),
  message: z.string().describe('The same in words.'),
  wave: z.string().optional().describe('The wave or group concerned.'),
});
export type AuditEvent = z.infer<typeof eventSchema>;

const waveSchema = z.object({
  name: z.string().describe('Unique in this rollout.'),
  group: z.string().describe('The group that it was cut from.'),
  clusters: z.int().describe('How many clusters it had.'),
  releasedAt: time.optional().describe('When its first cluster was released.'),
  passedAt: time.optional().describe('When it first passed.'),
});
export type AuditWave = z.infer<typeof waveSchema>;

export const auditSpecSchema = z.object({
  subject: z
    .object({
      kind: z.enum(['Policy', 'PolicySet']).describe('Its kind.'),
      name: z.string().describe('Its name.'),
      uid: z.string().optional().describe('Its UID.'),
      generation: z.int().optional().describe('Its generation when the rollout started.'),
    })
    .describe('What was rolled out.'),
  rolloutUID: z.string().describe('Identifies the rollout.'),
  revision: z.string().describe('A digest of the policies and overrides that it rolled out.'),
  annotations: stringMap.optional().describe("The subject's annotations when the rollout started."),
  members: z
    .array(
      z.object({
        name: z.string().describe('The Policy.'),
        annotations: stringMap.describe('Its annotations.'),
      }),
    )
    .optional()
    .describe("The same for a set's policies."),
  strategy: stringMap.optional().describe('The strategy when it started, field by field.'),
  startedAt: time.describe('When it started.'),
  outcome: z.enum(AUDIT_OUTCOMES).describe('How it ended, or where it stands.'),
  message: z.string().optional().describe('Its last message, once it has an outcome.'),
  finishedAt: time.optional().describe('When it came to that outcome.'),
  closed: z
    .object({
      at: time.describe('When the hub saw that.'),
      by: z.enum(['NewRollout', 'Deletion']).describe('What ended it for good.'),
    })
    .optional()
    .describe('Absent while this is the latest rollout of a policy that exists.'),
  waves: z.array(waveSchema).describe('Its waves, in order.'),
  orders: z.array(orderSchema).describe('Every order, oldest first.'),
  events: z.array(eventSchema).describe('All else but the steps of waves, oldest first.'),
  firstEvent: z.int().describe('The first id on the timeline that this accounts for.'),
  lastEvent: z.int().describe('The last.'),
  incomplete: z
    .boolean()
    .optional()
    .describe('Some events did not fit, or were gone before they were copied.'),
});
export type Audit = z.infer<typeof auditSpecSchema>;

export const auditRecordSchema = kubeObjectSchema
  .extend({ spec: auditSpecSchema.describe('What happened. Only the hub writes it.') })
  .describe('The audit record of one rollout. It outlives its policy.');

/** The kind RolloutRecord. The type of that name is the status of a PolicyRollout. */
export type AuditRecord = z.infer<typeof auditRecordSchema>;
