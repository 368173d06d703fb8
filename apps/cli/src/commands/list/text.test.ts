import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { rolloutView } from '#steering';
import { rollout, summary } from '../../../../../libs/steering/test/builders.js';
import { columnsOf } from '../../width.js';
import { describeList } from './text.js';

beforeEach(() => void vi.stubEnv('NO_COLOR', '1'));
afterEach(() => vi.unstubAllEnvs());

const row = (name, rolloutStatus, reason, succeeded, message) => ({
  ...rolloutView(
    rollout({ rolloutStatus, reason, message, summary: summary({ succeeded, toApply: 4 - succeeded }) }),
  ),
  owner: { kind: 'Policy', name },
});
const CAUSE = 'Halted in wave canary: pod web-7d9f-x2k4 has container main in ImagePullBackOff on canary-1';
const ROLLOUTS = [
  row('web', 'Failed', 'Halted', 0, CAUSE),
  row('isolate-payments', 'Succeeded', 'Succeeded', 4, 'All 4 clusters succeeded'),
];

it('gives a pipe, or a wide terminal, one whole line for each rollout', () => {
  const piped = describeList(ROLLOUTS, {});
  expect(piped.split('\n')).toEqual([
    expect.stringMatching(/MESSAGE$/),
    expect.stringContaining(CAUSE),
    expect.any(String),
  ]);
  expect(describeList(ROLLOUTS, { width: 200 })).toBe(piped);
});

it('moves the message of an unfinished rollout below its row, where both do not fit', () => {
  expect(describeList(ROLLOUTS, { width: 70 }).split('\n')).toEqual([
    'NAME               STATUS      PROGRESS         REASON',
    'web                Failed      ·········· 0/4   Halted',
    '  Halted in wave canary: pod web-7d9f-x2k4 has container main in',
    '  ImagePullBackOff on canary-1',
    'isolate-payments   Succeeded   ██████████ 4/4   Succeeded',
  ]);
});

it('stays within any width, and keeps every reason', () => {
  const awkward = [
    ...ROLLOUTS,
    row('n'.repeat(60), 'Progressing', 'Soaking', 1, `${'磁盘已满'.repeat(40)}\n\u001b[2J`),
  ];
  for (let width = 20; width <= 250; width++) {
    const text = describeList(awkward, { width, namespaces: true });
    expect(Math.max(...text.split('\n').map(columnsOf)), text).toBeLessThanOrEqual(width);
    expect(text).toMatch(/web.*Halted.*isolate-payments.*Succeeded.*Soaking/s);
    expect(text).not.toContain('\u001b');
  }
});
