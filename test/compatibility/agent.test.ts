import { describe, expect, it } from 'vitest';
import { isWaiting } from '#api';
import { validate } from '#api/schemas';
import { duePruning } from '#compliance';
import { isCopy } from '../../apps/agent/src/policies/local-copies.js';
import { plansOf } from '../../apps/agent/src/policies/plan.js';
import { originOf } from '../../apps/agent/src/policies/replica.js';
import { ConfigurationEvaluator } from '../../apps/agent/src/templates/configuration-evaluator.js';
import { released } from './fixtures.js';

describe.each(released('agent-objects.json'))("the objects that %s's agent stored", (_, { objects }) => {
  const [copy, template] = objects;

  it('are all still valid', () => {
    expect(objects.flatMap((object) => validate(object))).toEqual([]);
  });

  it('are known for its own, and need no rewrite', () => {
    expect([isCopy(copy), isWaiting(copy)]).toEqual([true, true]);
    expect(originOf(template)).toEqual(expect.any(String));
    expect(template).toMatchObject(plansOf(copy)[0].definition);
  });

  it('still tell what the released revision created, and not what the waiting one names', () => {
    const { status, inventory } = new ConfigurationEvaluator(template, {}, () => undefined);
    expect(status).toEqual(template.status);
    expect(duePruning(inventory.pruneObjectBehavior, inventory.objects)).toMatchObject([{ name: 'old' }]);
  });
});
