import { z } from 'zod';
import { anyObject, conditionsSchema, kubeObjectSchema, timestamp } from './common.js';
import { historySchema, relatedObjectSchema } from './configuration-policy.js';
import { severitySchema, templateRemediationSchema } from './template-fields.js';

function choice<const Value extends string>(
  values: [usual: Value, other: Value],
  description: string,
): z.ZodOptional<z.ZodEnum<{ [Key in Value]: Key }>> {
  return z.enum(values).meta({ default: values[0] }).optional().describe(description);
}

const removalBehaviorSchema = z.object({
  operatorGroups: choice(
    ['DeleteIfUnused', 'Keep'],
    'DeleteIfUnused spares an OperatorGroup whose namespace has another Subscription.',
  ),
  subscriptions: choice(['Delete', 'Keep'], 'What becomes of the Subscription.'),
  clusterServiceVersions: choice(['Delete', 'Keep'], 'Deleting these stops the operator.'),
  customResourceDefinitions: choice(
    ['Keep', 'Delete'],
    'Deleting these deletes every object of their kinds.',
  ),
});

const complianceConfigSchema = z.object({
  catalogSourceUnhealthy: choice(['Compliant', 'NonCompliant'], 'The catalog is missing or not ready.'),
  deploymentsUnavailable: choice(['NonCompliant', 'Compliant'], 'A Deployment has unavailable replicas.'),
  upgradesAvailable: choice(['Compliant', 'NonCompliant'], 'An InstallPlan waits for approval.'),
  deprecationsPresent: choice(
    ['Compliant', 'NonCompliant'],
    'The package, channel or version is deprecated.',
  ),
  minorChannelUpgradeAvailable: choice(
    ['Compliant', 'NonCompliant'],
    'There is a channel for a later minor version, and upgradeApproval is Automatic.',
  ),
});

const operatorPolicySpecSchema = z.object({
  remediationAction: templateRemediationSchema,
  severity: severitySchema,
  complianceType: z.enum(['musthave', 'mustnothave']).describe('Whether the operator should be installed.'),
  subscription: anyObject.describe("The Subscription's spec and its namespace. name is the package."),
  operatorGroup: anyObject
    .optional()
    .describe("The OperatorGroup's name and spec. By default any that exists, or one for all namespaces."),
  versions: z
    .array(z.string())
    .optional()
    .describe('The ClusterServiceVersions that may be installed, by name. By default any.'),
  upgradeApproval: z
    .enum(['None', 'Automatic'])
    .describe('Whether an enforced policy approves upgrades. It approves the first installation either way.'),
  removalBehavior: removalBehaviorSchema
    .meta({ default: {} })
    .optional()
    .describe('What mustnothave deletes.'),
  complianceConfig: complianceConfigSchema
    .meta({ default: {} })
    .optional()
    .describe('The verdict that each of these situations gives.'),
});

const operatorPolicyStatusSchema = z.object({
  compliant: z
    .enum(['Compliant', 'Pending', 'NonCompliant', 'Terminating'])
    .optional()
    .describe('The state of the policy.'),
  observedGeneration: z.int().optional().describe('The generation that was evaluated.'),
  conditions: conditionsSchema.optional(),
  relatedObjects: z.array(relatedObjectSchema).optional().describe('The objects that were checked.'),
  resolvedSubscriptionLabel: z.string().optional().describe('The Subscription, as name.namespace.'),
  overlappingPolicies: z
    .array(z.string())
    .optional()
    .describe('All the enforced policies, as name.namespace, if several name this Subscription.'),
  subscriptionInterventionTime: timestamp
    .optional()
    .describe('When a stuck Subscription will be pointed at the version that is already installed.'),
  lastChange: z
    .object({
      generations: z.string().describe('The UID and generation of each.'),
      seenAt: timestamp.optional().describe('When they were first seen. Absent before an installation.'),
    })
    .optional()
    .describe('The last change of the Subscription or the OperatorGroup, which OLM is given time to act on.'),
  history: historySchema,
});

export const operatorPolicySchema = kubeObjectSchema
  .extend({
    spec: operatorPolicySpecSchema.describe('The operator, and what to do about it.'),
    status: operatorPolicyStatusSchema.optional().describe('The result of the last evaluation.'),
  })
  .describe(
    'Checks, installs, upgrades or removes an operator through the Operator Lifecycle Manager (OLM).',
  );

export type OperatorPolicy = z.infer<typeof operatorPolicySchema>;
export type OperatorPolicySpec = z.infer<typeof operatorPolicySpecSchema>;
export type OperatorPolicyStatus = z.infer<typeof operatorPolicyStatusSchema>;
