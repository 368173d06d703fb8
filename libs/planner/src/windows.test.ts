import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { openingAt, windowProblem } from './windows.js';

const MINUTE_MS = 60_000;
const window = (schedule, minutes, timeZone = 'UTC') => ({
  schedule,
  timeZone,
  durationMs: minutes * MINUTE_MS,
});

/** The stretches of one day in which it is open, found by asking every ten minutes. */
function openStretches(windows, freezes, day) {
  const clock = (ms) => new Date(ms).toISOString().slice(11, 16);
  const stretches = [];
  let wasOpen = false;
  for (let step = 0; step < 144; step++) {
    const atMs = Date.parse(day) + step * 10 * MINUTE_MS;
    const { open } = openingAt(windows, freezes, atMs);
    if (open !== wasOpen) stretches.push(open ? clock(atMs) : `${stretches.pop()}-${clock(atMs)}`);
    wasOpen = open;
  }
  return stretches;
}

describe('the open times of a day, in UTC', () => {
  const NEW_YORK = 'America/New_York';
  it.each([
    ['winter time', [window('0 9 * * *', 60, NEW_YORK)], [], '2026-03-07', ['14:00-15:00']],
    ['summer time', [window('0 9 * * *', 60, NEW_YORK)], [], '2026-03-08', ['13:00-14:00']],
    [
      'a skipped start moves on by the hour',
      [window('30 2 * * *', 20, NEW_YORK)],
      [],
      '2026-03-08',
      ['07:30-07:50'],
    ],
    ['a doubled start opens once', [window('30 1 * * *', 20, NEW_YORK)], [], '2026-11-01', ['05:30-05:50']],
    ['a duration is elapsed time', [window('0 1 * * *', 120, NEW_YORK)], [], '2026-03-08', ['06:00-08:00']],
    ['a window that began the day before', [window('0 23 * * 0', 120)], [], '2026-03-02', ['00:00-01:00']],
    [
      'a freeze inside a window',
      [window('0 8 * * *', 240)],
      [window('0 9 * * *', 60)],
      '2026-03-02',
      ['08:00-09:00', '10:00-12:00'],
    ],
  ])('%s', (_, windows, freezes, day, expected) => {
    expect(openStretches(windows, freezes, day)).toEqual(expected);
  });
});

it('finds the next opening past a freeze that covers a whole window', () => {
  const opening = openingAt(
    [window('0 8 * * *', 60)],
    [window('0 0 2 3 *', 1440)],
    Date.parse('2026-03-02T07:00Z'),
  );
  expect(opening).toEqual({ open: false, certain: true, untilMs: Date.parse('2026-03-03T08:00Z') });
});

it('gives up on a freeze that never ends, and asks again later', () => {
  expect(openingAt([], [window('0 * * * *', 120)], 0)).toMatchObject({ open: false, certain: false });
});

it.each([
  ['leap days', '0 0 29 2 *', 10 * 366],
  ['every minute', '* * * * *', 1],
])('searches only so far when freezes cover 20 windows on %s', (_, schedule, days) => {
  const offsets = vi.spyOn(Intl.DateTimeFormat.prototype, 'format', 'get');
  onTestFinished(() => offsets.mockRestore());
  const twenty = (minutes) => Array.from({ length: 20 }, () => window(schedule, minutes, 'Europe/Lisbon'));
  const nowMs = Date.parse('2026-03-02');
  const opening = openingAt(twenty(1), twenty(2), nowMs);
  expect(opening).toMatchObject({ open: false, certain: false });
  expect(opening.untilMs).toBeGreaterThan(nowMs);
  expect(opening.untilMs).toBeLessThanOrEqual(nowMs + days * 1440 * MINUTE_MS);
  expect(offsets.mock.calls.length).toBeLessThan(20);
});

it.each([
  [window('0 0 * 2 1#5', 1), undefined],
  [window('0 0 31 2,4 *', 1), 'not a cron schedule'],
  [window('0 8 * * THU', 1), undefined],
  [window('0 8 * *', 1), 'five cron fields'],
  [window('0 0 8 * * *', 1), 'five cron fields'],
  [window('H 8 * * *', 1), 'five cron fields'],
  [window('61 8 * * *', 1), 'not a cron schedule'],
  [window('0 0 30 2 *', 1), 'not a cron schedule'],
  [window('0 8 * * *', 1, 'Mars/Olympus'), 'not an IANA time zone'],
])('judges %j', (given, problem) => {
  expect(windowProblem(given)).toEqual(problem && expect.stringContaining(problem));
});
