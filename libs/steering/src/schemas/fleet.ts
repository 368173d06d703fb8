import { z } from 'zod';
import { FINDINGS, REST_LIMITS } from '../vocabulary.js';
import { clusterSchema } from './clusters.js';
import { compliant, health, now } from './common.js';

export const fleetClusterSchema = clusterSchema
  .extend({
    old: z.boolean().describe('It is offline or being deleted, so its verdicts are the last that it sent.'),
    compliant: compliant.describe("The worst of its policies' verdicts. Compliant takes a report on each."),
    health,
    policies: z
      .object({
        placed: z.int(),
        compliant: z.int(),
        nonCompliant: z.int(),
        excused: z.int().describe('NonCompliant ones that wait for their turn or are under an exception.'),
        pending: z.int(),
        noReport: z.int(),
        excepted: z.int().describe('Under an exception, whatever their verdict.'),
        leftovers: z.int().describe('Those for which an undo left something alone.'),
      })
      .describe('How many of its policies are in each state.'),
    verdicts: z
      .string()
      .describe(
        "A letter for each of the page's policies: D Degraded, N NonCompliant, W NonCompliant and waiting, " +
          'E NonCompliant under an exception, P Pending, ? no report, C Compliant, - not placed.',
      ),
  })
  .meta({ id: 'FleetCluster' });

export const fleetPolicySchema = z.object({
  namespace: z.string(),
  name: z.string(),
  clusters: z.int().describe('How many of the matching clusters hold it, or should.'),
  compliant: z.int().describe('This and the next two leave out old verdicts.'),
  nonCompliant: z.int(),
  degraded: z.int(),
});

export const fleetCountsSchema = z.object({
  clusters: z.int(),
  states: z.record(z.enum(FINDINGS), z.int()).describe('A cluster may count in several.'),
  excused: z.int().describe('NonCompliant clusters whose violations all wait, or are under exceptions.'),
});

export const fleetSchema = z.object({
  items: z.array(fleetClusterSchema).describe('Worst first.'),
  total: z.int().describe('How many match, over all pages.'),
  page: z.int().describe('The one that was asked for, or the last if there are fewer.'),
  counts: fleetCountsSchema.describe('Of the clusters that match every filter but `state`.'),
  policies: z.array(fleetPolicySchema).describe('Those on the matching clusters, worst first.'),
  partial: z.boolean().describe('The caller may not list rollouts everywhere, so policies may be left out.'),
  now,
});

const filterSchema = z.strictObject({
  search: z.string().max(253).optional().describe('Text that the name must hold.'),
  labelSelector: z.string().max(4096).optional().describe('As kubectl takes it, such as env in (a, b),!old.'),
  policy: z
    .string()
    .max(320)
    .regex(/^[^/]+\/[^/]+$/, 'must be <namespace>/<name>')
    .optional()
    .describe('namespace/name. Only this policy counts, and only its clusters.'),
  state: z.enum(FINDINGS).optional(),
});
export type FleetFilterQuery = z.infer<typeof filterSchema>;

export const fleetQuerySchema = filterSchema.extend({
  limit: z.coerce.number().int().min(1).max(REST_LIMITS.defaultPageSize).default(50),
  page: z.coerce.number().int().min(1).default(1),
});
export type FleetQuery = z.infer<typeof fleetQuerySchema>;

export const fleetExportQuerySchema = filterSchema.extend({
  rows: z
    .enum(['clusters', 'verdicts'])
    .default('clusters')
    .describe('A row for each cluster, or for each policy on each cluster.'),
  limit: z.coerce.number().int().min(1).max(REST_LIMITS.fleetExportRows).default(REST_LIMITS.fleetExportRows),
  continue: z.string().max(1024).optional().describe('From the Link header of the page before.'),
});
export type FleetExportQuery = z.infer<typeof fleetExportQuerySchema>;
