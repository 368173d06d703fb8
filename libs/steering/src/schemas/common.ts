import { z } from 'zod';

export const time = z.string().meta({ format: 'date-time' });

export const now = time.describe("The hub's time. Count down from this, never from the caller's clock.");

export const COMPLIANCE_STATES = ['Compliant', 'NonCompliant', 'Pending'] as const;

export const compliant = z.enum(COMPLIANCE_STATES).optional().describe('Absent with no fresh report.');

export const health = z
  .enum(['Healthy', 'Progressing', 'Degraded'])
  .optional()
  .describe('Absent where it is not judged, and with no fresh report.');

const pageFields = {
  total: z.int().describe('How many match, over all pages.'),
  continue: z.string().optional().describe('Pass it back for the next page. Absent on the last.'),
  now,
};

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item> } & typeof pageFields> {
  return z.object({ items: z.array(item), ...pageFields });
}

export const problemSchema = z
  .object({
    type: z.string().describe('about:blank, or urn:tranche:problem:<name> where a caller may act on it.'),
    title: z.string(),
    status: z.int(),
    detail: z.string().describe('What went wrong, and the remedy.'),
    rolloutUID: z.string().optional().describe('With stale-rollout: the current one.'),
    groups: z.array(z.string()).optional().describe('With unknown-group: the known groups and waves.'),
    revisions: z.array(z.string()).optional().describe('With unknown-revision: the kept ones, newest first.'),
    governedBy: z.array(z.string()).optional().describe('With governed-by-set: the rollouts to steer.'),
  })
  .meta({ id: 'Problem', description: 'An RFC 9457 problem document.' });

export const identitySchema = z
  .object({
    username: z.string(),
    groups: z.array(z.string()),
    standstill: z.string().optional().describe('Why this hub has stopped work, while it lacks its database.'),
    now,
  })
  .meta({ id: 'Identity' });
