import { z } from 'zod';
import { ROLLOUT_EVENT_TYPES } from '../rollout/names.js';
import { anyObject, conditionsSchema, kubeObjectSchema, labelSelectorSchema } from './common.js';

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

const webhookSchema = z
  .object({
    url: z
      .string()
      .max(2048)
      .regex(/^https?:\/\/[^\s]+$/)
      .optional()
      .describe("Where to POST. Default: the Secret's url."),
    secretName: z
      .string()
      .min(1)
      .max(253)
      .optional()
      .describe('A Secret in this namespace with any of url, signingKey, token, username, password, ca.crt.'),
    format: z
      .enum(['CloudEvents', 'Slack'])
      .optional()
      .describe('The form of the body. Default CloudEvents.'),
    events: z
      .array(z.enum(ROLLOUT_EVENT_TYPES))
      .min(1)
      .max(32)
      .optional()
      .describe("The rollout's events to send, beside any runs that the mode starts."),
  })
  .meta({
    'x-kubernetes-validations': [
      {
        rule: 'has(self.url) || has(self.secretName)',
        message: 'set url, or secretName for a Secret with a url',
      },
    ],
  });

const policyAutomationSpecSchema = z
  .object({
    policyRef: z.string().min(1).optional().describe('A root Policy in this namespace.'),
    policySetRef: z
      .string()
      .min(1)
      .optional()
      .describe('A PolicySet in this namespace, in place of a Policy.'),
    policySelector: labelSelectorSchema
      .optional()
      .describe('Root Policies in this namespace, by their labels, in place of one. Empty selects all.'),
    mode: z
      .enum(['once', 'everyEvent', 'everyRollout', 'disabled'])
      .optional()
      .describe('Runs once, each time a cluster starts violating, or each time a rollout halts; or is off.'),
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
      .describe('Leaves out clusters that still wait for their turn in a rollout. Default true.'),
    automationDef: automationDefSchema.optional().describe('An AnsibleJob to create.'),
    webhook: webhookSchema.optional().describe('A webhook to call.'),
  })
  .meta({
    'x-kubernetes-validations': [
      {
        rule: 'has(self.policySelector) || has(self.policyRef) != has(self.policySetRef)',
        message: 'set one of policyRef, policySetRef and policySelector',
      },
      {
        rule: '!has(self.policySelector) || !(has(self.policyRef) || has(self.policySetRef))',
        message: 'set one of policyRef, policySetRef and policySelector',
      },
      {
        rule: 'has(self.automationDef) != has(self.webhook)',
        message: 'set one of automationDef and webhook',
      },
      {
        rule: 'has(self.mode) || (has(self.webhook) && has(self.webhook.events))',
        message: 'set mode, webhook.events or both',
      },
      {
        rule: "!(has(self.mode) && self.mode == 'once' && has(self.webhook) && has(self.webhook.events))",
        message:
          'mode once disables the automation after one run; give webhook.events an automation of its own',
      },
    ],
  });

const clusterEventSchema = z.object({
  automationStartTime: z.string().describe('When the automation last ran for the cluster.'),
  eventTime: z.string().describe('The same, or later if the cluster has recovered since.'),
});

const overflowSchema = z.object({
  automationStartTime: z.string().describe('The latest run for any of them.'),
  violating: z.string().describe('Those that have not recovered, as digests of 8 characters.'),
  recovered: z.string().describe('Those that have.'),
});

const runSchema = z.object({
  id: z.string().describe('The same in every attempt.'),
  trigger: z.enum(['once', 'everyEvent', 'everyRollout', 'manual']).describe('What started it.'),
  at: z.string().describe('When.'),
  clusters: z.string().describe('Its clusters, as digests of 8 characters.'),
  policy: z.string().optional().describe('Under everyEvent and a policySelector: the one that is violated.'),
  halt: z
    .object({
      rollout: z.string().describe('The PolicyRollout.'),
      rolloutUID: z.string().describe('The rollout that halted.'),
      message: z.string().describe('Why.'),
    })
    .optional()
    .describe('Under everyRollout.'),
});

const cursorSchema = z.object({
  rollout: z.string().describe('A PolicyRollout.'),
  uid: z.string().describe('Its UID. Empty until it has a status.'),
  event: z.int().describe('The last entry of its timeline that has been dealt with.'),
});

const policyAutomationStatusSchema = z.object({
  clustersWithEvent: z
    .record(z.string(), clusterEventSchema)
    .optional()
    .describe(
      'Up to 1,000 violating clusters that a run has covered, by name; policy/name under a selector.',
    ),
  moreClustersWithEvent: overflowSchema.optional().describe('The clusters beyond those.'),
  pendingRun: runSchema.optional().describe('A run that is decided and not yet delivered.'),
  cursors: z.array(cursorSchema).optional().describe('How far each rollout has been followed.'),
  missedEvents: z.int().optional().describe('Entries that left a timeline before their turn came.'),
  lastDelivery: z
    .object({
      id: z.string().describe('The id of the event or the run.'),
      at: z.string().describe('When it was accepted.'),
    })
    .optional()
    .describe('The latest job that was created, or call that was accepted.'),
  lastFailure: z
    .object({ at: z.string().describe('When.'), message: z.string().describe('Why.') })
    .optional()
    .describe('The latest attempt that failed. It stays after a success.'),
  retry: z
    .object({
      at: z.string().describe('When the next attempt is due. An edit of the spec makes it due at once.'),
      attempts: z.int().describe('How many have failed in a row.'),
      generation: z.int().describe('The generation with which they failed.'),
    })
    .optional()
    .describe('Set while a delivery keeps failing.'),
  conditions: conditionsSchema.optional(),
});

export const policyAutomationSchema = kubeObjectSchema
  .extend({
    spec: policyAutomationSpecSchema.describe('When to act, and how.'),
    status: policyAutomationStatusSchema.optional().describe('What has been acted on.'),
  })
  .describe('Runs an Ansible job or calls a webhook when a Policy is violated, or its rollout moves.');

export type PolicyAutomation = z.infer<typeof policyAutomationSchema>;
export type PolicyAutomationStatus = z.infer<typeof policyAutomationStatusSchema>;
export type AutomationDef = z.infer<typeof automationDefSchema>;
export type AutomationWebhook = z.infer<typeof webhookSchema>;
export type AutomationRun = z.infer<typeof runSchema>;
export type AutomationCursor = z.infer<typeof cursorSchema>;
