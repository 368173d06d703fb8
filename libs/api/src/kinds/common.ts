import { z } from 'zod';

const stringMap = z.record(z.string(), z.string());

/** A map that the API server stores whole, without pruning fields that it does not know. */
export const anyObject = z.record(z.string(), z.unknown());

export const timestamp = z.string().meta({ format: 'date-time' });

const ownerReferenceSchema = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  name: z.string(),
  uid: z.string(),
  controller: z.boolean().optional(),
  blockOwnerDeletion: z.boolean().optional(),
});

const objectMetaSchema = z.object({
  name: z.string(),
  generateName: z.string().optional(),
  namespace: z.string().optional(),
  uid: z.string().optional(),
  resourceVersion: z.string().optional(),
  generation: z.int().optional(),
  creationTimestamp: z.string().optional(),
  deletionTimestamp: z.string().optional(),
  deletionGracePeriodSeconds: z.int().optional(),
  labels: stringMap.optional(),
  annotations: stringMap.optional(),
  finalizers: z.array(z.string()).optional(),
  ownerReferences: z.array(ownerReferenceSchema).optional(),
  managedFields: z.array(z.unknown()).optional(),
  selfLink: z.string().optional(),
});

/** What every Kubernetes object has. Each kind extends it. */
export const kubeObjectSchema = z.object({
  apiVersion: z.string().describe('The API group and version of this object.'),
  kind: z.string().describe('The kind of this object.'),
  metadata: objectMetaSchema,
});

export const objectReferenceSchema = z.object({
  apiVersion: z.string().describe('Its API version.'),
  kind: z.string().describe('Its kind.'),
  namespace: z.string().optional().describe('Its namespace, if it has one.'),
  name: z.string().describe('Its name.'),
});

const requirementSchema = z.object({
  key: z.string().describe('The key that the requirement applies to.'),
  // A plain string, as in Kubernetes: stored objects with a bad operator must stay readable and editable.
  operator: z
    .string()
    .meta({ knownValues: ['In', 'NotIn', 'Exists', 'DoesNotExist'] })
    .describe('In, NotIn, Exists or DoesNotExist.'),
  values: z.array(z.string()).optional().describe('Needed by In and NotIn; must be empty otherwise.'),
});

export const matchExpressionsSchema = z.array(requirementSchema).describe('Requirements that must all hold.');

export const labelSelectorSchema = z.object({
  matchLabels: stringMap.optional().describe('Labels that must all be present with these values.'),
  matchExpressions: matchExpressionsSchema.optional(),
});

const conditionSchema = z.object({
  type: z.string().describe('What the condition is about.'),
  status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
  reason: z.string().describe('Why, as one word for programs.'),
  message: z.string().describe('Why, for people.'),
  lastTransitionTime: timestamp.describe('When the status last changed.'),
  observedGeneration: z.int().optional().describe('The generation that the condition describes.'),
});

export const conditionsSchema = z.array(conditionSchema).describe('The latest observations of this object.');

export const complianceSchema = z.enum(['Compliant', 'NonCompliant', 'Pending']);

export const intOrString = z.union([z.int(), z.string()]);

export type ObjectMeta = z.infer<typeof objectMetaSchema>;
export type OwnerReference = z.infer<typeof ownerReferenceSchema>;
export type KubeObject = z.infer<typeof kubeObjectSchema>;
/** An object of any kind, with all its fields. */
export type Unstructured = KubeObject & Record<string, unknown>;
export type LabelSelector = z.infer<typeof labelSelectorSchema>;
export type SelectorRequirement = z.infer<typeof requirementSchema>;
export type Condition = z.infer<typeof conditionSchema>;
export type Compliance = z.infer<typeof complianceSchema>;
