import { z } from 'zod';
import { conditionsSchema, kubeObjectSchema, labelSelectorSchema } from './common.js';

const statusSchema = z.object({ conditions: conditionsSchema.optional() });

const clusterSelectorSchema = z.object({
  selectorType: z
    .enum(['ExclusiveClusterSetLabel', 'LabelSelector'])
    .meta({ default: 'ExclusiveClusterSetLabel' })
    .optional()
    .describe('By the label cluster.open-cluster-management.io/clusterset, or by labelSelector.'),
  labelSelector: labelSelectorSchema.optional().describe('Empty selects every cluster; absent, none.'),
});

export const managedClusterSetSchema = kubeObjectSchema
  .extend({
    spec: z
      .object({
        clusterSelector: clusterSelectorSchema
          .meta({ default: {} })
          .optional()
          .describe('Picks the members.'),
        managedNamespaces: z
          .array(z.object({ name: z.string().describe('The namespace.') }))
          .optional()
          .describe("Kept for Open Cluster Management's own controllers; Tranche does not read it."),
      })
      .meta({ default: {} })
      .optional()
      .describe('Which clusters belong to the set.'),
    status: statusSchema.optional().describe('Whether the set has members.'),
  })
  .describe('A group of clusters that can be bound to namespaces.');

export const managedClusterSetBindingSchema = kubeObjectSchema
  .extend({
    spec: z
      .object({ clusterSet: z.string().min(1).max(253).describe('The set. It must equal metadata.name.') })
      .describe('The set to bind.'),
    status: statusSchema.optional().describe('Whether the set exists.'),
  })
  .describe('Lets Placements in this namespace select the clusters of a ManagedClusterSet.')
  .meta({
    'x-kubernetes-validations': [
      {
        rule: 'self.spec.clusterSet == self.metadata.name',
        message: 'must equal metadata.name',
        fieldPath: '.spec.clusterSet',
      },
    ],
  });

export type ManagedClusterSet = z.infer<typeof managedClusterSetSchema>;
export type ManagedClusterSetBinding = z.infer<typeof managedClusterSetBindingSchema>;
