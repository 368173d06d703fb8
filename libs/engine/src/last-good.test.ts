import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { object, perGroup } from '../../../test/support/builders.js';
import { Stage, web } from '../test/stage.js';

const stored = (stage) => stage.store.list('ControllerRevision');
const loseAll = (stage) =>
  stored(stage).forEach(({ kind, metadata }) => stage.store.delete(kind, `team/${metadata.name}`));
const rollBack = (stage) => stage.order({ rollback: { rolloutUID: stage.record().rolloutUID } });

it('keeps the last ten good revisions', async () => {
  const stage = new Stage();
  for (let version = 1; version <= 12; version++) await stage.rollOut(web(`v${version}`));
  expect(stored(stage).map(({ revision }) => revision)).toEqual([3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
});

it.each([
  ['at a restart', (stage) => stage.restart()],
  ['at a sweep', (stage) => stage.hub.sweep()],
  ['as the next rollout begins', () => undefined],
])('stores a good revision again, that was deleted, %s', async (_, occasion) => {
  const stage = new Stage();
  await stage.rollOut(web('v1'));
  loseAll(stage);
  await occasion(stage);
  await stage.apply(web('v2'));
  await stage.restart();
  await rollBack(stage);
  expect(stage.holds).toEqual(['Release v1', 'Release v1']);
});

it('ends a rollout whose revision is refused, and stores it once it may', async () => {
  const stage = new Stage();
  stage.fault = ({ kind }) => (kind === 'ControllerRevision' ? 'Refused' : undefined);
  await stage.rollOut(web('v1'));
  await stage.apply(web('v2'));
  stage.fault = () => undefined;
  stage.hub.sweep();
  await stage.wait();
  expect(JSON.stringify(stored(stage))).toMatch(/"version":"v1"/);
  expect(JSON.stringify(stored(stage))).not.toMatch(/"version":"v2"/);
});

it.each([
  ['is gone', loseAll],
  [
    'may not be read',
    (stage) => (stage.fault = ({ kind }) => (kind === 'ControllerRevision' ? 'Refused' : undefined)),
  ],
])('only halts for a rollback whose revision %s', async (_, accident) => {
  const stage = new Stage();
  await stage.rollOut(web('v1', perGroup({}, { waitingClusters: 'KeepPrevious' })));
  await stage.apply(web('v2', perGroup({}, { waitingClusters: 'KeepPrevious' })));
  await stage.report('canary', { compliant: 'NonCompliant' });
  await stage.restart(() => accident(stage));
  await rollBack(stage);
  expect([stage.record().reason, ...stage.holds]).toEqual(['Halted', 'Release v2', 'Release v1']);
  expect(stage.steps).not.toContain('RolledBack');
});

it('rolls back a change of what a template read, from a copy that is stored apart', async () => {
  const stage = new Stage();
  const input = (colour) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace: 'team', name: 'input' },
    data: { colour },
  });
  await stage.apply(input('blue'));
  await stage.rollOut(web('{{hub fromConfigMap "" "input" "colour" hub}}'));
  await stage.apply(input('pink'));
  expect(stage.holds[0]).toBe('Release pink');
  await stage.restart();
  await rollBack(stage);
  expect(stage.holds).toEqual(['Release blue', 'Release blue']);
  expect(JSON.stringify(stored(stage))).not.toContain('blue');
});

describe('a rollback to a revision whose inputs were not kept', () => {
  const READS = '{{hub fromConfigMap "" "input" "colour" hub}}';
  const input = (colour) => object(KINDS.ConfigMap, 'team/input', { data: { colour } });
  const reportAll = async (stage) => {
    for (const name of ['canary', 'prod']) await stage.report(name);
  };

  async function rolledBack(change, to) {
    const stage = new Stage();
    await stage.apply(input('blue'));
    await stage.rollOut(web(READS));
    await stage.apply(change);
    await stage.report('canary');
    if (to) await stage.report('prod');
    await stage.restart(() => {
      for (const { metadata } of stage.store.list('Secret'))
        stage.store.delete('Secret', `${metadata.namespace}/${metadata.name}`);
    });
    await stage.order({ rollback: { rolloutUID: stage.record().rolloutUID, to } });
    await reportAll(stage);
    return stage;
  }

  it.each([undefined, 'previous'])('only halts if they are all that changed (to: %s)', async (to) => {
    const stage = await rolledBack(input('pink'), to);
    expect(stage.holds[0]).toBe('Release pink');
    expect(stage.record().message).toMatch(/Not rolled back: what templates read .* was not kept/);
    expect(stage.steps).not.toContain('RolledBack');
  });

  it.each([
    [undefined, /^Rolled back to revision \w+\. Rollback ordered/],
    ['previous', /^Rolled back .* Check canary and prod: what templates read/],
  ])('goes back after an edit, and says so where it cannot be sure (to: %s)', async (to, words) => {
    const stage = await rolledBack(web('v2'), to);
    expect(stage.holds).toEqual(['Release blue', 'Release blue']);
    expect(stage.record().message).toMatch(words);
  });
});
