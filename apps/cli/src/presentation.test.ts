import { afterEach, expect, it, vi } from 'vitest';
import { rolloutDetail } from '#steering';
import { rollout } from '../../../libs/steering/test/builders.js';
import { paint } from './colour.js';
import { describeStatus } from './commands/status/text.js';
import { parseName } from './names.js';
import { progressBar } from './steering/bar.js';
import { nextSteps } from './steering/next-steps.js';
import { shortDuration } from './steering/times.js';
import { statusCell, table } from './table.js';

afterEach(() => vi.unstubAllEnvs());

it('colours only where that is wanted, and NO_COLOR wins', () => {
  vi.stubEnv('NO_COLOR', '');
  vi.stubEnv('FORCE_COLOR', '1');
  expect(paint('good', 'ok')).toBe('\u001b[32mok\u001b[39m');
  vi.stubEnv('NO_COLOR', '1');
  expect(paint('good', 'ok')).toBe('ok');
});

it("aligns a table, and keeps a cluster's text from driving the terminal or adding rows", () => {
  vi.stubEnv('NO_COLOR', '1');
  const rows = [
    [statusCell('Failed'), 'bad\u001b[2J\nSucceeded'],
    [undefined, 3],
  ];
  expect(table(['STATE', 'MESSAGE'], rows)).toBe(
    'STATE    MESSAGE\nFailed   bad\\u001b[2J Succeeded\n-        3',
  );
});

it.each([
  [{ succeeded: 5, toApply: 5 }, '█████·····'],
  [{ succeeded: 9998, failed: 1, progressing: 1 }, '████████✗▒'],
  [{ succeeded: 1, timeOut: 1, skipped: 1 }, '████✗✗✗···'],
  [{}, '··········'],
])('draws %j as %s', (counts, bar) => {
  const summary = { toApply: 0, progressing: 0, succeeded: 0, failed: 0, timeOut: 0, skipped: 0, ...counts };
  expect(
    progressBar(summary, 10)
      .map(({ text }) => text)
      .join(''),
  ).toBe(bar);
});

it.each([
  [400, '0s'],
  [250_000, '4m10s'],
  [3_605_000, '1h'],
  [187_200_000, '2d4h'],
])('writes %i ms as %s', (ms, text) => {
  expect(shortDuration(ms)).toBe(text);
});

it.each([
  ['web', 'Policy', 'web'],
  ['policy-web.v2', 'Policy', 'policy-web.v2'],
  ['policy.policy.open-cluster-management.io/web', 'Policy', 'web'],
  ['PolicySet/base', 'PolicySet', 'base'],
])('reads the NAME %s', (argument, kind, name) => {
  expect(parseName(argument)).toEqual({ kind, name });
});

it.each(['', 'policyset/', 'deployment/web', 'policies.kyverno.io/web', '../web', 'a/b/c'])(
  'refuses the NAME "%s"',
  (argument) => {
    expect(() => parseName(argument)).toThrow(/policyset\/<name>/);
  },
);

it('offers a retry of a halted change, and none of one that was rolled back', () => {
  const failed = (status) =>
    nextSteps(rolloutDetail(rollout({ rolloutStatus: 'Failed', ...status }), new Date()));
  expect(failed({ reason: 'Halted' })).toContain('tranche retry web');
  expect(failed({ reason: 'RolledBack' })).toContain('tranche leftovers web');
  expect(failed({ reason: 'RolledBack' })).not.toContain('retry');
});

it('gives no progress or strategy for a policy that only a set rolls out', () => {
  vi.stubEnv('NO_COLOR', '1');
  const fleetStrategy = { name: 'company', mode: 'Default', settings: [] };
  const governed = rollout({
    reason: 'GovernedBySet',
    governedBy: ['policyset-shop'],
    waves: [],
    fleetStrategy,
  });
  const text = describeStatus(rolloutDetail(governed, new Date()));
  expect(text).toContain('tranche status policyset/shop');
  expect(text).not.toMatch(/Progressing|succeeded|FleetStrategy/);
});

it('says of each wave where it stands in a rollback, and not that it passed the change', () => {
  vi.stubEnv('NO_COLOR', '1');
  const states = (status) =>
    describeStatus(rolloutDetail(rollout(status), new Date())).match(/(?<=^(canary|prod-\d) +)[A-Z]\w+/gm);
  expect(states({})).toEqual(['Passed', 'Waiting', 'Waiting']);
  expect(states({ rolloutStatus: 'Failed', reason: 'RolledBack' })).toEqual([
    'RolledBack',
    'NotReached',
    'NotReached',
  ]);
});
