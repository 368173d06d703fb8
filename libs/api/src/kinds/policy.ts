import { z } from 'zod';
import { LIMITS } from '../limits.js';
import { clusterRolloutStatusSchema, progressFields } from '../rollout/progress.js';
import { rolloutStrategySchema } from '../rollout/strategy.js';
import { UNOBSERVED } from '../unobserved.js';
import {
  anyObject,
  complianceSchema,
  conditionsSchema,
  kubeObjectSchema,
  objectReferenceSchema,
  timestamp,
} from './common.js';

const dependencySchema = z.object({
  apiVersion: z.string().optional().describe('The API version of the object depended on.'),
  kind: z.string().optional().describe('Its kind: Policy, PolicySet or the kind of a template.'),
  name: z.string().describe('Its name.'),
  namespace: z.string().optional().describe("Its namespace. For a Policy, this policy's by default."),
  compliance: complianceSchema.describe('The state that it must be in.'),
});

const policyTemplateSchema = z.object({
  objectDefinition: anyObject.describe('The template to deliver, such as a ConfigurationPolicy.'),
  extraDependencies: z
    .array(dependencySchema)
    .optional()
    .describe('What this template needs on a cluster, beyond spec.dependencies.'),
  ignorePending: z
    .boolean()
    .optional()
    .describe('Counts the template as Compliant while it waits for its dependencies.'),
  executionTier: z
    .int()
    .optional()
    .describe('Tiers run in rising order; under enforce, each once the lower ones are Compliant. Default 0.'),
});

const policySpecSchema = z.object({
  disabled: z.boolean().describe('Removes the policy from every cluster when true.'),
  remediationAction: z
    .enum(['Inform', 'inform', 'Enforce', 'enforce'])
    .optional()
    .describe("Whether to report or to correct. Replaces each template's own action, except informOnly."),
  'policy-templates': z
    .array(policyTemplateSchema)
    .max(LIMITS.templatesPerPolicy)
    .describe('What to check or enforce on each cluster.'),
  dependencies: z
    .array(dependencySchema)
    .optional()
    .describe('What must hold on a cluster before any template is applied there.'),
  copyPolicyMetadata: z
    .boolean()
    .optional()
    .describe("When false, only the policy API group's labels and annotations reach replicas. Default true."),
  hubTemplateOptions: z
    .object({
      serviceAccountName: z
        .string()
        .optional()
        .describe("A ServiceAccount in this namespace whose rights hub templates' look-ups use."),
    })
    .optional()
    .describe('How hub templates are rendered.'),
  rolloutStrategy: rolloutStrategySchema.optional(),
});

const historyEntrySchema = z.object({
  lastTimestamp: timestamp.optional().describe('When the result was recorded.'),
  message: z.string().optional().describe('The result, starting with the state.'),
  eventName: z.string().optional().describe('A unique name for the entry.'),
});

const objectDiffSchema = z.object({
  object: objectReferenceSchema.describe('The object.'),
  reason: z.string().describe('How it violates the template.'),
  diff: z.string().optional().describe('What enforcing would change.'),
  fields: z.array(z.string()).optional().describe('The fields that differ, without their values.'),
});

const forecastSchema = z.object({
  effect: z
    .string()
    .describe(
      'Create, Update, Recreate, Delete, Prune or Drop; or, for no change, Fails, Guard, Irreversible, Stays or Unknown.',
    ),
  template: z.string().optional().describe('The template that causes it.'),
  object: objectReferenceSchema.optional().describe('The object.'),
  reason: z.string().describe('The effect in words.'),
  diff: z.string().optional().describe('The change to the object, or what stays in it.'),
  fields: z.array(z.string()).optional().describe('The fields concerned, without their values.'),
});

const lastReleasedSchema = z.object({
  compliant: complianceSchema.optional().describe('The state of the policy.'),
  templates: z
    .array(
      z.object({
        name: z.string().describe('The name of the template.'),
        compliant: complianceSchema.optional().describe('Its state.'),
      }),
    )
    .describe('The state of each template.'),
});

const templateDetailsSchema = z.object({
  templateMeta: z
    .looseObject({ name: z.string().optional().describe('The name of the template.') })
    .optional()
    .describe('Identifies the template.'),
  compliant: complianceSchema.optional().describe('The state of the template.'),
  history: z.array(historyEntrySchema).optional().describe('The latest results, newest first.'),
  objects: z.int().optional().describe('How many objects the template checked.'),
  diffs: z.array(objectDiffSchema).optional().describe('Objects that violate it.'),
});

const placementStatusSchema = z.object({
  placementBinding: z.string().optional().describe('The binding.'),
  placement: z.string().optional().describe('The Placement that it names, if that exists.'),
  placementRule: z.string().optional().describe('The PlacementRule that it names, if that exists.'),
  policySet: z.string().optional().describe('The set through which it binds the policy.'),
  exclusions: z
    .array(z.object({ clusterName: z.string().describe('The cluster.') }))
    .optional()
    .describe('Clusters that the set excludes for this policy.'),
  decisions: z.array(anyObject).optional().describe('Not filled; see the PlacementDecisions.'),
});

export const clusterRowSchema = z.object({
  clustername: z.string().describe('The cluster.'),
  clusternamespace: z.string().describe('Its namespace on the hub.'),
  compliant: complianceSchema.optional().describe('Its state. Absent until it reports on what it now holds.'),
  rolloutStatus: clusterRolloutStatusSchema.optional(),
  remainingBindings: z
    .array(z.object({ placementBinding: z.string().describe('The binding.') }))
    .optional()
    .describe('Bindings that still deliver the policy although a set excludes the cluster.'),
});

const healthSchema = z.enum(['Healthy', 'Progressing', 'Degraded']);

const policyStatusSchema = z.object({
  compliant: complianceSchema.optional().describe('The worst state of any cluster, or of any template.'),
  ...progressFields,
  conditions: conditionsSchema.optional(),
  rolloutStatus: z
    .enum(['ToApply', 'Progressing', 'Succeeded', 'Failed'])
    .optional()
    .describe('Where the rollout stands. On a replica, Failed means that it cannot be applied.'),
  placement: z.array(placementStatusSchema).optional().describe('Root only: the bindings that place it.'),
  status: z.array(clusterRowSchema).optional().describe('Root only: up to 1,000 clusters, the worst first.'),
  lastReplicated: z.string().optional().describe('Replica only: the stamp of the spec that was evaluated.'),
  annotations: z
    .record(z.string(), z.string())
    .optional()
    .describe("The root's annotations, as in effect on the cluster, or on every cluster."),
  details: z.array(templateDetailsSchema).optional().describe('Replica only: one entry for each template.'),
  lastReleased: lastReleasedSchema
    .optional()
    .describe('Replica only: the last result before it began to wait, which its dependents see.'),
  breaks: z.int().optional().describe('Replica only: how often it has stopped succeeding under this stamp.'),
  removed: z.boolean().optional().describe('Replica only: the agent has carried out the stated removal.'),
  agent: z
    .object({
      version: z.string().max(64).describe('Its release.'),
      capabilities: z.array(z.string().max(64)).max(64).describe('What it can do.'),
    })
    .optional()
    .describe('Replica only: the agent that reports.'),
  health: healthSchema.optional().describe('Replica only: whether what the policy enforces works.'),
  healthMessage: z.string().optional().describe('Replica only: the object that is not Healthy, and why.'),
  preview: z
    .object({
      revision: z.string().describe('The revision that waits.'),
      forecasts: z.array(forecastSchema).describe('All that would follow. None means that nothing would.'),
    })
    .optional()
    .describe('Replica only: what releasing the revision that waits would do.'),
  leftovers: z.array(objectDiffSchema).optional().describe('Replica only: what an undo left alone.'),
});

export const policySchema = kubeObjectSchema
  .extend({
    spec: policySpecSchema.describe('What to deliver, and how to roll it out.'),
    status: policyStatusSchema
      .meta({ default: UNOBSERVED })
      .optional()
      .describe('Compliance and rollout progress.'),
  })
  .describe('A group of templates that are checked or enforced on the clusters that it is bound to.');

export type Policy = z.infer<typeof policySchema>;
export type PolicySpec = z.infer<typeof policySpecSchema>;
export type PolicyStatus = z.infer<typeof policyStatusSchema>;
export type PolicyTemplate = z.infer<typeof policyTemplateSchema>;
export type PolicyDependency = z.infer<typeof dependencySchema>;
export type PolicyPlacementStatus = z.infer<typeof placementStatusSchema>;
export type PolicyClusterStatus = z.infer<typeof clusterRowSchema>;
export type Health = z.infer<typeof healthSchema>;
export type TemplateDetails = z.infer<typeof templateDetailsSchema>;
export type ObjectDiff = z.infer<typeof objectDiffSchema>;
export type Forecast = z.infer<typeof forecastSchema>;
export type LastReleased = z.infer<typeof lastReleasedSchema>;
export type HistoryEntry = z.infer<typeof historyEntrySchema>;
