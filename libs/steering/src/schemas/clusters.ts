import { z } from 'zod';
import { clusterRolloutStatusSchema } from '#api/rollout/progress';
import { CLUSTER_STATES } from '../vocabulary.js';
import { compliant, health, now, pageOf, time } from './common.js';
import { diffGroupSchema, objectDiffSchema } from './diffs.js';
import { rolloutClusterSchema } from './rollouts.js';

export const clusterSchema = z
  .object({
    name: z.string(),
    state: z
      .enum(CLUSTER_STATES)
      .describe('Overdue: it is available, and its last heartbeat is more than two lease periods old.'),
    available: z.enum(['True', 'False', 'Unknown']),
    lastHeartbeatAt: time.optional().describe('When its lease was last renewed.'),
    heartbeatClock: z
      .enum(['Hub', 'Cluster'])
      .optional()
      .describe("Cluster: this hub has not seen a renewal yet, so the time is the lease's own."),
    agent: z
      .object({
        kind: z.enum(['Tranche', 'OCM']),
        version: z.string().optional(),
        lacks: z.array(z.string()).describe('The protections that the cluster lacks with it, in words.'),
      })
      .optional()
      .describe('Absent until an agent has said what it is.'),
    leaseDurationSeconds: z.int(),
    simulated: z.boolean().describe('It is a stand-in that the sandbox made.'),
    labels: z.record(z.string(), z.string()).optional().describe('Only for callers who may get the cluster.'),
    kubernetesVersion: z.string().optional().describe('Only for callers who may get the cluster.'),
  })
  .meta({ id: 'Cluster' });

export const clusterPageSchema = pageOf(clusterSchema);

export const routeSchema = z.object({
  binding: z.string(),
  placement: z.string(),
  policySet: z.string().optional().describe('The set through which the binding names the policy.'),
  enforces: z.boolean().describe('The binding overrides remediation to enforce.'),
});

export const templateReportSchema = z.object({
  name: z.string(),
  compliant,
  message: z.string().optional().describe('The latest message: the violation, if there is one.'),
  objects: z.int().optional().describe('How many objects it relates to.'),
  history: z.array(z.object({ at: time.optional(), message: z.string() })).describe('Newest first.'),
  diffs: z.array(objectDiffSchema),
});

const heldRevisionSchema = z.object({
  revision: z.string().optional().describe("The rollout's name for it. Absent if that is no longer known."),
  copy: z.string().describe("The digest of this cluster's copy, as in the compliance export."),
});

const restraint = rolloutClusterSchema.shape.heldBy;

export const clusterPolicySchema = z
  .object({
    namespace: z.string(),
    name: z.string(),
    rollout: z.string().describe('The rollout that governs it on this cluster.'),
    wave: z.string().optional(),
    routes: z.array(routeSchema).describe('Every way by which it reaches the cluster.'),
    whyPlaced: z.string().describe('The routes in words.'),
    remediation: z.enum(['inform', 'enforce']).optional().describe('In effect now. Absent with no replica.'),
    whyRemediation: z.string(),
    waiting: z.boolean().describe('It is held at inform until its turn.'),
    rolloutStatus: clusterRolloutStatusSchema.optional(),
    inForce: heldRevisionSchema.optional().describe('What it was released. Absent while its replica waits.'),
    confirmed: z
      .boolean()
      .optional()
      .describe('It has reported on what it was last sent. Absent with no replica.'),
    next: heldRevisionSchema.optional().describe('What it is yet to be released.'),
    rolledBack: z
      .object({
        from: z.string().optional().describe('The revision that was given up.'),
        at: time.optional(),
        by: z.string().optional(),
        reason: z.string().optional(),
      })
      .optional()
      .describe('A rollback wrote its replica. Empty once a retry or a new rollout has begun.'),
    waitsFor: z
      .object({
        message: z.string(),
        needsPerson: z.boolean().describe('It stays as it is until someone acts.'),
      })
      .optional(),
    exception: restraint.describe('The PolicyException that covers it here.'),
    freeze: restraint.describe('The ChangeFreeze that keeps a change from it.'),
    old: z
      .boolean()
      .describe('The cluster is offline or being deleted, so its report is the last that it sent.'),
    compliant,
    health,
    healthMessage: z.string().optional().describe('The object that is not Healthy, and why.'),
    templates: z.array(templateReportSchema),
    leftovers: z.array(objectDiffSchema).describe('What an undo left alone, and what to do.'),
    preview: diffGroupSchema
      .omit({ clusters: true })
      .optional()
      .describe('What releasing the revision that waits here would do.'),
  })
  .meta({ id: 'ClusterPolicy' });

export const clusterDetailSchema = clusterSchema.extend({
  policies: z.array(clusterPolicySchema).describe('Those whose rollout the caller may read.'),
  now,
});
