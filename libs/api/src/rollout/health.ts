import { z } from 'zod';
import { labelSelectorSchema } from '../kinds/common.js';
import { LIMITS } from '../limits.js';

const expression = z.string().min(1).max(LIMITS.celCharacters);

const ruleSchema = z.object({
  apiVersion: z
    .string()
    .min(1)
    .max(317)
    .describe("The kind's group and version. The rule covers every version."),
  kind: z.string().min(1).max(63).describe('The kind that the rule judges.'),
  inProgress: expression
    .optional()
    .describe('CEL over `self`, tried first. True makes the object Progressing.'),
  failed: expression.optional().describe('CEL over `self`, tried second. True makes the object Degraded.'),
  current: expression.describe('CEL over `self`, tried last. True makes it Healthy; else it is Progressing.'),
});

const watchSchema = z.object({
  namespace: z.string().min(1).max(63).describe('A namespace on the managed cluster.'),
  labelSelector: labelSelectorSchema
    .optional()
    .describe('Which of its Deployments, StatefulSets and DaemonSets, by their own labels. Default: all.'),
});

export const healthSettingsSchema = z
  .object({
    mode: z
      .enum(['Workloads', 'None'])
      .optional()
      .describe('Whether health counts. Default Workloads; for type All with no rules and no watch, None.'),
    rules: z
      .array(ruleSchema)
      .max(LIMITS.healthEntries)
      .optional()
      .describe('Rules that replace the built-in one for a kind.'),
    watch: z
      .array(watchSchema)
      .max(LIMITS.healthEntries)
      .optional()
      .describe(
        'Workloads that the policy could break. One that was healthy before the release must stay so. ' +
          'Set minSuccessTime too: with no soak, a cluster passes before harm can show.',
      ),
  })
  .describe('A released cluster succeeds only while what the policy enforces there works.');

export type HealthSettings = z.infer<typeof healthSettingsSchema>;
export type HealthRule = z.infer<typeof ruleSchema>;
export type HealthWatch = z.infer<typeof watchSchema>;
