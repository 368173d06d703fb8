import { z } from 'zod';
import { anyObject, kubeObjectSchema, labelSelectorSchema } from './common.js';

const placementRuleSpecSchema = z.object({
  clusterSelector: labelSelectorSchema.optional().describe('Selects clusters by label. Absent means all.'),
  clusters: z
    .array(z.object({ name: z.string().describe("The value of the cluster's label `name`.") }))
    .optional()
    .describe('Selects these clusters, in place of clusterSelector.'),
  clusterConditions: z
    .array(
      z.object({
        type: z.string().optional().describe('The type of the condition.'),
        status: z.string().optional().describe('The status that it must have.'),
      }),
    )
    .optional()
    .describe('Leaves out clusters that have one of these conditions with another status.'),
  clusterReplicas: z.int().min(0).optional().describe('The most clusters to select.'),
  resourceHint: z
    .object({
      type: z
        .string()
        .meta({ knownValues: ['cpu', 'memory'] })
        .optional()
        .describe('cpu or memory.'),
      order: z
        .string()
        .meta({ knownValues: ['asc', 'desc'] })
        .optional()
        .describe('asc, or desc by default.'),
    })
    .optional()
    .describe('Ranks clusters by an allocatable resource when more match than clusterReplicas.'),
  schedulerName: z.string().optional().describe('Any name but default or mcm leaves the status to others.'),
  policies: z.array(anyObject).optional().describe('Accepted, but without effect.'),
});

const placementRuleStatusSchema = z.object({
  observedGeneration: z.int().optional().describe('The generation that the decisions were made for.'),
  decisions: z
    .array(
      z.object({
        clusterName: z.string().optional().describe('The cluster.'),
        clusterNamespace: z.string().optional().describe('Its namespace on the hub.'),
      }),
    )
    .optional()
    .describe('The selected clusters.'),
});

export const placementRuleSchema = kubeObjectSchema
  .extend({
    spec: placementRuleSpecSchema.describe('Which clusters to select.'),
    status: placementRuleStatusSchema.optional().describe('What was selected.'),
  })
  .describe('The older way to select clusters. It knows no sets, taints or groups; prefer Placement.');

export type PlacementRule = z.infer<typeof placementRuleSchema>;
export type PlacementRuleStatus = z.infer<typeof placementRuleStatusSchema>;
