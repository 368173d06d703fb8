import { z } from 'zod';
import { changeFreezeSchema, fleetStrategySchema, policyExceptionSchema } from '#api/kinds/fleet-rules';
import { time } from './common.js';

export const RULE_SPECS = {
  ChangeFreeze: changeFreezeSchema.shape.spec,
  PolicyException: policyExceptionSchema.shape.spec,
  FleetStrategy: fleetStrategySchema.shape.spec,
};

export const ruleSchema = z.object({
  namespace: z.string().optional(),
  name: z.string(),
  createdAt: time.optional(),
  state: z.enum(['Scheduled', 'InForce', 'Ended']).describe("By its `from` and `until`, and the hub's time."),
  spec: z.looseObject({}),
});
