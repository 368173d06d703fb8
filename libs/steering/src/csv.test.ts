import { describe, expect, it } from 'vitest';
import { readReplica } from '#targeting';
import { managedCluster, replica } from '../test/builders.js';
import { auditEntries, auditViews, parseSince } from './audit.js';
import { complianceRow } from './compliance-export.js';
import { auditCsv, csv, complianceCsv } from './csv.js';

it.each([
  ['=1+1', `"'=1+1"`],
  ['+1', `"'+1"`],
  ['-1', `"'-1"`],
  ['@SUM(A1)', `"'@SUM(A1)"`],
  [' =1+1', `"' =1+1"`],
  ['\n=1+1', `"'\n=1+1"`],
  ['say "no", twice\nagain', '"say ""no"", twice\nagain"'],
  ['\u001b[2J\r', '"\\u001b[2J\\u000d"'],
  ['naïve', '"naïve"'],
])('writes %j as text', (text, cell) => {
  expect(csv([[text]])).toBe(`${cell}\n`);
});

it.each([
  ['1h', 6_400_000],
  ['1970-01-01T01:00:00Z', 3_600_000],
  ['1970-01-02', 86_400_000],
  ['30d', undefined],
  ['-1h', undefined],
  ['720', undefined],
  ['2026-13-01', undefined],
])('reads since %s', (text, sinceMs) => {
  expect(parseSince(text, 10_000_000)).toBe(sinceMs);
});

describe('a report', () => {
  const spec = {
    subject: { kind: 'PolicySet', name: 'shop' },
    members: ['aaa', 'aaa', 'bbb'].map((commit) => ({ annotations: { commit } })),
    waves: [],
    events: [{ id: 1, at: '2026-01-01T00:00:00Z', type: 'Started', message: '' }],
    orders: [{ order: 'approve', at: '2026-03-01T00:00:00Z', by: 'alice', message: '', event: 2 }],
  };
  const since = (day) =>
    auditViews([{ metadata: { name: 'a' }, spec }], Date.parse(day)).flatMap((view) =>
      auditEntries(view, Date.parse(day)),
    );

  it('has a recent order in an old rollout, and nothing older', () => {
    expect(since('2026-02-01').map(({ action }) => action)).toEqual(['approve']);
    expect(since('2026-04-01')).toEqual([]);
  });

  it("names the commits of a set's policies", () => {
    expect(auditCsv(since('2026-02-01'), false, ['commit', 'constructor'])).toMatch(
      /"alice".*,"aaa bbb",\n$/,
    );
  });
});

const reported = { revision: 'r', waiting: false, compliant: 'Compliant', health: 'Healthy' };
const online = managedCluster('c1', 'True');
const offline = managedCluster('c1', 'Unknown');

it.each([
  ['Fresh', reported, online, 'Compliant', 'Healthy'],
  ['Offline', reported, offline, undefined, undefined],
  ['Offline', reported, { ...online, metadata: { deletionTimestamp: 'now' } }, undefined, undefined],
  ['Stale', { ...reported, compliant: undefined }, online, undefined, undefined],
  ['Undelivered', undefined, online, undefined, undefined],
])('gives a verdict only for a fresh report: %s', (report, state, cluster, verdict, health) => {
  const row = complianceRow({}, state, cluster);
  expect([row.report, row.verdict, row.health]).toEqual([report, verdict, health]);
});

it('tells when the verdict was recorded, apart from the time of the export', () => {
  const entry = (lastTimestamp) => ({ history: [{ lastTimestamp }] });
  const details = [entry('2026-03-01T08:00:00Z'), entry('2026-03-02T09:00:00Z'), entry('never'), {}];
  const held = replica('c1', { compliant: 'Compliant' }, { waiting: false });
  const state = readReplica({ ...held, status: { ...held.status, details } }, undefined, 0, true);
  const row = complianceRow({ time: '2026-04-01T00:00:00.000Z' }, state, online);
  expect(complianceCsv([row], false)).toContain(
    '"2026-04-01T00:00:00.000Z","Fresh","false","2026-03-02T09:00:00.000Z"',
  );
});
