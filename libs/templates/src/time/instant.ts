import { Fault } from '../errors.js';
import { RecentResults } from '../recent.js';
import { SECOND } from './duration.js';

export interface Zone {
  offsetSeconds: number;
  /** `""` if it has none. Undefined if it has one that the runtime's zone data does not give, such as `CEST`. */
  abbreviation: string | undefined;
}

export interface Instant {
  /** Since the epoch. */
  nanoseconds: bigint;
  zone: Zone;
}

/** The local zone is always UTC, so a template gives the same result on every machine. */
export const UTC: Zone = { offsetSeconds: 0, abbreviation: 'UTC' };
export const MONTHS =
  'January February March April May June July August September October November December'.split(' ');
export const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

export interface Civil {
  year: number;
  /** From 1. */
  month: number;
  day: number;
  hour: number;
  minute: number;
  second: number;
  nanosecond: number;
}

export function unixSeconds({ nanoseconds }: Instant): bigint {
  return (nanoseconds - (((nanoseconds % SECOND) + SECOND) % SECOND)) / SECOND;
}

export function toCivil(instant: Instant): Civil & { weekday: number; yearDay: number } {
  const seconds = unixSeconds(instant);
  const date = checked(new Date((Number(seconds) + instant.zone.offsetSeconds) * 1000));
  return {
    year: date.getUTCFullYear(),
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    hour: date.getUTCHours(),
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
    nanosecond: Number(instant.nanoseconds - seconds * SECOND),
    weekday: date.getUTCDay(),
    yearDay: (date.getTime() - new Date(date).setUTCMonth(0, 1)) / 86_400_000 + 1,
  };
}

/** Fields out of range carry over: 32 January is 1 February. */
export function fromCivil(
  { year, month, day, hour, minute, second, nanosecond }: Civil,
  zone: Zone,
): Instant {
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  date.setUTCHours(hour, minute, second - zone.offsetSeconds);
  return { nanoseconds: BigInt(checked(date).getTime() / 1000) * SECOND + BigInt(nanosecond), zone };
}

function checked(date: Date): Date {
  if (Number.isNaN(date.getTime())) throw new Fault('the date is out of range');
  return date;
}

const formats = new RecentResults<Intl.DateTimeFormat | undefined>(5000);

/** As in Sprig, an unknown name means UTC. */
export function inZone({ nanoseconds }: Instant, name: string): Instant {
  const format = ['', 'UTC', 'Local'].includes(name)
    ? undefined
    : formats.get(name.slice(0, 100), () => offsetFormat(name));
  if (!format) return { nanoseconds, zone: UTC };
  const text = format.format(checked(new Date(Number(nanoseconds / SECOND) * 1000)));
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT([-+])(\d+):(\d+)(?::(\d+))?/.exec(text) ?? [];
  const offset = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  return { nanoseconds, zone: { offsetSeconds: sign === '-' ? -offset : offset, abbreviation: undefined } };
}

function offsetFormat(timeZone: string): Intl.DateTimeFormat | undefined {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    return undefined;
  }
}
