import type { RolloutStrategy } from './strategy.js';

/** Whether health counts under a strategy. Whoever writes a rule or a watch means it to, whatever the type. */
export function judgesHealth({ type = 'All', health = {} }: RolloutStrategy = {}): boolean {
  if (health.mode) return health.mode !== 'None';
  return type !== 'All' || Boolean(health.rules?.length) || Boolean(health.watch?.length);
}
