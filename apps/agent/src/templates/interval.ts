import { parseDurationMs, type ConfigurationPolicySpec } from '#api';

const MIN_INTERVAL_MS = 1000;

/** The time between evaluations in a given state: `watch` for whenever something changes, Infinity for never. */
export function intervalOf(
  { evaluationInterval }: Pick<ConfigurationPolicySpec, 'evaluationInterval'>,
  compliant: string | undefined,
): number | 'watch' {
  const text = evaluationInterval?.[compliant === 'Compliant' ? 'compliant' : 'noncompliant'] ?? '';
  if (text === 'never') return Infinity;
  const durationMs = parseDurationMs(text);
  return durationMs === undefined ? 'watch' : Math.max(durationMs, MIN_INTERVAL_MS);
}
