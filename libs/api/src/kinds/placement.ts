import { z } from 'zod';
import {
  conditionsSchema,
  intOrString,
  kubeObjectSchema,
  labelSelectorSchema,
  matchExpressionsSchema,
  timestamp,
} from './common.js';
import { taintEffectSchema } from './managed-cluster.js';

const groupSelectorSchema = z.object({
  labelSelector: labelSelectorSchema.optional().describe('Selects clusters by label.'),
  claimSelector: z
    .object({ matchExpressions: matchExpressionsSchema.optional() })
    .optional()
    .describe('Selects clusters by the claims in their status.'),
});

const clusterSelectorSchema = groupSelectorSchema.extend({
  celSelector: z
    .object({
      celExpressions: z.array(z.string()).optional().describe('Each must be true of managedCluster.'),
    })
    .optional()
    .describe('Selects clusters by CEL expressions.'),
});

const tolerationSchema = z.object({
  key: z.string().max(316).optional().describe('The key of the taint. Empty, with Exists, means every key.'),
  operator: z
    .string()
    .meta({ default: 'Equal', knownValues: ['Equal', 'Exists'] })
    .optional()
    .describe('Equal compares values; Exists takes any value.'),
  value: z.string().max(1024).optional().describe('The value of the taint.'),
  effect: taintEffectSchema.optional().describe('The effect of the taint. Absent means every effect.'),
  tolerationSeconds: z.int().optional().describe("How long to tolerate it, from the taint's timeAdded."),
});

const prioritizerSchema = z.object({
  scoreCoordinate: z
    .object({
      type: z.enum(['BuiltIn', 'AddOn']).meta({ default: 'BuiltIn' }).optional().describe('Its source.'),
      builtIn: z
        .string()
        .optional()
        .describe('Steady, Balance, ResourceAllocatableCPU or ResourceAllocatableMemory.'),
      addOn: z
        .object({
          resourceName: z.string().describe("The AddOnPlacementScore in each cluster's namespace."),
          scoreName: z.string().describe('The score in it.'),
        })
        .optional()
        .describe('Where an AddOn score is read.'),
    })
    .describe('The score to rank by.'),
  weight: z.int().min(-10).max(10).meta({ default: 1 }).optional().describe('Its weight; 0 turns it off.'),
});

const decisionGroupSchema = z
  .object({
    groupName: z
      .string()
      .regex(/^[a-zA-Z0-9]([-A-Za-z0-9_.]{0,61}[a-zA-Z0-9])?$/)
      .describe('The name of the group. It must be a valid label value.'),
    groupClusterSelector: groupSelectorSchema.optional().describe('Picks the members among the selected.'),
    clusterSelector: groupSelectorSchema.optional().describe('Another spelling of groupClusterSelector.'),
  })
  .meta({
    'x-kubernetes-validations': [
      {
        rule: 'has(self.groupClusterSelector) != has(self.clusterSelector)',
        message: 'set groupClusterSelector, or its other spelling clusterSelector, but not both',
        fieldPath: '.groupClusterSelector',
      },
    ],
  });

const groupStrategySchema = z.object({
  decisionGroups: z
    .array(decisionGroupSchema)
    .optional()
    .describe('Named groups. A cluster joins the first that matches; the rest form a last, unnamed group.'),
  clustersPerDecisionGroup: intOrString
    .meta({ default: '100%', pattern: '^((100|[1-9][0-9]?)%|[1-9][0-9]*)$', minimum: 1 })
    .optional()
    .describe('Cuts groups to this size: a number, or a percentage of the selected clusters, rounded up.'),
});

const spreadConstraintSchema = z.object({
  topologyKey: z.string().max(316).describe('A label key or claim name.'),
  topologyKeyType: z.enum(['Label', 'Claim']).describe('Which of the two it is.'),
  maxSkew: z.int().min(1).meta({ default: 1 }).optional().describe('The largest imbalance.'),
  whenUnsatisfiable: z
    .enum(['DoNotSchedule', 'ScheduleAnyway'])
    .meta({ default: 'ScheduleAnyway' })
    .optional()
    .describe('What to do beyond it.'),
});

const placementSpecSchema = z.object({
  clusterSets: z.array(z.string()).optional().describe('Sets to choose from. Empty means every bound set.'),
  numberOfClusters: z.int().min(0).optional().describe('How many clusters to select. Absent means all.'),
  predicates: z
    .array(
      z.object({
        requiredClusterSelector: clusterSelectorSchema.optional().describe('All its parts must match.'),
      }),
    )
    .optional()
    .describe('A cluster must match one of these. With none, every cluster matches.'),
  tolerations: z.array(tolerationSchema).optional().describe('Taints that do not keep a cluster out.'),
  prioritizerPolicy: z
    .object({
      mode: z
        .string()
        .meta({ default: 'Additive', knownValues: ['Additive', 'Exact'] })
        .optional()
        .describe('Additive starts from Steady and Balance at weight 1; Exact starts from nothing.'),
      configurations: z.array(prioritizerSchema).optional().describe('Scores and their weights.'),
    })
    .optional()
    .describe('How clusters are ranked when more match than numberOfClusters.'),
  decisionStrategy: z
    .object({ groupStrategy: groupStrategySchema.optional().describe('The groups and their size.') })
    .optional()
    .describe('How the selected clusters are cut into groups, which are the waves of a rollout.'),
  sortBy: z.enum(['ClusterName', 'Score']).optional().describe('Accepted, but without effect.'),
  scoreRateLimit: z.string().optional().describe('Accepted, but without effect.'),
  spreadPolicy: z
    .object({
      spreadConstraints: z.array(spreadConstraintSchema).max(8).optional().describe('Without effect.'),
    })
    .optional()
    .describe('Accepted, but without effect.'),
});

const decisionGroupStatusSchema = z.object({
  decisionGroupIndex: z.int().optional().describe('The index of the group, from 0.'),
  decisionGroupName: z.string().optional().describe('Its name; empty for the clusters that no group claims.'),
  decisions: z.array(z.string()).optional().describe('The PlacementDecisions that hold its clusters.'),
  clusterCount: z.int().optional().describe('How many clusters it has.'),
});

const placementStatusSchema = z.object({
  numberOfSelectedClusters: z.int().optional().describe('How many clusters are selected.'),
  decisionGroups: z.array(decisionGroupStatusSchema).optional().describe('The groups, in order.'),
  decisionsDigest: z
    .string()
    .optional()
    .describe('A hash of the decisions, by which a reader knows that it has seen all of one result.'),
  conditions: conditionsSchema.optional(),
  lastScoreUpdateTime: timestamp.nullish().describe('Not filled.'),
});

export const placementSchema = kubeObjectSchema
  .extend({
    spec: placementSpecSchema.describe('Which clusters to select, and how to group them.'),
    status: placementStatusSchema.optional().describe('What was selected.'),
  })
  .describe('Selects clusters from the sets bound to its namespace, and cuts them into groups.');

export const placementDecisionSchema = kubeObjectSchema
  .extend({
    status: z
      .object({
        decisions: z
          .array(
            z.object({
              clusterName: z.string().describe('The cluster.'),
              reason: z.string().optional().describe('Why it was selected; normally empty.'),
              score: z.int().optional().describe('Not filled.'),
            }),
          )
          .optional()
          .describe('Up to 100 clusters.'),
      })
      .optional()
      .describe('The selected clusters.'),
  })
  .describe("One page of a Placement's result. Labels name the Placement and the group.");

export type Placement = z.infer<typeof placementSchema>;
export type PlacementSpec = z.infer<typeof placementSpecSchema>;
export type PlacementStatus = z.infer<typeof placementStatusSchema>;
export type PlacementDecision = z.infer<typeof placementDecisionSchema>;
export type ClusterSelector = z.infer<typeof clusterSelectorSchema>;
export type Toleration = z.infer<typeof tolerationSchema>;
export type Prioritizer = z.infer<typeof prioritizerSchema>;
