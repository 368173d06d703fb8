import { CronExpressionParser } from 'cron-parser';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { firstStartAfter } from './cron.js';

const oneOf = (text) => fc.constantFrom(...text.split(' '));
const HOUR_MS = 3_600_000;

/** Asked from just after a clock change, cron-parser misses a skipped time, so it is asked from before one. */
function byCronParser(schedule, tz, afterMs) {
  const starts = CronExpressionParser.parse(schedule, { currentDate: new Date(afterMs - 3 * HOUR_MS), tz });
  for (;;) {
    const startMs = starts.next().getTime();
    if (startMs > afterMs) return startMs;
  }
}

it('finds the starts that cron-parser finds, also around clock changes', () => {
  const schedules = fc
    .tuple(
      oneOf('0 30 */20 59'),
      oneOf('* * 0 1 2 1-3 23 */6'),
      oneOf('* * * * ? 1 29 L 8-14 */10'),
      oneOf('* * * * 2 MAR,NOV'),
      oneOf('* * * * ? 0 7 MON-FRI 5L 7L 1#2'),
    )
    .map((fields) => fields.join(' '));
  const zones = oneOf('UTC America/New_York Europe/Paris Asia/Kathmandu Pacific/Kiritimati');
  const days = oneOf('2026-03-08 2026-11-01 2026-03-29 2026-10-25 2027-12-31');
  const quarters = fc.integer({ min: -12, max: 40 });
  const property = fc.property(schedules, zones, days, quarters, (schedule, zone, day, quarter) => {
    const afterMs = Date.parse(day) + (quarter * HOUR_MS) / 4;
    expect(new Date(firstStartAfter(schedule, zone, afterMs))).toEqual(
      new Date(byCronParser(schedule, zone, afterMs)),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 600 });
});
