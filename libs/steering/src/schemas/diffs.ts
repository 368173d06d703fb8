import { z } from 'zod';

export const objectDiffSchema = z.object({
  object: z.string().describe('Its kind, namespace and name.'),
  reason: z.string(),
  diff: z.string().optional().describe('A unified diff, or a notice that it is redacted.'),
  fields: z.array(z.string()).optional().describe('The fields concerned, without their values.'),
});

export const changeSchema = objectDiffSchema
  .partial({ object: true })
  .extend({
    policy: z.string(),
    template: z.string().describe('Empty if no one template is the cause.'),
    effect: z
      .string()
      .describe(
        'A change: Delete, Prune, Recreate, Drop, Update or Create. A note: Fails, Unknown, Irreversible, Guard or Stays.',
      ),
  })
  .meta({ id: 'Change' });

export const diffGroupSchema = z
  .object({
    kind: z
      .enum(['Changes', 'NoChange', 'NoReport', 'NoPreview'])
      .describe(
        'NoReport: no fresh report yet. NoPreview: no change is known, and the notes say why there may be some.',
      ),
    summary: z.string().describe('The kind in words.'),
    clusters: z.array(z.string()),
    changes: z.array(changeSchema).describe('As the first of the clusters reports them.'),
    notes: z
      .array(changeSchema)
      .describe('What is no change: failures, guards, what would stay, and what is unknown.'),
  })
  .meta({ id: 'DiffGroup' });

export const groupedDiffSchema = z.object({
  rolloutUID: z.string(),
  wave: z.string().optional(),
  clusters: z.int().describe('The waiting clusters that this covers.'),
  groups: z.array(diffGroupSchema).describe('Changes first, the commonest first.'),
  omitted: z
    .object({ groups: z.int(), clusters: z.int() })
    .optional()
    .describe('The rarest changes, left out past the limit. Ask for them by cluster.'),
});
