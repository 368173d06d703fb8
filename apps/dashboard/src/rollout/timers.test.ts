import { expect, it } from 'vitest';
import { rolloutTimers } from './timers.js';

const at = (minute) => `2026-03-01T10:0${minute}:00Z`;

it('counts down to the first soak, deadline and window that are still to come', () => {
  const waves = [
    { state: 'Passed', soakEndsAt: at(0) },
    { state: 'Progressing', soakEndsAt: at(3), deadlineAt: at(5) },
    { state: 'Progressing', deadlineAt: at(2) },
  ];
  expect(rolloutTimers({ waves, nextWindowAt: at(9) }).map(({ label, endsAt }) => [label, endsAt])).toEqual([
    ['Deadline', at(2)],
    ['Soak ends', at(3)],
    ['Next window', at(9)],
  ]);
});
