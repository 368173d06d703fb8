import { z } from 'zod';
import { clusterRolloutStatusSchema } from '#api/rollout/progress';
import { compliant, health, now, pageOf, time } from './common.js';
import { diffGroupSchema, objectDiffSchema } from './diffs.js';

export const clusterSchema = z
  .object({
    name: z.string(),
    available: z.enum(['True', 'False', 'Unknown']),
    lastHeartbeatAt: time.optional().describe('When the hub last saw its lease renewed.'),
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
    compliant,
    health,
    healthMessage: z.string().optional().describe('The object that is not Healthy, and why.'),
    templates: z.array(templateReportSchema),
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
