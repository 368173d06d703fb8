import { fn } from '../functions/define.js';
import { wrongType } from '../values/cast.js';
import { Float, integerOf, Struct, type Value, type TemplateFunction } from '../values/value.js';
import { formatDuration, HOUR, MILLISECOND, MINUTE, SECOND } from './duration.js';
import {
  fromCivil,
  MONTHS,
  toCivil,
  unixSeconds,
  UTC,
  WEEKDAYS,
  type Instant,
  type Zone,
} from './instant.js';
import { formatTime } from './layout.js';

export class Time extends Struct implements Instant {
  readonly typeName = 'time.Time';
  readonly members = TIME_MEMBERS;
  readonly #text: string;

  constructor(
    readonly nanoseconds: bigint,
    readonly zone: Zone = UTC,
  ) {
    super();
    // Here, a date out of range is the error of the function that made it.
    this.#text = formatTime(this, '2006-01-02 15:04:05.999999999 -0700 MST');
  }

  static of({ nanoseconds, zone }: Instant): Time {
    return new Time(nanoseconds, zone);
  }

  override toString(): string {
    return this.#text;
  }

  override jsonText(): string {
    return formatTime(this, '2006-01-02T15:04:05.999999999Z07:00');
  }
}

/** A duration, a month or a weekday. */
class NamedInteger extends Struct {
  constructor(
    readonly typeName: string,
    override readonly integer: bigint,
    private readonly text: string,
    readonly members: ReadonlyMap<string, TemplateFunction> = new Map([['String', fn(['any'], () => text)]]),
  ) {
    super();
  }

  override toString(): string {
    return this.text;
  }
}

export const ZERO_TIME_NANOSECONDS = -62_135_596_800n * SECOND;

/** Like Go's, it stops at about 292 years either way. */
export function between(from: Instant, to: Instant): bigint {
  const [difference, limit] = [to.nanoseconds - from.nanoseconds, 2n ** 63n];
  return difference >= limit ? limit - 1n : difference < -limit ? -limit : difference;
}

export function asTime(value: Value): Time {
  if (!(value instanceof Time)) throw wrongType('time.Time', value);
  return value;
}

function asNanoseconds(value: Value): bigint {
  const integer = integerOf(value);
  if (integer === undefined) throw wrongType('time.Duration', value);
  return BigInt(integer);
}

function inUnits(unit: bigint): TemplateFunction {
  return fn(
    ['any'],
    (self) =>
      new Float(Number(asNanoseconds(self) / unit) + Number(asNanoseconds(self) % unit) / Number(unit)),
  );
}

const DURATION_MEMBERS = new Map(
  Object.entries({
    Hours: inUnits(HOUR),
    Minutes: inUnits(MINUTE),
    Seconds: inUnits(SECOND),
    Milliseconds: fn(['any'], (self) => asNanoseconds(self) / MILLISECOND),
    Nanoseconds: fn(['any'], asNanoseconds),
    String: fn(['any'], (self) => formatDuration(asNanoseconds(self))),
  }),
);

const property = (read: (time: Time) => Value): TemplateFunction => fn(['any'], (self) => read(asTime(self)));
const civilProperty = (read: (civil: ReturnType<typeof toCivil>) => Value): TemplateFunction =>
  property((time) => read(toCivil(time)));
const difference = (read: (nanoseconds: bigint) => Value): TemplateFunction =>
  fn(['any', 'any'], (self, other) => read(between(asTime(other), asTime(self))));

const TIME_MEMBERS: ReadonlyMap<string, TemplateFunction> = new Map(
  Object.entries({
    Year: civilProperty(({ year }) => year),
    Month: civilProperty(
      ({ month }) => new NamedInteger('time.Month', BigInt(month), MONTHS[month - 1] ?? ''),
    ),
    Day: civilProperty(({ day }) => day),
    Hour: civilProperty(({ hour }) => hour),
    Minute: civilProperty(({ minute }) => minute),
    Second: civilProperty(({ second }) => second),
    Nanosecond: civilProperty(({ nanosecond }) => nanosecond),
    YearDay: civilProperty(({ yearDay }) => yearDay),
    Weekday: civilProperty(
      ({ weekday }) => new NamedInteger('time.Weekday', BigInt(weekday), WEEKDAYS[weekday] ?? ''),
    ),
    Unix: property(unixSeconds),
    UnixMilli: property((time) => unixSeconds(time) * 1000n + BigInt(toCivil(time).nanosecond) / MILLISECOND),
    UnixNano: property(({ nanoseconds }) => BigInt.asIntN(64, nanoseconds)),
    UTC: property(({ nanoseconds }) => new Time(nanoseconds)),
    Local: property(({ nanoseconds }) => new Time(nanoseconds)),
    IsZero: property(({ nanoseconds }) => nanoseconds === ZERO_TIME_NANOSECONDS),
    String: property(String),
    Format: fn(['any', 'string'], (self, layout) => formatTime(asTime(self), layout)),
    Before: difference((nanoseconds) => nanoseconds < 0n),
    After: difference((nanoseconds) => nanoseconds > 0n),
    Equal: difference((nanoseconds) => nanoseconds === 0n),
    Sub: difference(
      (nanoseconds) =>
        new NamedInteger('time.Duration', nanoseconds, formatDuration(nanoseconds), DURATION_MEMBERS),
    ),
    Add: fn(
      ['any', 'any'],
      (self, offset) => new Time(asTime(self).nanoseconds + asNanoseconds(offset), asTime(self).zone),
    ),
    AddDate: fn(['any', 'int', 'int', 'int'], (self, years, months, days) => {
      const civil = toCivil(asTime(self));
      const moved = {
        ...civil,
        year: civil.year + years,
        month: civil.month + months,
        day: civil.day + days,
      };
      return Time.of(fromCivil(moved, asTime(self).zone));
    }),
  }),
);
