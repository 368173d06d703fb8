import { Fault } from '../errors.js';
import type { Run } from '../run.js';
import { formatDuration, HOUR, MILLISECOND, MINUTE, parseDuration, SECOND } from '../time/duration.js';
import { inZone, unixSeconds } from '../time/instant.js';
import { formatTime } from '../time/layout.js';
import { parseTime } from '../time/parse.js';
import { asTime, between, Time, ZERO_TIME_NANOSECONDS } from '../time/values.js';
import { toInt64 } from '../values/cast.js';
import type { Value } from '../values/value.js';
import { fn, orElse, type Functions } from './define.js';

function now(run: Run): Time {
  run.spend(4);
  return new Time(BigInt(Math.floor(run.nowMs())) * MILLISECOND);
}

/** An integer is Unix seconds. As in Sprig, any other value, even a date as text, means now. */
function timeOrNow(run: Run, value: Value): Time {
  if (value instanceof Time) return value;
  return typeof value === 'number' || typeof value === 'bigint' ? new Time(BigInt(value) * SECOND) : now(run);
}

function format(run: Run, layout: string, value: Value, zone = 'UTC'): string {
  run.spend(layout.length / 4 + (zone === 'UTC' ? 4 : 200));
  return formatTime(inZone(timeOrNow(run, value), zone), layout);
}

function toDate(run: Run, layout: string, text: string): Time {
  run.spend(50);
  return Time.of(parseTime(layout, text));
}

function modify(offset: string, time: Time): Time {
  const nanoseconds = parseDuration(offset);
  if (nanoseconds === undefined) throw new Fault(`invalid duration "${offset}"`);
  return new Time(time.nanoseconds + nanoseconds, time.zone);
}

function ago(run: Run, value: Value): string {
  const elapsed = between(timeOrNow(run, value), now(run));
  return formatDuration(((elapsed + (elapsed < 0n ? -SECOND : SECOND) / 2n) / SECOND) * SECOND);
}

const DAY = 24n * HOUR;
const ROUND_UNITS = Object.entries({ y: 365n * DAY, mo: 30n * DAY, d: DAY, h: HOUR, m: MINUTE, s: SECOND });

function roundDuration(run: Run, value: Value): string {
  let nanoseconds = typeof value === 'bigint' ? value : 0n;
  if (typeof value === 'string') nanoseconds = parseDuration(value) ?? 0n;
  if (value instanceof Time) nanoseconds = between(value, now(run));
  const length = nanoseconds < 0n ? -nanoseconds : nanoseconds;
  const found = ROUND_UNITS.find(([, unit]) => length > unit);
  return found ? `${length / found[1]}${found[0]}` : '0s';
}

/** As in Sprig, only an `int64` or a string of digits counts: `duration 95` is `0s`. */
function duration(seconds: Value): string {
  const counts = typeof seconds === 'bigint' || (typeof seconds === 'string' && /^[-+]?\d+$/.test(seconds));
  const count = counts ? toInt64(String(seconds).replace(/^([-+]?)0+(?=\d)/, '$1')) : 0n;
  return formatDuration(BigInt.asIntN(64, count * SECOND));
}

const dateInZone = fn(['run', 'string', 'any', 'string'], format);
const dateModify = fn(['string', 'any'], (offset, time) =>
  orElse(asTime(time), () => modify(offset, asTime(time))),
);
const mustDateModify = fn(['string', 'any'], (offset, time) => modify(offset, asTime(time)));

export const dates: Functions = {
  now: fn(['run'], now),
  date: fn(['run', 'string', 'any'], (run, layout, time) => format(run, layout, time)),
  dateInZone,
  date_in_zone: dateInZone,
  htmlDate: fn(['run', 'any'], (run, time) => format(run, '2006-01-02', time)),
  htmlDateInZone: fn(['run', 'any', 'string'], (run, time, zone) => format(run, '2006-01-02', time, zone)),
  dateModify,
  date_modify: dateModify,
  mustDateModify,
  must_date_modify: mustDateModify,
  toDate: fn(['run', 'string', 'string'], (...args) =>
    orElse(new Time(ZERO_TIME_NANOSECONDS), () => toDate(...args)),
  ),
  mustToDate: fn(['run', 'string', 'string'], toDate),
  unixEpoch: fn(['any'], (time) => String(unixSeconds(asTime(time)))),
  ago: fn(['run', 'any'], ago),
  duration: fn(['any'], duration),
  durationRound: fn(['run', 'any'], roundDuration),
};
