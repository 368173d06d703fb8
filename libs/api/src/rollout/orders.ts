import { z } from 'zod';

const given = {
  by: z.string().max(512).optional().describe('Who gave the order.'),
  at: z.string().max(64).optional().describe('When, in RFC 3339.'),
  reason: z.string().max(512).optional().describe('Why.'),
};

const reason = z.string().min(1).max(512).describe('Why.');

const rolloutUID = z.string().max(64).describe('The rollout that this is for. It counts for no other.');

/** Carried out once. Change `at` to give it again. */
const singleOrder = z.object({ rolloutUID, ...given });

export const ordersSchema = z
  .object({
    paused: z.boolean().optional().describe('Releases nobody while true, through new revisions too.'),
    pauseOrder: z.object(given).optional().describe('Who last paused or resumed, and when.'),
    approvals: z
      .array(
        z.object({
          group: z.string().max(512).describe("A group's or a wave's name."),
          rolloutUID,
          ...given,
        }),
      )
      .max(1000)
      .optional()
      .describe('The groups that may open. Change `at` to approve one again.'),
    retry: singleOrder
      .optional()
      .describe('Clears a halt and gives failed clusters a new deadline. Change `at` to retry again.'),
    rollback: singleOrder
      .extend({
        to: z
          .string()
          .max(64)
          .optional()
          .describe('One of status.revisions, or `previous`. With this it also works after success.'),
      })
      .optional()
      .describe('Returns every cluster to the last Succeeded rollout. Change `at` to order it again.'),
    skips: z
      .array(
        singleOrder.extend({
          clusters: z.array(z.string().max(253)).min(1).max(1000).describe('Their names.'),
          reason,
        }),
      )
      .max(100)
      .optional()
      .describe('Clusters that the rollout neither waits for nor counts. A halt that they caused clears.'),
    expedite: singleOrder
      .extend({ reason })
      .optional()
      .describe('The rollout ignores soaks, approvals, windows and freezes. Needs the verb expedite.'),
    confirmRemoval: z
      .object({ token: z.string().max(64).describe('The value of status.removal.token.'), ...given })
      .optional()
      .describe('Lets a removal go ahead that waits for confirmation.'),
  })
  .describe("An operator's orders.");

export type RolloutOrders = z.infer<typeof ordersSchema>;
