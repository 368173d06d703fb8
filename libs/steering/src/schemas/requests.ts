import { z } from 'zod';
import { CLUSTER_ROLLOUT_STATUSES, ROLLOUT_STATUSES } from '#api/rollout/names';
import { ORDER_LIMITS, REST_LIMITS } from '../vocabulary.js';
import { COMPLIANCE_STATES, health } from './common.js';

export const namespaceSchema = z
  .string()
  .regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, 'must be a DNS label, such as prod-1');

export const nameSchema = z
  .string()
  .regex(
    /^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$/,
    "must be a Kubernetes object's name: lower-case letters, digits, '-' and '.'",
  );

const group = z.string().max(512).describe("A group's or a wave's name.");
const rolloutUID = z.string().min(1).max(64).describe('The order is refused unless this rollout is current.');

const reason = z
  .string()
  .trim()
  .min(1)
  .max(ORDER_LIMITS.reasonLength)
  .describe('Why. It is kept with the order.');
const revision = z.string().min(1).max(64);
const to = revision
  .optional()
  .describe('A kept revision or its beginning, or `previous`. Default: the last good one.');

// Bodies and queries are strict: a misspelt rolloutUID must not turn into an unbound order.
const anyOrder = z.strictObject({ rolloutUID: rolloutUID.optional(), reason: reason.optional() });
export const orderBodySchema = anyOrder.default({});
export const approveBodySchema = anyOrder.extend({ group, rolloutUID });
export const rollbackBodySchema = anyOrder.extend({ to }).default({});
export const skipBodySchema = anyOrder.extend({
  clusters: z.array(nameSchema).min(1).max(ORDER_LIMITS.clustersPerSkip),
  reason,
});
export const expediteBodySchema = anyOrder.extend({ reason });
export const confirmRemovalBodySchema = anyOrder.extend({
  token: z.string().min(1).max(64).describe("The rollout's removal.token."),
});

export const leftoversQuerySchema = z.strictObject({ cluster: nameSchema.optional() });
export const rollbackQuerySchema = z.strictObject({ to });
export const revisionDiffQuerySchema = z.strictObject({
  from: revision.default('previous').describe('A kept revision or its beginning, `previous` or `current`.'),
  to: revision.default('current').describe('The same.'),
});

export const pageQuerySchema = z.strictObject({
  limit: z.coerce.number().int().min(1).max(REST_LIMITS.maxPageSize).default(REST_LIMITS.defaultPageSize),
  continue: z.string().max(1024).optional().describe('From the page before.'),
  search: z.string().max(253).optional().describe('Text that the name must hold.'),
});

export const rolloutQuerySchema = pageQuerySchema.extend({
  rolloutStatus: z.enum(ROLLOUT_STATUSES).optional(),
  needsPerson: z.enum(['true', 'false']).optional(),
});

export const rolloutClusterQuerySchema = pageQuerySchema.extend({
  wave: group.optional(),
  rolloutStatus: z.enum(CLUSTER_ROLLOUT_STATUSES).optional(),
  compliant: z.enum([...COMPLIANCE_STATES, 'Unknown']).optional(),
  health,
});

export const diffQuerySchema = z.strictObject({
  wave: group.optional(),
  cluster: nameSchema.optional().describe('One waiting cluster.'),
});
