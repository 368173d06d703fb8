import type { Rollout, Wave } from '#steering/rest';
import type { IconName } from '../ui/icon.js';

export interface Timer {
  label: string;
  icon: IconName;
  endsAt: string;
}

/** A wave keeps the end of its soak after it has passed, when there is nothing left to count. */
export function waveTimers({ state, soakEndsAt, deadlineAt }: Wave): Timer[] {
  const timers: Timer[] = [];
  if (state === 'Passed' || state === 'Unchanged' || state === 'Skipped') return timers;
  if (soakEndsAt && state !== 'Failed')
    timers.push({ label: 'Soak ends', icon: 'hourglass', endsAt: soakEndsAt });
  if (deadlineAt) timers.push({ label: 'Deadline', icon: 'clock', endsAt: deadlineAt });
  return timers;
}

/** The first to end of each kind. */
export function rolloutTimers({ waves, nextWindowAt }: Pick<Rollout, 'waves' | 'nextWindowAt'>): Timer[] {
  const timers = waves.flatMap(waveTimers);
  if (nextWindowAt) timers.push({ label: 'Next window', icon: 'calendar', endsAt: nextWindowAt });
  timers.sort((a, b) => Date.parse(a.endsAt) - Date.parse(b.endsAt));
  return timers.filter((timer) => timers.find(({ label }) => label === timer.label) === timer);
}
