import { firstStartAfter, utcOffsetMs } from './cron.js';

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

/** A search for the next opening gives up after this many occurrences, or this far ahead. */
const MAX_OCCURRENCES = 500;
const HORIZON_MS = 10 * 366 * 86_400_000;

/** Why a window cannot be used, as `field: reason`. */
export function windowProblem(window: Window): string | undefined {
  try {
    utcOffsetMs(window.timeZone, 0);
  } catch {
    return `timeZone: "${window.timeZone}" is not an IANA time zone; use one such as Europe/Paris`;
  }
  // `H` would pick a random time on each parse.
  if (!/^\S+( +\S+){4}$/.test(window.schedule.trim()) || /(?<![a-z])H(?![a-z])/i.test(window.schedule)) {
    return `schedule: "${window.schedule}" needs five cron fields: minute, hour, day, month and weekday`;
  }
  try {
    firstStartAfter(window.schedule, window.timeZone, 0);
    return undefined;
  } catch (error) {
    return `schedule: "${window.schedule}" is not a cron schedule: ${(error as Error).message}`;
  }
}

/** Open means inside one of the windows, if there are any, and inside no freeze. */
export function openingAt(windows: readonly Window[], freezes: readonly Window[], nowMs: number): Opening {
  const spans = new Map<Window, Span>();
  let [atMs, occurrences] = [nowMs, 0];
  const current = (window: Window): Span => {
    let span = spans.get(window);
    if (!span || span.toMs <= atMs) {
      occurrences++;
      spans.set(window, (span = spanAround(window, atMs)));
    }
    return span;
  };
  while (occurrences < MAX_OCCURRENCES && atMs < nowMs + HORIZON_MS) {
    const [allowed, frozen] = [windows.map(current), freezes.map(current)];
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
  return { open: false, untilMs: Math.min(atMs, nowMs + HORIZON_MS), certain: false };
}

interface Span {
  fromMs: number;
  toMs: number;
}

/** The first occurrence that has not ended by `atMs`. */
function spanAround({ schedule, timeZone, durationMs }: Window, atMs: number): Span {
  const fromMs = firstStartAfter(schedule, timeZone, atMs - durationMs);
  return { fromMs, toMs: fromMs + durationMs };
}
