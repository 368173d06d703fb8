import { Fault } from '../errors.js';
import { MONTHS, toCivil, WEEKDAYS, type Instant, type Zone } from './instant.js';

/** The parts of Go's reference time, `Mon Jan 2 15:04:05 MST 2006`, that stand for fields in a layout. */
export const ELEMENTS =
  /(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|002|0[1-6]|15|2006|__2|_2(?!006)|[1-5]|PM|pm|[-Z]07(?::00:00|0000|:00|00)?|[.,](?:0+|9+)(?!\d))/g;

const padded = (value: number, width = 2, fill = '0'): string =>
  (value < 0 ? '-' : '') + String(Math.abs(value)).padStart(width, fill);

const FIELDS: Record<string, (civil: ReturnType<typeof toCivil>) => string | number | undefined> = {
  '2006': ({ year }) => padded(year, 4),
  '06': ({ year }) => padded(Math.max(year, 0) % 100),
  January: ({ month }) => MONTHS[month - 1],
  Jan: ({ month }) => MONTHS[month - 1]?.slice(0, 3),
  '01': ({ month }) => padded(month),
  '1': ({ month }) => month,
  Monday: ({ weekday }) => WEEKDAYS[weekday],
  Mon: ({ weekday }) => WEEKDAYS[weekday]?.slice(0, 3),
  '02': ({ day }) => padded(day),
  _2: ({ day }) => padded(day, 2, ' '),
  '2': ({ day }) => day,
  '002': ({ yearDay }) => padded(yearDay, 3),
  __2: ({ yearDay }) => padded(yearDay, 3, ' '),
  '15': ({ hour }) => padded(hour),
  '03': ({ hour }) => padded(hour % 12 || 12),
  '3': ({ hour }) => hour % 12 || 12,
  '04': ({ minute }) => padded(minute),
  '4': ({ minute }) => minute,
  '05': ({ second }) => padded(second),
  '5': ({ second }) => second,
  PM: ({ hour }) => (hour < 12 ? 'AM' : 'PM'),
  pm: ({ hour }) => (hour < 12 ? 'am' : 'pm'),
};

export function formatTime(instant: Instant, layout: string): string {
  const civil = toCivil(instant);
  return layout.replace(ELEMENTS, (element) => {
    if (/^[.,]/.test(element)) return formatFraction(civil.nanosecond, element);
    return String(FIELDS[element]?.(civil) ?? formatZone(instant.zone, element));
  });
}

function formatFraction(nanosecond: number, element: string): string {
  const digits = padded(nanosecond, 9).slice(0, element.length - 1);
  const shown = element.endsWith('9') ? digits.replace(/0+$/, '') : digits;
  return shown && element.charAt(0) + shown;
}

function formatZone(zone: Zone, element: string): string {
  if (element === 'MST') {
    if (zone.abbreviation === undefined)
      throw new Fault("a time zone's abbreviation (MST) is not supported; use -07:00");
    return zone.abbreviation || formatZone(zone, '-0700');
  }
  if (element.startsWith('Z') && zone.offsetSeconds === 0) return 'Z';
  const offset = Math.abs(zone.offsetSeconds);
  const parts = [Math.floor(offset / 3600), Math.floor(offset / 60) % 60, offset % 60];
  return (
    (zone.offsetSeconds < 0 ? '-' : '+') + element.slice(1).replace(/\d\d/g, () => padded(parts.shift() ?? 0))
  );
}
