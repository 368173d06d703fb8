import { z } from 'zod';

const scope = z
  .object({
    everywhere: z.boolean(),
    namespaces: z.array(z.string()).describe('Where else it holds. Empty if it holds everywhere.'),
  })
  .meta({ id: 'Scope' });

export const rightsSchema = z
  .object({
    listClusters: z.boolean(),
    openRollouts: scope.describe('Where the caller may get every rollout.'),
    openRolloutsByName: z
      .array(z.string())
      .describe('Others that the caller may both list and get, as namespace/name.'),
    listAudit: scope,
    listStrategies: z.boolean(),
    listFreezes: z.boolean(),
    createFreezes: z.boolean(),
    deleteFreezes: z.boolean(),
    listExceptions: scope,
    createExceptions: scope,
    deleteExceptions: scope,
  })
  .meta({ id: 'Rights' });
