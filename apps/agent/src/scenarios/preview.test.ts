import { beforeEach, expect, it } from 'vitest';
import { objectKeyOf } from '#protocol';
import { configMap, mustHave, painted, pruning, Scenario } from '../../test/scenario.js';

let s: Scenario;
beforeEach(async () => {
  s = await Scenario.start();
});

/** The preview as `name: reason`, and then what the release did, as the names of the ConfigMaps that it changed. */
async function previewThenRelease(templates: object[], terms = {}) {
  const changed = new Set();
  const end = s.cluster.listen(
    ({ object }) => object.kind === 'ConfigMap' && changed.add(object.metadata.name),
  );
  const { details } = await s.evaluate('web', templates, { ...terms, waiting: true });
  await s.wait();
  expect([...changed]).toEqual([]);
  await s.evaluate('web', templates, terms);
  await s.wait();
  end();
  const rows = details.flatMap(({ diffs = [] }) => diffs);
  expect(rows.map(({ object }) => object.name).sort()).toEqual([...changed].sort());
  return rows.map(({ object, reason }) => `${object.name}: ${reason}`);
}

it('shows diffs on the hub, redacted by default', async () => {
  await s.paint('shown', 'red');
  await s.paint('hidden', 'red');
  const templates = [painted('shown', 'blue', {}, { recordDiff: 'InStatus' }), painted('hidden', 'blue')];
  const report = await s.evaluate('diffs', templates, { waiting: true });
  expect(report).toMatchObject({ compliant: 'NonCompliant', rolloutStatus: 'ToApply' });
  expect(report.details[0].diffs).toMatchObject([
    { object: { name: 'shown' }, diff: expect.stringMatching(/\+ +colour: blue/) },
  ]);
  expect(report.details[1].diffs[0].diff).toContain('redacted');
  expect(s.colour('shown')).toBe('red');
});

it('tells a recreation from an update', async () => {
  await s.evaluate('web', [painted('a', 'red'), painted('b', 'red')]);
  const next = [painted('a', 'blue'), painted('b', 'blue', {}, { recreateOption: 'Always' })];
  expect(await previewThenRelease(next)).toEqual([
    'a: Resource found but does not match',
    'b: Resource would be deleted and created again',
  ]);
});

it('has the write that only follows from another', async () => {
  const mirror = configMap('mirror', { colour: '{{ fromConfigMap "apps" "source" "colour" }}' });
  const web = (colour) => [mustHave('web', [configMap('source', { colour }), mirror])];
  await s.evaluate('web', web('red'));
  expect(await previewThenRelease(web('blue'))).toContain('mirror: Resource would be updated');
});

it('has what would be pruned, and not what moves, is reserved, or was there before', async () => {
  await s.paint('found', 'blue');
  await s.evaluate('web', [
    pruning('kept', ['staying', 'dropped', 'found', 'reserved']),
    pruning('old', ['moving', 'orphan']),
  ]);
  const reserved = [
    objectKeyOf({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'apps', name: 'reserved' }),
  ];
  expect(
    await previewThenRelease([pruning('kept', ['staying']), pruning('new', ['moving'])], { reserved }),
  ).toEqual(['dropped: Resource would be pruned', 'orphan: Resource would be pruned']);
});

it('has no prune where the waiting spec stops pruning', async () => {
  await s.evaluate('web', [pruning('web', ['web'])]);
  expect(await previewThenRelease([pruning('web', [], { pruneObjectBehavior: 'None' })])).toEqual([]);
});
