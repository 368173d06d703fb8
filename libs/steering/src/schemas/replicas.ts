import { z } from 'zod';

const LABEL = '[a-z0-9][-a-z0-9]{0,62}';
const NAME = '[a-z0-9][-a-z0-9.]{0,252}';

export const replicaQuerySchema = z.object({
  cluster: z
    .string()
    .regex(new RegExp(`^${LABEL}$`))
    .optional()
    .describe('Only this cluster.'),
  policies: z
    .string()
    .regex(new RegExp(`^${LABEL}/${NAME}(,${LABEL}/${NAME})*$`))
    .optional()
    .describe('Only these roots, each as namespace/name, with commas between.'),
  continue: z
    .string()
    .regex(new RegExp(`^${LABEL}/${NAME}$`))
    .optional()
    .describe('From the page before.'),
});
export type ReplicaQuery = z.infer<typeof replicaQuerySchema>;

export const replicaPageSchema = z.object({
  items: z.array(z.looseObject({})).describe('Each is a Policy, as an API server would show it.'),
  continue: z.string().optional().describe('Pass it back for the next page. Absent on the last.'),
});
