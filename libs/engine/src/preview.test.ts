import { randomBytes } from 'node:crypto';
import { expect, it, vi } from 'vitest';
import { AGENTS_CONDITION, NEXT_ANNOTATION, readAssignment, receiptOf } from '#protocol';
import { perGroup } from '../../../test/support/builders.js';
import { AGENT, Stage, web } from '../test/stage.js';
import { Records } from './records.js';

const waiting = (waitingClusters, more = {}) => perGroup({}, { waitingClusters, ...more });
const previewed = waiting('Preview');
const versionIn = (next) =>
  next && (/"version":"(.*?)"/.exec(JSON.stringify(next.content))?.[1] ?? 'nothing');
const nextOf = (stage) => versionIn(stage.assignment('prod').next);

async function midway({ version = 'v2', spec = previewed, report = {} } = {}) {
  const stage = new Stage();
  await stage.rollOut(web('v1', spec), report);
  const before = stage.replica('prod');
  await stage.apply(web(version, spec));
  return { stage, before };
}

it('leaves a waiting cluster its spec and stamp, and shows it the next revision until its turn', async () => {
  const { stage, before } = await midway();
  expect([stage.holds, nextOf(stage)]).toEqual([['Release v2', 'Release v1'], 'v2']);
  expect(readAssignment(stage.replica('prod'))).toMatchObject({
    integrity: 'Sealed',
    assignment: {
      stamp: readAssignment(before).assignment.stamp,
      content: { spec: before.spec },
      next: { revision: stage.assignment('canary').revision },
    },
  });
  const written = stage.replica('prod');
  await stage.restart();
  expect(stage.replica('prod')).toEqual(written);

  await stage.apply(web('v3', previewed));
  expect(nextOf(stage)).toBe('v3');
  await stage.report('canary');
  expect(stage.holds).toEqual(['Release v3', 'Release v3']);
  expect(stage.replica('prod').metadata.annotations).not.toHaveProperty([NEXT_ANNOTATION]);
});

it.each([
  ['a revert', (stage) => stage.apply(web('v1', previewed))],
  ['a rollback', (stage) => stage.order({ rollback: { rolloutUID: stage.record().rolloutUID } })],
  ['a switch to KeepPrevious', (stage) => stage.apply(web('v2', waiting('KeepPrevious')))],
  ['an older agent', (stage) => stage.report('prod', { agent: undefined })],
])('takes the next revision away after %s, under the same stamp', async (_, happen) => {
  const { stage, before } = await midway();
  await happen(stage);
  expect(stage.assignment('prod').stamp).toBe(readAssignment(before).assignment.stamp);
  expect(stage.replica('prod').metadata.annotations).not.toHaveProperty([NEXT_ANNOTATION]);
  expect(receiptOf(stage.replica('prod').metadata).next).toBeUndefined();
});

it('acts as KeepPrevious with an older agent and says so, until that is upgraded', async () => {
  const agent = { ...AGENT, capabilities: AGENT.capabilities.filter((name) => name !== 'preview') };
  const { stage, before } = await midway({ report: { agent } });
  expect(stage.replica('prod')).toEqual(before);
  expect(stage.root().status.conditions.find(({ type }) => type === AGENTS_CONDITION).message).toMatch(
    /prod: .*takes waitingClusters: Preview as KeepPrevious/,
  );
  await stage.report('prod');
  expect(nextOf(stage)).toBe('v2');
});

it('spends no pass on a report of the preview', async () => {
  const { stage } = await midway();
  await stage.wait(10);
  const record = stage.record();
  const passes = vi.spyOn(Records.prototype, 'commit');
  const preview = { revision: stage.assignment('prod').next.revision, forecasts: [] };
  await stage.report('prod', { preview });
  expect(passes).not.toHaveBeenCalled();
  passes.mockRestore();
  expect([stage.record(), stage.holds]).toEqual([record, ['Release v2', 'Release v1']]);
});

it('records that content is too large to preview, and sends none of it', async () => {
  const { stage } = await midway({ version: randomBytes(150_000).toString('hex') });
  const { revision } = stage.assignment('canary');
  expect(receiptOf(stage.replica('prod').metadata).next).toEqual({
    revision,
    round: 2,
    shape: expect.any(String),
  });
  expect(stage.assignment('prod').next).toBeUndefined();
});

it('offers no next revision that someone changed, and puts the right one back', async () => {
  const { stage } = await midway();
  const edited = structuredClone(stage.replica('prod'));
  edited.metadata.annotations[NEXT_ANNOTATION] = 'AAAA';
  expect(readAssignment(edited)).toMatchObject({ integrity: 'Sealed', assignment: { next: undefined } });
  stage.store.update(edited);
  await stage.wait();
  expect(nextOf(stage)).toBe('v2');
});

it.each(['Inform', 'Preview'])('shows a staged removal to a waiting cluster under %s', async (mode) => {
  const stage = new Stage();
  const spec = waiting(mode, { removal: 'Staged' });
  await stage.rollOut(web('v1', spec));
  await stage.apply(web('v1', { ...spec, disabled: true }));
  await stage.wait(15);
  expect([stage.holds, nextOf(stage)]).toEqual([['Release nothing', 'Release v1'], 'nothing']);
});
