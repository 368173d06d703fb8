import { CronExpressionParser } from 'cron-parser';

export interface Window {
  schedule: string;
  durationMs: number;
  timeZone: string;
  groups?: readonly string[];
}

/** Whether clusters may be released, and when to ask again. */
export interface Opening {
  open: boolean;
  /** When an open time ends or a closed one opens. Infinity if it never does. */
  untilMs: number;
  /** False when the search gave up at `untilMs` without finding an opening. */
  certain: boolean;
}

/** No zone has moved its clocks by more than this at once. */
const CLOCK_CHANGE_MS = 3 * 3_600_000;
const MAX_SEARCH_STEPS = 200;

/** Why a window cannot be used, as `field: reason`. */
export function windowProblem(window: Window): string | undefined {
  try {
    utcOffset(window.timeZone, 0);
  } catch {
    return `timeZone: "${window.timeZone}" is not an IANA time zone; use one such as Europe/Paris`;
  }
  // `H` would pick a random time on each parse.
  if (!/^\S+( +\S+){4}$/.test(window.schedule.trim()) || /(?<![a-z])H(?![a-z])/i.test(window.schedule)) {
    return `schedule: "${window.schedule}" needs five cron fields: minute, hour, day, month and weekday`;
  }
  try {
    firstStartAfter(window, 0);
    return undefined;
  } catch (error) {
    return `schedule: "${window.schedule}" is not a cron schedule: ${(error as Error).message}`;
  }
}

/** Open means inside one of the windows, if there are any, and inside no freeze. */
export function openingAt(windows: readonly Window[], freezes: readonly Window[], nowMs: number): Opening {
  let atMs = nowMs;
  for (let step = 0; step < MAX_SEARCH_STEPS; step++) {
    const allowed = windows.map((window) => spanAround(window, atMs));
    const frozen = freezes.map((freeze) => spanAround(freeze, atMs));
    const begun = ({ fromMs }: Span): boolean => fromMs <= atMs;
    if (allowed.length > 0 && !allowed.some(begun)) {
      atMs = Math.min(...allowed.map(({ fromMs }) => fromMs));
    } else if (frozen.some(begun)) {
      atMs = Math.max(...frozen.filter(begun).map(({ toMs }) => toMs));
    } else if (atMs > nowMs) {
      return { open: false, untilMs: atMs, certain: true };
    } else {
      const closesMs =
        allowed.length > 0 ? Math.max(...allowed.filter(begun).map(({ toMs }) => toMs)) : Infinity;
      return {
        open: true,
        untilMs: Math.min(closesMs, ...frozen.map(({ fromMs }) => fromMs)),
        certain: true,
      };
    }
  }
  return { open: false, untilMs: atMs, certain: false };
}

interface Span {
  fromMs: number;
  toMs: number;
}

/** The first occurrence that has not ended by `atMs`. */
function spanAround(window: Window, atMs: number): Span {
  const fromMs = firstStartAfter(window, atMs - window.durationMs);
  return { fromMs, toMs: fromMs + window.durationMs };
}

/**
 * Asked from just after a clock change, cron-parser misses a skipped 02:30 and repeats a doubled 01:30. Walking
 * up from before the change gives every caller the same occurrences.
 */
function firstStartAfter({ schedule, timeZone }: Window, afterMs: number): number {
  const beforeMs = afterMs - CLOCK_CHANGE_MS;
  const fromMs = utcOffset(timeZone, beforeMs) === utcOffset(timeZone, afterMs) ? afterMs : beforeMs;
  const starts = CronExpressionParser.parse(schedule, { currentDate: new Date(fromMs), tz: timeZone });
  for (;;) {
    const startMs = starts.next().getTime();
    if (startMs > afterMs) return startMs;
  }
}

const formats = new Map<string, Intl.DateTimeFormat>();

function utcOffset(timeZone: string, atMs: number): string | undefined {
  const key = timeZone.toLowerCase();
  const format = formats.get(key) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  formats.set(key, format);
  return format.formatToParts(atMs).find(({ type }) => type === 'timeZoneName')?.value;
}
