import { z } from 'zod';
import { DURATION_PATTERN, STRATEGY_BLOCKS, STRATEGY_TYPES, WAITING_MODES } from './names.js';
import { labelSelector, positiveCount, rules } from './fields.js';
import { checkSchema, windowSchema } from './gates.js';
import { healthSettingsSchema } from './health.js';

const duration = z
  .string()
  .max(32)
  .regex(new RegExp(`^(0|${DURATION_PATTERN})$`));

const limit = z
  .string()
  .max(32)
  .regex(new RegExp(`^(None|${DURATION_PATTERN})$`))
  .meta(
    rules({
      rule: "self == 'None' || self.matches('[1-9]')",
      message: 'must be longer than zero; use None to wait for ever',
    }),
  );

const count = z.union([z.int().min(0), z.string().regex(/^((100|[0-9]{1,2})%|[0-9]{1,9})$/)]);

const pacing = {
  minSuccessTime: duration
    .optional()
    .describe('The soak: how long a cluster must be Succeeded without a break to pass. Default 0.'),
  progressDeadline: limit
    .optional()
    .describe('How long after its release a cluster has to succeed, such as 10m. Default None.'),
  maxFailures: count
    .optional()
    .describe('How many clusters may fail or time out, as a number or a percentage. Default 0.'),
  timeout: limit
    .optional()
    .describe('A deadline after which the rollout always moves on, past mandatory groups too.'),
};

const timeoutStandsAlone = rules({
  rule: '!has(self.timeout) || !(has(self.progressDeadline) || has(self.maxFailures))',
  message: 'timeout cannot stand beside progressDeadline or maxFailures; remove one or the other',
  fieldPath: '.timeout',
});

const mandatoryDecisionGroups = z
  .array(
    z
      .object({
        groupName: z.string().min(1).max(63).optional().describe('The name of a decision group.'),
        groupIndex: z.int().min(0).optional().describe('Its index from 0. Ignored beside groupName.'),
      })
      .meta(
        rules({
          rule: 'has(self.groupName) || has(self.groupIndex)',
          message: 'needs a groupName or a groupIndex',
        }),
      ),
  )
  .max(100)
  .optional()
  .describe('Groups that go first, as listed, and tolerate no failure.');

const perGroup = z.object({ ...pacing, mandatoryDecisionGroups }).meta(timeoutStandsAlone);

const groupSettingsSchema = z.object({
  name: z.string().min(1).max(253).describe("A group's or a wave's name."),
  minSuccessTime: pacing.minSuccessTime.describe('Its soak.'),
  progressDeadline: pacing.progressDeadline.describe('Its deadline.'),
  maxFailures: pacing.maxFailures.describe('The budget of each of its waves.'),
  maxConcurrency: positiveCount
    .optional()
    .describe('How many clusters may be in flight while it is released.'),
  approvals: z.int().min(1).max(10).optional().describe('How many different people must approve it.'),
});

const blockRules = STRATEGY_TYPES.map((type) => ({
  rule: `!has(self.${STRATEGY_BLOCKS[type]}) || (has(self.type) ? self.type : 'All') == '${type}'`,
  message: `this block needs type: ${type}; change the type or rename the block`,
  fieldPath: `.${STRATEGY_BLOCKS[type]}`,
}));

const hasDeadline = Object.values(STRATEGY_BLOCKS)
  .map(
    (block) =>
      `(has(self.${block}) && has(self.${block}.progressDeadline) && self.${block}.progressDeadline != 'None')`,
  )
  .join(' || ');

// `type` has no server default: only an explicit All releases clusters that a lost strategy left waiting.
export const rolloutStrategySchema = z
  .object({
    type: z.enum(STRATEGY_TYPES).optional().describe('How clusters are released. Default All.'),
    all: z.object(pacing).meta(timeoutStandsAlone).optional().describe('Settings for All.'),
    progressive: z
      .object({
        ...pacing,
        mandatoryDecisionGroups,
        maxConcurrency: positiveCount
          .optional()
          .describe('How many clusters may be in flight, as a number or a percentage. Default 1.'),
      })
      .meta(timeoutStandsAlone)
      .optional()
      .describe('Settings for Progressive, which releases a few clusters at a time.'),
    progressivePerGroup: perGroup
      .optional()
      .describe('Settings for ProgressivePerGroup, which releases one decision group at a time.'),
    manualPerGroup: perGroup
      .optional()
      .describe('Settings for ManualPerGroup, which releases the groups that someone approves.'),
    groupSettings: z
      .array(groupSettingsSchema)
      .max(50)
      .meta(
        rules({
          rule: 'self.all(entry, self.exists_one(other, other.name == entry.name))',
          message: 'a name is listed twice; merge the two entries',
        }),
      )
      .optional()
      .describe("Settings for one group or wave, in place of those in the type's block."),
    waitingClusters: z
      .enum(WAITING_MODES)
      .optional()
      .describe(
        'Until its turn a cluster evaluates the new revision (Inform, the default), enforces the old one (KeepPrevious), or does both (Preview).',
      ),
    onFailure: z
      .enum(['Halt', 'Rollback'])
      .optional()
      .describe('What follows a halt: nothing (default), or a rollback. Rollback needs a progressDeadline.'),
    undo: z
      .enum(['Reverse', 'None'])
      .optional()
      .describe('Whether agents reverse what an abandoned revision did (default), or only apply the next.'),
    ignoreClusterRolloutStatus: labelSelector
      .optional()
      .describe('Clusters that are released in their turn and never waited for.'),
    requireApproval: z
      .array(z.string().min(1).max(253))
      .max(100)
      .optional()
      .describe('Groups or waves that open only once someone approves them.'),
    windows: z
      .array(windowSchema)
      .max(20)
      .optional()
      .describe('Maintenance windows. A cluster that any of them covers is released only inside one.'),
    freezes: z.array(windowSchema).max(20).optional().describe('Times at which nobody is released.'),
    checks: z
      .array(checkSchema)
      .max(10)
      .optional()
      .describe("Measurements that must pass through a wave's soak, and again before each later wave."),
    health: healthSettingsSchema.optional(),
    removal: z
      .enum(['Immediate', 'Staged'])
      .optional()
      .describe('Whether a removal that would prune happens at once (default), or wave by wave.'),
    maxRemovals: count
      .optional()
      .describe(
        'How many clusters, or what percentage, a placement change may take a pruning policy off ' +
          'before the removal is held for confirmation. Default: no limit.',
      ),
  })
  .meta(
    rules(
      ...blockRules,
      {
        rule: `!has(self.onFailure) || self.onFailure != 'Rollback' || ${hasDeadline}`,
        message: "Rollback needs a progressDeadline in the type's block",
        fieldPath: '.onFailure',
      },
      {
        rule: "!has(self.requireApproval) || size(self.requireApproval) == 0 || (has(self.type) && self.type != 'All')",
        message: 'All has no groups to approve; choose another type',
        fieldPath: '.requireApproval',
      },
      {
        rule: "!has(self.groupSettings) || size(self.groupSettings) == 0 || (has(self.type) && self.type != 'All')",
        message: 'All has no groups; choose another type',
        fieldPath: '.groupSettings',
      },
    ),
  )
  .describe('How a change reaches the placed clusters.');

export type RolloutStrategy = z.infer<typeof rolloutStrategySchema>;
