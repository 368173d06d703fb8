import { expect, it } from 'vitest';
import { OCM_AGENT, replicaAnnotations } from '#protocol';
import { replica } from '../test/builders.js';
import { groupPreviews, outlookOf } from './diffs.js';
import { asOfRollout, previewOf } from './previews.js';

const object = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'web' };
const note = (effect) => ({ effect, template: 'config', reason: 'why' });

function scaling(from, uid = 'u') {
  const diff = `--- shop/web : existing\n+++ shop/web : updated\n@@ -${uid.length},3 +1,3 @@\n   uid: ${uid}\n-  replicas: ${from}\n+  replicas: 5\n`;
  return { effect: 'Update', template: 'config', object, reason: 'differs', diff };
}

/** A replica that keeps v1, is shown v2 in round 2, and has reported these forecasts on it. */
function previewing(
  cluster,
  forecasts,
  { policy = 'web', next = {}, capabilities = ['preview'], version } = {},
) {
  const made = replica(cluster, { compliant: 'Compliant' }, { policy, waiting: false });
  const receipt = { next: next ? { revision: 'v2', round: 2, digest: 'd', ...next } : undefined };
  const assignment = { revision: 'v1', stamp: 'stamp', order: { to: 'Release' } };
  made.metadata.annotations = replicaAnnotations(cluster, assignment, receipt);
  Object.assign(made.status, {
    agent: { capabilities, version },
    preview: forecasts && { revision: 'v2', forecasts },
  });
  return made;
}

function grouped(names, replicas, maxGroups?) {
  const { groups, omitted } = groupPreviews(
    names.map((name) => ({ name })),
    replicas.map(previewOf),
    maxGroups,
  );
  return { groups, omitted, outline: groups.map(({ kind, clusters }) => `${kind} ${clusters.join()}`) };
}

it('groups clusters by the lines that would change, the commonest first', () => {
  const replicas = [
    previewing('a', [scaling(1)]),
    previewing('b', [scaling(2, 'uid-b')]),
    previewing('c', [scaling(2, 'other-uid')]),
    previewing('d', []),
  ];
  const { outline, groups } = grouped(['d', 'c', 'b', 'a', 'missing'], replicas);
  expect(outline).toEqual(['Changes b,c', 'Changes a', 'NoReport missing', 'NoChange d']);
  expect(groups[0].changes).toEqual([
    { ...scaling(2, 'uid-b'), policy: 'web', object: 'Deployment shop/web' },
  ]);
});

it.each([
  [[], 'NoChange', 'nothing would change'],
  [['Stays'], 'NoChange', 'nothing would change'],
  [['Guard'], 'NoChange', 'nothing would change, but it would still be NonCompliant'],
  [['Unknown'], 'NoPreview', 'what would change is not known'],
  [['Fails', 'Unknown'], 'NoPreview', 'the release would fail'],
  [['Prune'], 'Changes', 'would change'],
  [['Teleport'], 'Changes', 'would change'],
  [['Create', 'Unknown'], 'Changes', 'would change, perhaps in more ways than these'],
])('sums up %j as %s: %s', (effects, kind, summary) => {
  expect(outlookOf([previewOf(previewing('a', effects.map(note)))])).toMatchObject({ kind, summary });
});

const kept = (options) => previewing('a', undefined, { next: null, ...options });
const v2 = { revision: 'v2', mode: 'Preview' };

it.each([
  ['has not reported', previewing('a'), v2, /no report/],
  ['has reported on another revision', previewing('a', [], { next: { revision: 'v3' } }), {}, /no report/],
  [
    'has reported on an earlier stamp',
    replica('a', { compliant: 'Compliant' }, { reportOn: 'old' }),
    {},
    /no report/,
  ],
  ['is shown the revision before', previewing('a', []), { ...v2, revision: 'v3' }, /no report/],
  ['was last written in the round before', previewing('a', []), { round: 3 }, /no report/],
  ['has yet to be written', kept(), v2, /no report/],
  ['keeps its revision by design', kept(), { ...v2, mode: 'KeepPrevious' }, /under KeepPrevious/],
  [
    'has an agent that cannot preview',
    kept({ capabilities: [] }),
    v2,
    /too old for waitingClusters: Preview/,
  ],
  ["has OCM's agent", kept(OCM_AGENT), v2, /OCM's agent makes no previews/],
  [
    "has OCM's agent, under Inform",
    kept(OCM_AGENT),
    { ...v2, mode: 'Inform' },
    /OCM's agent makes no previews/,
  ],
  [
    'waits with an older agent',
    replica('a', { compliant: 'Compliant' }),
    {},
    /too old to tell what would be deleted/,
  ],
  [
    'could not be sent the revision',
    previewing('a', undefined, { next: { digest: undefined } }),
    v2,
    /too large/,
  ],
])('never says that nothing would change for a replica that %s', (_, given, intent, why) => {
  const preview = asOfRollout(previewOf(given), intent);
  expect(JSON.stringify(outlookOf([preview]))).toMatch(why);
  const sibling = previewOf(previewing('a', [], { policy: 'base' }));
  expect(outlookOf([preview, sibling])).toMatchObject({
    kind: 'NoPreview',
    notes: [{ policy: 'web', effect: 'Unknown' }],
  });
});

it('does not vouch for an offline cluster', () => {
  expect(outlookOf([previewOf(previewing('a', []))], true)).toMatchObject({
    kind: 'NoPreview',
    notes: [{ reason: expect.stringContaining('offline') }],
  });
});

it("takes an older agent's violations for changes, but not a guard's", () => {
  const old = replica('a', { compliant: 'NonCompliant', diffs: [{ object, reason: 'differs' }] });
  expect(outlookOf([previewOf(old)]).changes).toMatchObject([{ object: 'Deployment shop/web' }]);
  old.spec['policy-templates'] = [{ objectDefinition: { spec: { remediationAction: 'informOnly' } } }];
  expect(outlookOf([previewOf(old)])).toMatchObject({
    changes: [],
    notes: [{ effect: 'Guard' }, { effect: 'Unknown' }],
  });
});

it("joins a set's members, of which the unchanged do not wait", () => {
  const unchanged = asOfRollout(previewOf(kept({ policy: 'base' })), {
    revision: 'v1',
    mode: 'KeepPrevious',
  });
  const changed = (policy, forecasts) => previewOf(previewing('a', forecasts, { policy }));
  expect(outlookOf([unchanged, changed('web', [])]).kind).toBe('NoChange');
  const { changes } = outlookOf([unchanged, changed('web', [scaling(1)]), changed('db', [note('Prune')])]);
  expect(changes.map(({ policy }) => policy)).toEqual(['web', 'db']);
});

it('leaves out clusters that were not asked for, and counts the changes past the limit', () => {
  const replicas = ['a', 'b', 'c', 'released'].map((cluster) => previewing(cluster, [scaling(cluster)]));
  expect(grouped(['a', 'b', 'c', 'silent'], replicas, 1)).toMatchObject({
    outline: ['Changes a', 'NoReport silent'],
    omitted: { groups: 2, clusters: 2 },
  });
});
