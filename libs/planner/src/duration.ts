import { resolveCount } from './count.js';
import type { Strategy } from './strategy.js';
import { covers, type WaveCut } from './waves.js';

/**
 * How long the soaks alone take, one after the other.
 *
 * @param enforced The waves, each with only the clusters on which the policy enforces. The rest soak at once.
 * @param total All clusters, which is the base of a percentage.
 */
export function shortestDurationMs(strategy: Strategy, enforced: readonly WaveCut[], total: number): number {
  const waves = enforced.filter(({ clusters }) => clusters.length > 0);
  if (strategy.type !== 'Progressive') return Math.max(1, waves.length) * strategy.soakMs;

  // Slots are filled across waves, but empty out after the mandatory ones and after any that a check measures.
  const slots = resolveCount(strategy.maxConcurrency, total);
  let soaks = 0;
  let queued = 0;
  waves.forEach((wave, index) => {
    const next = waves[index + 1];
    queued += wave.clusters.length;
    if (
      next &&
      next.mandatory === wave.mandatory &&
      !strategy.checks.some(({ groups }) => covers(groups, wave))
    )
      return;
    soaks += Math.ceil(queued / slots);
    queued = 0;
  });
  return Math.max(1, soaks) * strategy.soakMs;
}
