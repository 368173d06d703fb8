import { expect, it } from 'vitest';
import { waveLook } from './wave-look.js';

const wave = (state, counts, more = {}) => ({
  state,
  summary: { clusters: 2, progressing: 0, succeeded: 0, failed: 0, timeOut: 0, ...counts },
  ...more,
});
const back = { succeeded: 2 };
const released = { releasedAt: '2026-03-01T10:00:00Z' };

it.each([
  ['Needs approval', wave('Waiting', {}, { approval: 'Required' }), { reason: 'WaitingForApproval' }],
  ['Not reached', wave('Waiting', {}, { approval: 'Required' }), { reason: 'Halted', halt: {} }],
  ['Not reached', wave('Waiting', back), { reason: 'RolledBack' }],
  ['Rolled back', wave('Waiting', back, released), { reason: 'RolledBack' }],
  ['Rolled back', wave('Waiting', back), { reason: 'RolledBack', rollback: { to: 'aaaa' } }],
  ['Rolled back', wave('Passed', back, released), { reason: 'RollbackFailed' }],
  ['Rolling back', wave('Waiting', { progressing: 2 }), { reason: 'RollingBack' }],
  ['Rolling back', wave('Failed', { toApply: 2 }, released), { reason: 'RollingBack' }],
  ['Rollback failed', wave('Passed', { failed: 1, succeeded: 1 }, released), { reason: 'RollbackFailed' }],
])('reads "%s" (%#)', (label, given, rollout) => {
  expect(waveLook(given, rollout).label).toBe(label);
});
