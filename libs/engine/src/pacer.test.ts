import { expect, it, vi } from 'vitest';
import { Memories } from './memory.js';
import { Pacer } from './pacer.js';

it.each([
  [1000, 'soon', 50],
  [1000, 'later', 2000],
  [10_000, 'soon', 500],
  [10_000, 'later', 2000],
  [100_000, 'soon', 5000],
  [100_000, 'later', 10_000],
])('a rollout to %d clusters that is wanted %s rests for %d ms', (clusters, urgency, restMs) => {
  const memories = new Memories();
  memories.of('ns/policy-a').clusters = clusters;
  const enqueueAt = vi.fn();
  new Pacer({ clock: { now: () => 0 }, queue: { enqueueAt } }, memories)[urgency]('ns/policy-a');
  expect(enqueueAt).toHaveBeenCalledWith('rollout', 'ns/policy-a', restMs);
});
