import { z } from 'zod';
import { auditSpecSchema } from '#api/kinds/audit-record';
import { REST_LIMITS } from '../vocabulary.js';
import { compliant, health, now, time } from './common.js';
import { nameSchema } from './requests.js';

const auditViewSchema = z
  .object({
    namespace: z.string(),
    name: z.string().describe('Of the RolloutRecord.'),
    ...auditSpecSchema.shape,
  })
  .meta({ id: 'AuditRecord' });
export type AuditView = z.infer<typeof auditViewSchema>;

const complianceRowSchema = z
  .object({
    cluster: z.string(),
    namespace: z.string(),
    policy: z.string(),
    revision: z.string().optional().describe('Of the copy that the cluster was last sent.'),
    verdict: compliant,
    health,
    time: time.describe('When the row was read.'),
    report: z
      .enum(['Fresh', 'Stale', 'Offline', 'Undelivered'])
      .describe(
        'Only a Fresh row has a verdict. Stale: none on this revision yet. Undelivered: it has no replica.',
      ),
    waiting: z.boolean().describe('It only evaluates this revision, and waits for its turn.'),
    recordedAt: time
      .optional()
      .describe('When the cluster last recorded a new result, by its own clock. Only on a Fresh row.'),
  })
  .meta({ id: 'ComplianceRow' });
export type ComplianceRow = z.infer<typeof complianceRowSchema>;

const pageFields = {
  continue: z.string().optional().describe('Pass it back for the next page. Absent only on the last.'),
  now,
};
export const auditPageSchema = z.object({
  items: z.array(auditViewSchema),
  since: time.optional().describe('When the period that was asked for begins.'),
  ...pageFields,
});
export const compliancePageSchema = z.object({ items: z.array(complianceRowSchema), ...pageFields });

const limit = z.coerce.number().int().min(1);
const exportQuerySchema = z.strictObject({
  continue: z.string().max(4096).optional().describe('From the page before.'),
  format: z.enum(['json', 'csv']).default('json').describe('With csv, the Link header names the next page.'),
});

export const complianceQuerySchema = exportQuerySchema.extend({
  limit: limit.max(REST_LIMITS.maxPageSize).default(REST_LIMITS.defaultPageSize),
});
export type ComplianceQuery = z.infer<typeof complianceQuerySchema>;

export const auditQuerySchema = exportQuerySchema.extend({
  // One audit record may be a megabyte.
  limit: limit.max(100).default(100),
  since: z.string().max(64).optional().describe('A duration such as 720h, or a time in RFC 3339.'),
  rollout: nameSchema.optional().describe('policy-<name> or policyset-<name>.'),
  search: z
    .string()
    .max(253)
    .optional()
    .describe('Words that an entry must all hold. CSV has those entries, and JSON their whole records.'),
  only: z
    .enum(['orders'])
    .optional()
    .describe('Leaves out the entries that are not orders, in the same way.'),
});
export type AuditQuery = z.infer<typeof auditQuerySchema>;
