import { z } from 'zod';
import { anyObject, kubeObjectSchema, labelSelectorSchema, timestamp } from './common.js';
import { namespaceSelectorSchema, severitySchema, templateRemediationSchema } from './template-fields.js';

const MUST_HAVE = [
  'MustHave',
  'Musthave',
  'musthave',
  'MustOnlyHave',
  'Mustonlyhave',
  'mustonlyhave',
] as const;
const MUST_NOT_HAVE = ['MustNotHave', 'Mustnothave', 'mustnothave'] as const;

const serviceAccountSelectorSchema = z.object({
  name: z.string().min(1).optional().describe('The name of one service account.'),
  namespace: z.string().min(1).optional().describe('The namespace of the accounts.'),
  labelSelector: labelSelectorSchema.optional().describe('Picks accounts by their labels.'),
  namespaceSelector: labelSelectorSchema
    .optional()
    .describe('Picks the namespaces of the accounts by label.'),
});

const objectTemplateSchema = z
  .object({
    complianceType: z
      .enum([...MUST_HAVE, ...MUST_NOT_HAVE])
      .describe('musthave: at least these fields. mustonlyhave: exactly these. mustnothave: no such object.'),
    metadataComplianceType: z
      .enum(MUST_HAVE)
      .optional()
      .describe('How labels and annotations are compared. complianceType by default.'),
    objectDefinition: anyObject.describe('The object, with at least apiVersion and kind.'),
    objectSelector: labelSelectorSchema
      .optional()
      .describe('Applies a definition with no name to each object that has these labels.'),
    serviceAccountSelector: serviceAccountSelectorSchema
      .optional()
      .describe('Applies a definition with no name to each Pod or workload that runs as these accounts.'),
    recreateOption: z
      .enum(['None', 'IfRequired', 'Always'])
      .meta({ default: 'None' })
      .optional()
      .describe('When enforcing may delete an object and create it again, instead of updating it.'),
    recordDiff: z
      .enum(['Log', 'InStatus', 'None'])
      .optional()
      .describe('Where a difference is recorded. By default in the status, unless it may be sensitive.'),
  })
  .meta({
    'x-kubernetes-validations': [
      {
        rule: '!(has(self.serviceAccountSelector) && has(self.objectSelector))',
        message: 'cannot be combined with objectSelector',
        fieldPath: '.serviceAccountSelector',
      },
    ],
  });

const pruneSchema = z.enum(['DeleteAll', 'DeleteIfCreated', 'None']);

const intervalSchema = z.string().regex(/^(([0-9]+(\.[0-9]+)?(h|m|s|ms|us|ns))+|never|watch)?$/);

const configurationPolicySpecSchema = z
  .object({
    remediationAction: templateRemediationSchema,
    severity: severitySchema,
    namespaceSelector: namespaceSelectorSchema.optional(),
    'object-templates': z.array(objectTemplateSchema).optional().describe('The objects to check, in order.'),
    'object-templates-raw': z
      .string()
      .optional()
      .describe('A Go template that renders to the YAML list that object-templates would hold.'),
    pruneObjectBehavior: pruneSchema
      .meta({ default: 'None' })
      .optional()
      .describe('Which objects an enforced policy deletes when it stops managing them.'),
    pruneFieldBehavior: z
      .enum(['None', 'DeleteIfAdded'])
      .optional()
      .describe(
        'Whether a field or list item that the policy added, and no longer names, stays (default) or goes.',
      ),
    evaluationInterval: z
      .object({
        compliant: intervalSchema.optional().describe('While Compliant: watch, never or a duration.'),
        noncompliant: intervalSchema.optional().describe('Otherwise: watch, never or a duration.'),
      })
      .optional()
      .describe('How often to evaluate. By default, whenever a related object changes.'),
    customMessage: z
      .object({
        compliant: z.string().optional().describe('The message while Compliant.'),
        noncompliant: z.string().optional().describe('The message while NonCompliant.'),
      })
      .optional()
      .describe('Go templates that replace the default message. They see .DefaultMessage and .Policy.'),
  })
  .meta({
    'x-kubernetes-validations': [
      {
        rule: 'has(self.object__dash__templates) != has(self.object__dash__templates__dash__raw)',
        message: 'set exactly one of object-templates and object-templates-raw',
      },
    ],
  });

export const relatedObjectSchema = z.object({
  object: z
    .object({
      apiVersion: z.string().describe('Its API version.'),
      kind: z.string().describe('Its kind.'),
      metadata: z
        .object({
          name: z.string().describe('Its name, or "-" when nothing matched.'),
          namespace: z.string().optional().describe('Its namespace.'),
        })
        .describe('Its name and namespace.'),
    })
    .describe('The object.'),
  compliant: z.string().optional().describe('Compliant or NonCompliant.'),
  reason: z.string().optional().describe('Why.'),
  properties: z
    .object({
      createdByPolicy: z.boolean().optional().describe('Whether this policy created it.'),
      uid: z.string().optional().describe('Its UID, which tells it from a later object of the same name.'),
      diff: z.string().optional().describe('What enforcing would change.'),
      matchesAfterDryRun: z.boolean().optional().describe('It differed only by what the server fills in.'),
    })
    .optional()
    .describe('What else is known of it.'),
});

const compliancyDetailSchema = z.object({
  Compliant: z.string().optional().describe('The state of the entry.'),
  Validity: anyObject.optional().describe('Always empty.'),
  conditions: z
    .array(
      z.object({
        type: z.string().describe('violation or notification.'),
        status: z.string().optional().describe('Always True.'),
        reason: z.string().optional().describe('The outcome, in brief.'),
        message: z.string().optional().describe('The outcome, with the names of the objects.'),
        lastTransitionTime: timestamp.optional().describe('When the outcome last changed.'),
      }),
    )
    .optional()
    .describe('The latest outcome.'),
});

const inventorySchema = z.object({
  pruneObjectBehavior: pruneSchema.describe('What that spec asked to be pruned.'),
  objects: z.array(relatedObjectSchema).describe('The objects.'),
});

const precedentSchema = z.object({
  object: z.string().describe('Its group, kind, namespace and name.'),
  wanted: z.array(z.string()).describe('Digests of what was asked of it when it was last as specified.'),
  superseded: z
    .array(z.string())
    .optional()
    .describe('Digests of what was asked before that, and is no longer.'),
});

export const historySchema = z
  .array(
    z.object({
      lastTimestamp: timestamp.optional().describe('When the result was recorded.'),
      message: z.string().optional().describe('The result.'),
    }),
  )
  .optional()
  .describe('The latest results, newest first.');

const configurationPolicyStatusSchema = z.object({
  precedents: z
    .array(precedentSchema)
    .optional()
    .describe('Tells an edit of arguments or of an order from drift.'),
  handledSecrets: z.boolean().optional().describe('It has rendered a secret, so its diffs stay masked.'),
  inventory: inventorySchema.optional().describe('What the last released spec manages. It outlasts a wait.'),
  compliant: z
    .enum(['Compliant', 'Pending', 'NonCompliant', 'Terminating'])
    .optional()
    .describe('The state of the policy.'),
  compliancyDetails: z
    .array(compliancyDetailSchema)
    .optional()
    .describe('One entry for each object template.'),
  relatedObjects: z.array(relatedObjectSchema).optional().describe('The objects that were checked.'),
  lastEvaluated: z.string().optional().describe('When the policy was last evaluated.'),
  lastEvaluatedGeneration: z.int().optional().describe('The generation that was evaluated.'),
  history: historySchema,
});

export const configurationPolicySchema = kubeObjectSchema
  .extend({
    spec: configurationPolicySpecSchema.describe('The objects, and what to do about them.'),
    status: configurationPolicyStatusSchema.optional().describe('The result of the last evaluation.'),
  })
  .describe('Checks or enforces that Kubernetes objects exist, do not exist, or have certain fields.');

export type ConfigurationPolicy = z.infer<typeof configurationPolicySchema>;
export type ConfigurationPolicySpec = z.infer<typeof configurationPolicySpecSchema>;
export type ConfigurationPolicyStatus = z.infer<typeof configurationPolicyStatusSchema>;
export type Inventory = z.infer<typeof inventorySchema>;
export type Precedent = z.infer<typeof precedentSchema>;
export type RelatedObject = z.infer<typeof relatedObjectSchema>;
export type CompliancyDetail = z.infer<typeof compliancyDetailSchema>;
