import { CronExpressionParser } from 'cron-parser';

// cron-parser reads a schedule. Its own search takes a zoned date through every day on the way, which costs
// milliseconds for a rare date, so the search here counts in plain days and asks for a zone's offset once.

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;
/** The rarest date, a fifth Monday in February, comes within 40 years. */
const MAX_SEARCH_DAYS = 41 * 366;
const MAX_REMEMBERED = 5000;

interface Schedule {
  months: ReadonlySet<unknown>;
  /** Takes midnight of a local day, as if it were UTC. */
  takesDate: (date: Date) => boolean;
  hours: readonly number[];
  minutes: readonly number[];
}

function remembered<T>(cache: Map<string, T>, key: string, make: () => T): T {
  const known = cache.get(key) ?? make();
  if (cache.size >= MAX_REMEMBERED) cache.clear();
  cache.set(key, known);
  return known;
}

const schedules = new Map<string, Schedule>();

function parse(text: string): Schedule {
  const { month, dayOfMonth, dayOfWeek, hour, minute } = CronExpressionParser.parse(text).fields;
  const days = new Set<unknown>(dayOfMonth.values);
  const weekdays = new Set(dayOfWeek.values.map((value) => String(value).replace('7', '0')));
  const takesDate = (date: Date): boolean => {
    const isNewMonthIn = (count: number): boolean =>
      new Date(date.getTime() + count * DAY_MS).getUTCMonth() !== date.getUTCMonth();
    const [day, weekday] = [date.getUTCDate(), date.getUTCDay()];
    const byDay = days.has(day) || (dayOfMonth.hasLastChar && isNewMonthIn(1));
    if (dayOfWeek.isWildcard) return byDay;
    const byWeekday =
      (weekdays.has(`${weekday}`) && [0, Math.ceil(day / 7)].includes(dayOfWeek.nthDay)) ||
      (weekdays.has(`${weekday}L`) && isNewMonthIn(7));
    return byWeekday || (byDay && !dayOfMonth.isWildcard);
  };
  return { months: new Set(month.values), takesDate, hours: hour.values, minutes: minute.values };
}

/** The first start after a time, or Infinity if there is none. Throws for a bad schedule or zone. */
export function firstStartAfter(text: string, timeZone: string, afterMs: number): number {
  const schedule = remembered(schedules, text, () => parse(text));
  // No zone is a whole day from UTC.
  const firstDay = Math.floor(afterMs / DAY_MS) - 1;
  for (let day = firstDay; day < firstDay + MAX_SEARCH_DAYS; day++) {
    const date = new Date(day * DAY_MS);
    if (!schedule.months.has(date.getUTCMonth() + 1)) {
      day = date.setUTCMonth(date.getUTCMonth() + 1, 0) / DAY_MS;
    } else if (schedule.takesDate(date)) {
      const startMs = firstStartOn(schedule, clocksOn(timeZone, day), afterMs);
      if (startMs < Infinity) return startMs;
    }
  }
  return Infinity;
}

/** When a local day began by the offset before a change of the clocks, and by the one after it. */
interface Clocks {
  oldMidnightMs: number;
  newMidnightMs: number;
  /** Infinity if they do not change. */
  changeMs: number;
}

/** A skipped time moves on with the clocks. A doubled one counts once, unless the schedule takes every hour. */
function firstStartOn({ hours, minutes }: Schedule, clocks: Clocks, afterMs: number): number {
  const { oldMidnightMs, newMidnightMs, changeMs } = clocks;
  let firstMs = Infinity;
  for (const hour of hours) {
    if (Math.max(oldMidnightMs, newMidnightMs) + (hour + 1) * HOUR_MS <= afterMs) continue;
    if (Math.min(oldMidnightMs, newMidnightMs) + hour * HOUR_MS >= firstMs) break;
    for (const minute of minutes) {
      const timeMs = hour * HOUR_MS + minute * MINUTE_MS;
      const [oldMs, newMs] = [oldMidnightMs + timeMs, newMidnightMs + timeMs];
      const byOld = oldMs < changeMs || newMs < changeMs;
      const byNew = newMs >= changeMs && (!byOld || hours.length === 24);
      if (byOld && oldMs > afterMs) firstMs = Math.min(firstMs, oldMs);
      if (byNew && newMs > afterMs) firstMs = Math.min(firstMs, newMs);
    }
  }
  return firstMs;
}

const clocks = new Map<string, Clocks>();

function clocksOn(timeZone: string, day: number): Clocks {
  return remembered(clocks, `${timeZone} ${day}`, () => {
    let [fromMs, toMs] = [(day - 1) * DAY_MS, (day + 2) * DAY_MS];
    const [before, after] = [utcOffsetMs(timeZone, fromMs), utcOffsetMs(timeZone, toMs)];
    while (before !== after && toMs - fromMs > MINUTE_MS) {
      const middleMs = fromMs + Math.floor((toMs - fromMs) / MINUTE_MS / 2) * MINUTE_MS;
      if (utcOffsetMs(timeZone, middleMs) === before) fromMs = middleMs;
      else toMs = middleMs;
    }
    return {
      oldMidnightMs: day * DAY_MS - before,
      newMidnightMs: day * DAY_MS - after,
      changeMs: before === after ? Infinity : toMs,
    };
  });
}

const formats = new Map<string, Intl.DateTimeFormat>();

/** Throws for an unknown zone. */
export function utcOffsetMs(timeZone: string, atMs: number): number {
  const key = timeZone.toLowerCase();
  const format = formats.get(key) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  formats.set(key, format);
  const [, sign, hours = 0, minutes = 0] = /GMT([-+])(\d+):(\d+)/.exec(format.format(atMs)) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS);
}
