import { z } from 'zod';

export const objectDiffSchema = z.object({
  object: z.string().describe('Its kind, namespace and name.'),
  reason: z.string(),
  diff: z.string().optional().describe('A unified diff, or a notice that it is redacted.'),
});

export const changeSchema = objectDiffSchema
  .partial({ object: true })
  .extend({ policy: z.string(), template: z.string() })
  .meta({ id: 'Change' });

export const diffGroupSchema = z
  .object({
    kind: z
      .enum(['Changes', 'NoChange', 'NoReport', 'NoPreview'])
      .describe('NoReport: no fresh report yet. NoPreview: it keeps the previous revision until its turn.'),
    summary: z.string().describe('The kind in words.'),
    clusters: z.array(z.string()),
    changes: z.array(changeSchema).describe('As the first of the clusters reports them.'),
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
