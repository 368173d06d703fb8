import { z } from 'zod';
import { kubeObjectSchema } from './common.js';

const subjectSchema = z.object({
  apiGroup: z.enum(['policy.open-cluster-management.io']).describe('The API group of the subject.'),
  kind: z.enum(['Policy', 'PolicySet']).describe('Its kind.'),
  name: z.string().min(1).describe('Its name, in this namespace.'),
});

export const placementBindingSchema = kubeObjectSchema
  .extend({
    placementRef: z
      .object({
        apiGroup: z
          .enum(['apps.open-cluster-management.io', 'cluster.open-cluster-management.io'])
          .describe('cluster.open-cluster-management.io for a Placement, apps.… for a PlacementRule.'),
        kind: z.enum(['PlacementRule', 'Placement']).describe('Its kind.'),
        name: z.string().min(1).describe('Its name, in this namespace.'),
      })
      .describe('What chooses the clusters.'),
    subjects: z.array(subjectSchema).min(1).describe('The policies and sets to deliver.'),
    bindingOverrides: z
      .object({
        remediationAction: z
          .enum(['Enforce', 'enforce'])
          .optional()
          .describe('Enforces the subjects on the clusters that this binding covers.'),
      })
      .optional()
      .describe('Changes to the subjects on these clusters.'),
    subFilter: z
      .enum(['restricted'])
      .optional()
      .describe('Adds no clusters: the override applies only where another binding delivers the subject.'),
    status: z.object({}).optional().describe('Always empty.'),
  })
  .describe('Delivers Policies and PolicySets to the clusters that a Placement or PlacementRule selects.');

export type PlacementBinding = z.infer<typeof placementBindingSchema>;
