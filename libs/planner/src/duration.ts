import { resolveCount } from './count.js';
import { pacingOf } from './pacing.js';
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
  const soakOf = (wave: WaveCut): number => pacingOf(wave, strategy).soakMs;
  const overall = strategy.type === 'Progressive';

  // Progressive fills slots across waves, but empties them after the mandatory ones and any that a check measures.
  let totalMs = 0;
  let queued = 0;
  waves.forEach((wave, index) => {
    const next = waves[index + 1];
    const { maxConcurrency } = pacingOf(wave, strategy);
    queued += wave.clusters.length;
    const flowsOn =
      overall &&
      !strategy.waveByWave &&
      next?.mandatory === wave.mandatory &&
      soakOf(next) === soakOf(wave) &&
      !strategy.checks.some(({ groups }) => covers(groups, wave));
    if (flowsOn) return;
    const slots = maxConcurrency ? resolveCount(maxConcurrency, overall ? total : queued) : queued;
    totalMs += Math.ceil(queued / slots) * soakOf(wave);
    queued = 0;
  });
  return waves.length > 0 ? totalMs : strategy.soakMs;
}
