import { expect, it } from 'vitest';
import { ANNOTATIONS } from '#api';
import type { Assignment, Report } from '#protocol';
import { replica, row, template, WAITING } from '../../test/replicas.js';
import { pending, templateError, type TemplateResult } from '../templates/template-result.js';
import { buildReport, releasedResult } from './report.js';

const GOOD: TemplateResult = { compliant: 'Compliant', messages: ['Compliant; fine'] };
const BAD: TemplateResult = { compliant: 'NonCompliant', messages: ['NonCompliant; wrong'] };
const UNKNOWN: TemplateResult = { messages: [] };
const enforcing = replica([template('t0')], { remediationAction: 'enforce' });
const informing = replica([template('t0')], { remediationAction: 'inform' });
const waiting = replica([template('t0')], { remediationAction: 'inform' }, WAITING);

function report(of: Assignment, results: TemplateResult[], previous?: Report, nowMs = 0) {
  return buildReport({
    assignment: of,
    templates: results.map((result, index) => ({ name: `t${index}`, result })),
    previous,
    nowMs,
  });
}

it.each([
  ['no templates', enforcing, [], 'Compliant', 'Succeeded'],
  ['a violation beside a pending template', enforcing, [pending('x'), BAD], 'NonCompliant', 'Progressing'],
  ['a pending template beside a silent one', enforcing, [pending('x'), UNKNOWN], 'Pending', 'Progressing'],
  ['a silent template', enforcing, [GOOD, UNKNOWN], undefined, 'Progressing'],
  ['an ignored pending template', enforcing, [pending('x', true)], 'Compliant', 'Succeeded'],
  ['a template error', informing, [templateError('x')], 'NonCompliant', 'Failed'],
  ['a violation under inform', informing, [BAD], 'NonCompliant', 'Succeeded'],
  ['a template error while waiting', waiting, [templateError('x')], 'NonCompliant', 'ToApply'],
])('sums up %s', (_, of, results, compliant, rolloutStatus) => {
  expect(report(of, results)).toMatchObject({ stamp: 'stamp', compliant, rolloutStatus });
});

it('gives the same report for the same results, and keeps the ten newest messages', () => {
  let last: Report | undefined;
  for (let turn = 0; turn < 13; turn++) last = report(enforcing, [turn % 2 ? BAD : GOOD], last, turn * 1000);
  expect(last?.details?.[0]?.history).toHaveLength(10);
  expect(last?.details?.[0]?.history?.[0]).toMatchObject({
    message: 'Compliant; fine',
    lastTimestamp: '1970-01-01T00:00:12Z',
  });
  expect(report(enforcing, [GOOD], last, 99_000)).toEqual(last);
});

it("echoes only the root's own annotations", () => {
  const added = {
    [ANNOTATIONS.lastApplied]: '{}',
    [ANNOTATIONS.revision]: 'r',
    [ANNOTATIONS.argoCompareOptions]: 'x',
  };
  expect(report(replica([], {}, { ...added, ...WAITING, team: 'a' }), []).annotations).toEqual({ team: 'a' });
});

it('carries the last released result through any number of previews', () => {
  const released = report(enforcing, [GOOD, pending('x', true)]);
  const later = report(waiting, [BAD], report(waiting, [BAD], released));
  expect(releasedResult(later)).toEqual({
    compliant: 'Compliant',
    templates: [{ name: 't0', compliant: 'Compliant' }, { name: 't1' }],
  });
  expect(releasedResult(report(waiting, [GOOD]))).toBeUndefined();
});

it.each([1, 20, 500])('fits beside a full spec with %i templates, however much they say', (count) => {
  const related = Array.from({ length: 60 }, (_, index) =>
    row(`cm-${index}`, { diff: '+'.repeat(3000) }, { compliant: 'NonCompliant' }),
  );
  const messages = Array.from({ length: 10 }, (_, index) => `NonCompliant; ${index} ${'x'.repeat(5000)}`);
  const status = report(waiting, Array(count).fill({ compliant: 'NonCompliant', messages, related }));
  expect(JSON.stringify(status).length).toBeLessThan(400 * 1024);
  expect(status.details?.at(-1)).toMatchObject({ objects: 60 });
  expect(status.details?.at(-1)?.history?.[0]?.message).toMatch(/^NonCompliant; 9 x+\.\.\.\[truncated]$/);
});
