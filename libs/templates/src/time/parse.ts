import { Fault } from '../errors.js';
import { fromCivil, MONTHS, toCivil, UTC, WEEKDAYS, type Civil, type Instant, type Zone } from './instant.js';
import { ELEMENTS } from './layout.js';

interface Parsed extends Civil {
  yearDay?: number;
  isAfternoon?: boolean;
  offsetSeconds?: number;
  abbreviation?: string;
}

type Reader = [pattern: RegExp, read: (text: string) => Partial<Parsed> | undefined];

function numeric(pattern: RegExp, field: keyof Parsed, min: number, max: number): Reader {
  return [
    pattern,
    (text) => (Number(text) >= min && Number(text) <= max ? { [field]: Number(text) } : undefined),
  ];
}

function named(names: string[], length: number | undefined, field?: 'month'): Reader {
  const spellings = names.map((name) => name.slice(0, length).toLowerCase());
  return [
    new RegExp(spellings.join('|'), 'iy'),
    (text) => (field ? { [field]: spellings.indexOf(text.toLowerCase()) + 1 } : {}),
  ];
}

const [TWO, ONE_OR_TWO] = [/\d\d/y, /\d\d?/y];
const READERS: Record<string, Reader> = {
  '2006': numeric(/\d{4}/y, 'year', 0, 9999),
  '06': [TWO, (text) => ({ year: Number(text) + (Number(text) >= 69 ? 1900 : 2000) })],
  January: named(MONTHS, undefined, 'month'),
  Jan: named(MONTHS, 3, 'month'),
  '01': numeric(TWO, 'month', 1, 12),
  '1': numeric(ONE_OR_TWO, 'month', 1, 12),
  Monday: named(WEEKDAYS, undefined),
  Mon: named(WEEKDAYS, 3),
  '02': numeric(TWO, 'day', 1, 31),
  _2: numeric(/ ?\d\d?/y, 'day', 1, 31),
  '2': numeric(ONE_OR_TWO, 'day', 1, 31),
  '002': numeric(/\d{3}/y, 'yearDay', 1, 366),
  __2: numeric(/ {0,2}\d{1,3}/y, 'yearDay', 1, 366),
  '15': numeric(ONE_OR_TWO, 'hour', 0, 23),
  '03': numeric(TWO, 'hour', 0, 12),
  '3': numeric(ONE_OR_TWO, 'hour', 0, 12),
  '04': numeric(TWO, 'minute', 0, 59),
  '4': numeric(ONE_OR_TWO, 'minute', 0, 59),
  '05': numeric(TWO, 'second', 0, 59),
  '5': numeric(ONE_OR_TWO, 'second', 0, 59),
  PM: [/[AP]M/y, (text) => ({ isAfternoon: text === 'PM' })],
  pm: [/[ap]m/y, (text) => ({ isAfternoon: text === 'pm' })],
  MST: [/UTC|[A-Z]{3,4}T|[A-Z]{3}/y, (abbreviation) => ({ abbreviation })],
};

const readFraction: Reader[1] = (text) => ({ nanosecond: Number(text.slice(1, 10).padEnd(9, '0')) });
const ANY_FRACTION: Reader = [/(?:[.,]\d+)?/y, readFraction];

function readOffset(text: string): Partial<Parsed> | undefined {
  const [hours = 0, minutes = 0, seconds = 0] = (text.match(/\d\d/g) ?? []).map(Number);
  if (hours > 24 || minutes > 60 || seconds > 60) return undefined;
  return { offsetSeconds: (text.startsWith('-') ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds) };
}

function readerOf(element: string): Reader {
  if (/^[.,]9/.test(element)) return ANY_FRACTION;
  if (/^[.,]0/.test(element)) return [new RegExp(`[.,]\\d{${element.length - 1}}`, 'y'), readFraction];
  const offset = `${element.startsWith('Z') ? 'Z|' : ''}[-+]${element.slice(1).replace(/\d/g, '\\d')}`;
  return READERS[element] ?? [new RegExp(offset, 'y'), readOffset];
}

function literal(text: string): Reader {
  const pattern = text.replace(/[^\w ]/g, '\\$&').replace(/ +/g, '(?: +|$)');
  return [new RegExp(pattern, 'y'), () => ({})];
}

/** Go's `time.Parse`. */
export function parseTime(layout: string, text: string): Instant {
  const mismatch = (): Fault => new Fault(`cannot parse "${text}" as "${layout}"`);
  if (layout.length > 200) throw new Fault('the layout is longer than 200 characters');
  const pieces = layout.split(ELEMENTS);
  const readers = pieces.flatMap((piece, index) => {
    if (index % 2 === 0) return [literal(piece)];
    // Seconds may bring a fraction that the layout does not mention.
    const allowsFraction = /^0?5$/.test(piece) && !/^[.,]/.test(pieces[index + 2] ?? '');
    return allowsFraction ? [readerOf(piece), ANY_FRACTION] : [readerOf(piece)];
  });
  const parsed: Parsed = { year: 0, month: 1, day: 1, hour: 0, minute: 0, second: 0, nanosecond: 0 };
  let at = 0;
  for (const [pattern, read] of readers) {
    pattern.lastIndex = at;
    const match = pattern.exec(text)?.[0];
    const fields = match === undefined ? undefined : read(match);
    if (!fields) throw mismatch();
    Object.assign(parsed, fields);
    at = pattern.lastIndex;
  }
  const instant = assemble(parsed);
  const civil = toCivil(instant);
  if (at < text.length || (parsed.yearDay ? civil.yearDay !== parsed.yearDay : civil.day !== parsed.day))
    throw mismatch();
  return instant;
}

function assemble(parsed: Parsed): Instant {
  const { isAfternoon, yearDay, offsetSeconds = 0, abbreviation } = parsed;
  const hour =
    isAfternoon === undefined || parsed.hour > 12 ? parsed.hour : (parsed.hour % 12) + (isAfternoon ? 12 : 0);
  const zone: Zone =
    abbreviation === 'UTC'
      ? UTC
      : { offsetSeconds, abbreviation: abbreviation ?? (offsetSeconds ? '' : 'UTC') };
  return fromCivil({ ...parsed, hour, ...(yearDay && { month: 1, day: yearDay }) }, zone);
}
