import { expect, it } from 'vitest';
import { HealthTracker } from './watch-health.js';

it.each([
  ['a gap of 2 s is no outage', 3000, undefined],
  ['a longer one is, timed from its first failure', 3001, 3001],
])('%s', (_, backAtMs, lastOutageEndedAtMs) => {
  const tracker = new HealthTracker(() => undefined);
  tracker.connected(0);
  tracker.lost(new Error('cut'), 1000);
  tracker.lost(new Error('refused'), 2900);
  tracker.connected(backAtMs);
  expect(tracker.health).toEqual({ connected: true, connectedSinceMs: backAtMs, lastOutageEndedAtMs });
});
