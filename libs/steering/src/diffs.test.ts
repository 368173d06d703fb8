import { expect, it } from 'vitest';
import { replica } from '../test/builders.js';
import { asOfRevision, groupPreviews, previewOf } from './diffs.js';

const object = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'web' };
const compliant = { compliant: 'Compliant' };

function scaling(from, uid = 'u') {
  const diff = `--- shop/web : existing\n+++ shop/web : updated\n@@ -${uid.length},3 +1,3 @@\n   uid: ${uid}\n-  replicas: ${from}\n+  replicas: 5\n`;
  return { compliant: 'NonCompliant', diffs: [{ object, reason: 'differs', diff }] };
}

function grouped(waiting, replicas, maxGroups?) {
  const { groups, omitted } = groupPreviews(waiting, replicas.map(previewOf), maxGroups);
  return { groups, omitted, outline: groups.map(({ kind, clusters }) => `${kind} ${clusters.join()}`) };
}

it('groups clusters by the lines that would change, the commonest first', () => {
  const replicas = [
    replica('a', scaling(1)),
    replica('b', scaling(2, 'uid-b')),
    replica('c', scaling(2, 'other-uid')),
    replica('d', compliant),
  ];
  const { outline, groups } = grouped(['d', 'c', 'b', 'a'], replicas);
  expect(outline).toEqual(['Changes b,c', 'Changes a', 'NoChange d']);
  expect(groups[0].changes).toEqual([
    {
      policy: 'web',
      template: 'config',
      object: 'Deployment shop/web',
      reason: 'differs',
      diff: expect.stringContaining('uid-b'),
    },
  ]);
});

it('never takes a stale report, a missing replica or a kept revision for "no change"', () => {
  const replicas = [
    replica('stale', compliant, { reportOn: 'earlier' }),
    replica('kept', compliant, { waiting: false }),
  ];
  expect(grouped(['stale', 'kept', 'missing'], replicas).outline).toEqual([
    'NoPreview kept',
    'NoReport missing,stale',
  ]);
});

it.each([
  ['waits with the revision', { kind: 'Changes', revision: 'v2' }, false, 'Changes'],
  ['still waits with the one before', { kind: 'NoChange', revision: 'v1' }, false, 'NoReport'],
  ['has yet to be written', { kind: 'NoPreview', revision: 'v1' }, false, 'NoReport'],
  ['keeps the one before by design', { kind: 'NoPreview', revision: 'v1' }, true, 'NoPreview'],
])('counts a replica that %s accordingly', (_, preview, keepsPrevious, kind) => {
  expect(asOfRevision(preview, 'v2', keepsPrevious).kind).toBe(kind);
});

it("gives a template's message where there is no diff", () => {
  const broken = replica('a', { compliant: 'NonCompliant', history: [{ message: 'template-error' }] });
  expect(grouped(['a'], [broken]).groups[0].changes).toEqual([
    { policy: 'web', template: 'config', reason: 'template-error' },
  ]);
});

it("joins a set's members, of which the unchanged do not wait", () => {
  const unchanged = (cluster) => replica(cluster, scaling(9), { policy: 'base', waiting: false });
  const replicas = [replica('a', scaling(1)), unchanged('a'), unchanged('b'), replica('b', compliant)];
  const { outline, groups } = grouped(['a', 'b'], replicas);
  expect(outline).toEqual(['Changes a', 'NoChange b']);
  expect(groups[0].changes).toHaveLength(1);
});

it('leaves out clusters that were not asked for, and counts the changes past the limit', () => {
  const replicas = ['a', 'b', 'c', 'released'].map((cluster) => replica(cluster, scaling(cluster)));
  expect(grouped(['a', 'b', 'c', 'silent'], replicas, 1)).toMatchObject({
    outline: ['Changes a', 'NoReport silent'],
    omitted: { groups: 2, clusters: 2 },
  });
});
