import { z } from 'zod';
import { conditionsSchema, intOrString, kubeObjectSchema, timestamp } from './common.js';

export const taintEffectSchema = z.enum(['NoSelect', 'PreferNoSelect', 'NoSelectIfNew']);

const taintSchema = z.object({
  key: z.string().min(1).max(316).describe('The key of the taint.'),
  value: z.string().max(1024).optional().describe('Its value.'),
  effect: taintEffectSchema.describe('What it does to Placements that do not tolerate it.'),
  timeAdded: timestamp.nullish().describe('When it was added. The hub fills this in.'),
});

const managedClusterSpecSchema = z.object({
  hubAcceptsClient: z
    .boolean()
    .optional()
    .describe('Accepts the cluster, and makes its namespace on the hub.'),
  leaseDurationSeconds: z
    .int()
    .min(0)
    .meta({ default: 60 })
    .optional()
    .describe('How often the agent renews its lease. After five missed renewals the cluster is unreachable.'),
  managedClusterClientConfigs: z
    .array(
      z.object({
        url: z
          .string()
          .regex(/^https:\/\//)
          .describe('The HTTPS address of its API server.'),
        caBundle: z.string().meta({ format: 'byte' }).optional().describe('The CA certificates to trust.'),
      }),
    )
    .optional()
    .describe('How others may reach the cluster. Tranche never connects to it.'),
  taints: z.array(taintSchema).optional().describe('Marks that keep Placements from selecting the cluster.'),
});

const claimSchema = z.object({
  name: z.string().describe('The name of the ClusterClaim.'),
  value: z.string().describe('Its value.'),
});

const managedClusterStatusSchema = z.object({
  conditions: conditionsSchema.optional(),
  capacity: z.record(z.string(), intOrString).optional().describe('Resources, summed over all nodes.'),
  allocatable: z
    .record(z.string(), intOrString)
    .optional()
    .describe('Resources that schedulable nodes offer.'),
  version: z
    .object({ kubernetes: z.string().optional().describe('The version of Kubernetes.') })
    .optional()
    .describe('What the cluster runs.'),
  clusterClaims: z.array(claimSchema).optional().describe('The ClusterClaims found on the cluster.'),
  managedNamespaces: z
    .array(
      z.object({
        name: z.string().describe('The namespace.'),
        clusterSet: z.string().describe('The set that asks for it.'),
        conditions: conditionsSchema.optional(),
      }),
    )
    .optional()
    .describe("Kept for Open Cluster Management's own controllers; Tranche does not fill it."),
});

export const managedClusterSchema = kubeObjectSchema
  .extend({
    spec: managedClusterSpecSchema
      .meta({ default: {} })
      .optional()
      .describe("The hub's view of the cluster."),
    status: managedClusterStatusSchema.optional().describe('What the hub and the agent have observed.'),
  })
  .describe('A cluster in the fleet. Its name is also the name of its namespace on the hub.')
  .meta({
    'x-kubernetes-validations': [
      {
        rule: "size(self.metadata.name) <= 63 && !self.metadata.name.contains('.')",
        message: 'metadata.name must be a valid namespace name: at most 63 characters, and no dots',
      },
    ],
  });

export const clusterClaimSchema = kubeObjectSchema
  .extend({
    spec: z
      .object({ value: z.string().min(1).max(1024).optional().describe('The value of the claim.') })
      .optional()
      .describe('What is claimed.'),
  })
  .describe('A fact about a managed cluster, which its agent reports to the hub.');

export const addOnPlacementScoreSchema = kubeObjectSchema
  .extend({
    status: z
      .object({
        conditions: conditionsSchema.optional(),
        scores: z
          .array(
            z.object({
              name: z.string().describe('The name of the score.'),
              value: z.int().min(-100).max(100).describe('Its value.'),
            }),
          )
          .optional()
          .describe('The scores of the cluster.'),
        validUntil: timestamp.nullish().describe('After this time the scores count as 0.'),
      })
      .optional()
      .describe('The scores.'),
  })
  .describe('Scores for the cluster in whose namespace it is, by which Placements can rank clusters.');

export type ManagedCluster = z.infer<typeof managedClusterSchema>;
export type ManagedClusterStatus = z.infer<typeof managedClusterStatusSchema>;
export type Taint = z.infer<typeof taintSchema>;
export type ClusterClaim = z.infer<typeof clusterClaimSchema>;
export type AddOnPlacementScore = z.infer<typeof addOnPlacementScoreSchema>;
