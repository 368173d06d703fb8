import { z } from 'zod';
import { anyObject, conditionsSchema, kubeObjectSchema } from './common.js';

const automationDefSchema = z.object({
  name: z.string().min(1).describe('The Ansible job template to run.'),
  secret: z.string().min(1).describe('The Secret with the credentials for the Ansible controller.'),
  type: z.string().optional().describe('Not read; the job is always an AnsibleJob.'),
  extra_vars: anyObject.optional().describe('Variables for the job, beside those that describe the event.'),
  jobTtl: z.int().optional().describe('Seconds to keep a finished job. Default 86400.'),
  policyViolationsLimit: z
    .int()
    .min(0)
    .optional()
    .describe('How many clusters to give details of. Default 1000; 0 is no limit.'),
});

const webhookSchema = z.object({
  url: z
    .string()
    .regex(/^https?:\/\//)
    .describe('Where to POST the event.'),
  secret: z.string().min(1).optional().describe('A Secret in this namespace with the signing key.'),
});

const policyAutomationSpecSchema = z
  .object({
    policyRef: z.string().min(1).describe('A root Policy in this namespace.'),
    mode: z
      .enum(['once', 'everyEvent', 'everyRollout', 'disabled'])
      .describe('Runs once, each time a cluster starts violating, once for each rollout, or not at all.'),
    eventHook: z
      .enum(['noncompliant'])
      .meta({ default: 'noncompliant' })
      .optional()
      .describe('The event that starts a run.'),
    delayAfterRunSeconds: z
      .int()
      .min(0)
      .optional()
      .describe('Under everyEvent, the least time between two runs for one cluster.'),
    rescanAfter: z.string().optional().describe('Not read.'),
    ignorePendingRollout: z
      .boolean()
      .optional()
      .describe('Leaves out clusters that still wait for their turn in a rollout.'),
    automationDef: automationDefSchema.optional().describe('An AnsibleJob to create.'),
    webhook: webhookSchema.optional().describe('A webhook to call.'),
  })
  .meta({
    'x-kubernetes-validations': [
      { rule: 'has(self.automationDef) || has(self.webhook)', message: 'set automationDef, webhook or both' },
    ],
  });

const clusterEventSchema = z.object({
  automationStartTime: z.string().describe('When the automation last ran for the cluster.'),
  eventTime: z.string().describe('When the cluster last started violating.'),
});

const policyAutomationStatusSchema = z.object({
  clustersWithEvent: z
    .record(z.string(), clusterEventSchema)
    .optional()
    .describe('Violating clusters that a run has covered, by name.'),
  conditions: conditionsSchema.optional(),
});

export const policyAutomationSchema = kubeObjectSchema
  .extend({
    spec: policyAutomationSpecSchema.describe('When to act, and how.'),
    status: policyAutomationStatusSchema.optional().describe('What has been acted on.'),
  })
  .describe('Runs an Ansible job or calls a webhook when a Policy is violated.');

export type PolicyAutomation = z.infer<typeof policyAutomationSchema>;
export type PolicyAutomationSpec = z.infer<typeof policyAutomationSpecSchema>;
export type PolicyAutomationStatus = z.infer<typeof policyAutomationStatusSchema>;
