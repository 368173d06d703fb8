import { z } from 'zod';
import { positiveCount, rules, soundSelector } from '../rollout/fields.js';
import { LAST_STAGE, STRATEGY_BLOCKS } from '../rollout/names.js';
import { rolloutStrategySchema } from '../rollout/strategy.js';
import { kubeObjectSchema, timestamp } from './common.js';

const stageSchema = z.object({
  name: z
    .string()
    .max(63)
    .regex(/^[a-z]([-a-z0-9]*[a-z0-9])?$/)
    .describe('The name of its group.'),
  clusterSelector: soundSelector.describe('Its clusters, unless an earlier stage has them.'),
  waveSizes: z
    .array(positiveCount)
    .max(20)
    .optional()
    .describe(
      'How many of its clusters each wave brings the total to, such as [1, 10%, 50%]. The rest go last.',
    ),
});

const isStage = (name: string): string =>
  `(${name} == '${LAST_STAGE}' || self.stages.exists(stage, stage.name == ${name}))`;

/** A misspelt name would leave its gate open. */
function namesStages(field: string, test: string): object {
  const path = ['rolloutStrategy', ...field.split('.')];
  const absent = path.map((_, index) => `!has(self.${path.slice(0, index + 1).join('.')})`);
  return {
    rule: ['!has(self.stages)', ...absent, `self.${path.join('.')}.all(each, ${test})`].join(' || '),
    message: `must name only stages, or ${LAST_STAGE}`,
    fieldPath: `.${path.join('.')}`,
  };
}

const fleetStrategySpecSchema = z
  .object({
    mode: z
      .enum(['Required', 'Default'])
      .describe(
        "Required: a policy's own strategy counts only where it is stricter. Default: it replaces this.",
      ),
    namespaceSelector: soundSelector.optional().describe("The policies' namespaces. Absent means all."),
    policySelector: soundSelector
      .optional()
      .describe('The policies, by labels that their authors can change. Absent means all.'),
    stages: z
      .array(stageSchema)
      .min(1)
      .max(20)
      .meta(
        rules(
          {
            rule: 'self.all(stage, self.exists_one(other, other.name == stage.name))',
            message: 'two stages have one name; rename one',
          },
          {
            rule: `self.all(stage, stage.name != '${LAST_STAGE}')`,
            message: `${LAST_STAGE} is the name of the last stage, which takes the rest; choose another`,
          },
        ),
      )
      .optional()
      .describe("The order of the fleet. With none, the groups are those of each policy's placements."),
    rolloutStrategy: rolloutStrategySchema.describe('As on a Policy. The stages are its groups.'),
  })
  .meta(
    rules(
      {
        rule: "!has(self.stages) || (has(self.rolloutStrategy.type) && self.rolloutStrategy.type != 'All')",
        message: 'All has no order for stages to give; choose another type',
        fieldPath: '.rolloutStrategy.type',
      },
      namesStages('requireApproval', isStage('each')),
      namesStages('groupSettings', isStage('each.name')),
      ...['windows', 'freezes', 'checks'].map((field) =>
        namesStages(field, `!has(each.groups) || each.groups.all(group, ${isStage('group')})`),
      ),
      ...Object.values(STRATEGY_BLOCKS)
        .filter((block) => block !== STRATEGY_BLOCKS.All)
        .map((block) =>
          namesStages(
            `${block}.mandatoryDecisionGroups`,
            `!has(each.groupName) || ${isStage('each.groupName')}`,
          ),
        ),
    ),
  );

export const fleetStrategySchema = kubeObjectSchema
  .extend({ spec: fleetStrategySpecSchema.describe('Which policies, and how they roll out.') })
  .describe('One rollout strategy for many policies, which their authors cannot edit.');

const reason = z.string().min(1).max(512);

export const changeFreezeSchema = kubeObjectSchema
  .extend({
    spec: z
      .object({
        from: timestamp.optional().describe('When it begins, in RFC 3339. Default: at once.'),
        until: timestamp.optional().describe('When it ends, in RFC 3339. Default: when it is deleted.'),
        clusterSelector: soundSelector.optional().describe('The clusters. Absent means all.'),
        reason: reason.optional().describe('Shown wherever it holds something up.'),
      })
      .meta(
        rules({
          rule: '!has(self.from) || !has(self.until) || self.from < self.until',
          message: 'must be later than from',
          fieldPath: '.until',
        }),
      )
      .describe('When and where.'),
  })
  .describe('A time in which no policy is released to some clusters, or removed from them.');

export const policyExceptionSchema = kubeObjectSchema
  .extend({
    spec: z
      .object({
        policies: z
          .array(z.string().min(1).max(253))
          .min(1)
          .max(1000)
          .describe('Policies in this namespace.'),
        clusters: z
          .array(z.string().min(1).max(253))
          .min(1)
          .max(1000)
          .optional()
          .describe('The clusters, by name.'),
        clusterSelector: soundSelector.optional().describe('The clusters, by their labels.'),
        action: z
          .enum(['Inform', 'Hold'])
          .describe('Whether the clusters only inform, or go on enforcing the revision that they have.'),
        until: timestamp.describe('When it ends, in RFC 3339. The clusters then rejoin as newcomers.'),
        reason: reason.describe('Shown wherever it holds something up.'),
      })
      .meta(
        rules({
          rule: 'has(self.clusters) != has(self.clusterSelector)',
          message: 'needs exactly one of clusters and clusterSelector',
          fieldPath: '.clusters',
        }),
      )
      .describe('Which policies, on which clusters, and for how long.'),
  })
  .describe('Takes some clusters out of the rollouts of some policies, for a while.');

export type FleetStrategy = z.infer<typeof fleetStrategySchema>;
export type FleetStage = z.infer<typeof stageSchema>;
export type ChangeFreeze = z.infer<typeof changeFreezeSchema>;
export type PolicyException = z.infer<typeof policyExceptionSchema>;
