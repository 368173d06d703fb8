import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { object, perGroup, placement } from '../../../test/support/builders.js';
import { cluster, web } from '../test/stage.js';
import { StagedFleet } from '../test/staged-fleet.js';

const FAILED = { compliant: 'NonCompliant', rolloutStatus: 'Failed' };
const on = (environment) => ({ clusterSelector: { matchLabels: { environment } } });
const freeze = (spec) => object(KINDS.ChangeFreeze, 'sale', { spec: { reason: 'the sale', ...spec } });
const exception = (spec) =>
  object(KINDS.PolicyException, 'team/repair', {
    spec: { policies: ['web'], clusters: ['prod'], reason: 'a repair', ...spec },
  });

async function settled(spec = perGroup(), prod = 1) {
  const fleet = new StagedFleet(prod);
  await fleet.apply(web('v1', spec));
  await fleet.thrive();
  return fleet;
}

describe('a freeze', () => {
  it.each([
    ['All', {}],
    ['waves that wait as inform', perGroup()],
  ])('keeps its clusters on what they have under %s, until it ends', async (_, spec) => {
    const fleet = await settled(spec);
    await fleet.apply(freeze({ ...on('prod'), until: fleet.in(100) }), web('v2', spec));
    await fleet.thrive();
    expect(fleet.holds).toEqual(['Release v2', 'Release v1']);
    expect(fleet.record()).toMatchObject({
      reason: 'Frozen',
      heldBy: [{ name: 'sale', clusters: 1 }],
      message: expect.stringMatching(/ChangeFreeze sale holds prod until 2026.*Z \(the sale\)/),
    });
    await fleet.wait(90);
    expect(fleet.holds).toEqual(['Release v2', 'Release v2']);
  });

  it.each(['Progressive', 'ProgressivePerGroup'])('on the canary holds prod too, under %s', async (type) => {
    const fleet = await settled({ rolloutStrategy: { type } });
    await fleet.apply(freeze(on('canary')), web('v2', { rolloutStrategy: { type } }));
    expect(fleet.having('v2')).toEqual([]);
  });

  it('counts before the cache has it', async () => {
    const fleet = await settled();
    await fleet.apply(web('v2'));
    fleet.lagMs = (kind) => (kind === 'ChangeFreeze' ? 5000 : 0);
    fleet.put(freeze());
    await fleet.thrive();
    expect(fleet.having('v2')).toEqual(['canary']);
  });

  it.each([
    ['lets a rollback through', (fleet) => fleet.order({ rollback: fleet.signed() }), 'v1'],
    [
      'lets a switch to inform through',
      (fleet) => fleet.apply(web('v3', { ...perGroup(), remediationAction: 'inform' })),
      'v3',
    ],
  ])('%s', async (_, act, version) => {
    const fleet = await settled();
    await fleet.apply(web('v2'));
    await fleet.apply(freeze());
    await act(fleet);
    expect(fleet.having(version)).toEqual(['canary', 'prod']);
  });

  it.each([
    ['a deletion', (fleet) => fleet.store.delete('Policy', 'team/web')],
    ['disabling', (fleet) => fleet.put(web('v1', { ...perGroup(), disabled: true }))],
    ['leaving', (fleet) => fleet.put(placement('team/fleet', ['canary'], { numberOfClusters: 1 }))],
  ])('holds a removal by %s, through a restart', async (_, remove) => {
    const fleet = await settled();
    await fleet.apply(freeze(on('prod')));
    remove(fleet);
    await fleet.wait(30);
    await fleet.restart();
    await fleet.wait(30);
    expect(fleet.holds[1]).toBe('Release v1');
    fleet.store.delete('ChangeFreeze', 'sale');
    await fleet.wait(30);
    expect(fleet.holds[1]).toBe('Remove v1');
  });

  it('keeps a deleted policy in sight, whose status says what holds it', async () => {
    const fleet = await settled({});
    await fleet.apply(freeze({ ...on('prod'), until: fleet.in(60) }));
    fleet.store.delete('Policy', 'team/web');
    await fleet.wait(30);
    expect(fleet.holds).toEqual(['Remove v1', 'Release v1']);
    expect(fleet.root().status.conditions[0].message).toMatch(/deleted.*ChangeFreeze sale holds prod/);
    await fleet.wait(40);
    expect(fleet.holds[1]).toBe('Remove v1');
  });

  it('leaves no finalizer behind', async () => {
    const fleet = await settled({});
    await fleet.apply(freeze({ until: fleet.in(10) }));
    await fleet.wait(15);
    expect(fleet.root().metadata.finalizers ?? []).toEqual([]);
  });

  it.each([
    [{ from: '2030-01-01T00:00:00Z' }, 2],
    [{ until: '2020-01-01T00:00:00Z' }, 2],
    [{ until: 'Friday', ...on('nowhere') }, 0],
    [{ clusterSelector: { matchExpressions: [{ key: 'a', operator: 'Is' }] } }, 0],
  ])('of %j lets %i clusters change', async (spec, count) => {
    const fleet = await settled({});
    await fleet.apply(freeze(spec), web('v2', {}));
    expect(fleet.having('v2')).toHaveLength(count);
  });
});

describe('an exception', () => {
  it.each([
    ['Hold', 'Release v1'],
    ['Inform', 'Wait v2'],
  ])('to %s keeps no wave waiting, and its cluster rejoins under the same gates', async (action, held) => {
    const gated = perGroup({}, { requireApproval: ['prod'] });
    const fleet = await settled();
    await fleet.apply(exception({ action, until: fleet.in(100) }), web('v2', gated));
    await fleet.thrive();
    expect([fleet.holds[1], fleet.record().reason, fleet.record().summary.skipped]).toEqual([
      held,
      'Succeeded',
      1,
    ]);
    expect(fleet.record().message).toMatch(/PolicyException repair .* \(a repair\)/);
    await fleet.wait(90);
    expect([fleet.holds[1], fleet.record().reason]).toEqual(['Wait v2', 'WaitingForApproval']);
  });

  it('to Inform takes effect through a pause, and its clusters rejoin in turn', async () => {
    const fleet = await settled({ rolloutStrategy: { type: 'Progressive' } }, 2);
    await fleet.order({ paused: true });
    await fleet.apply(
      exception({ action: 'Inform', clusters: undefined, ...on('prod'), until: fleet.in(10) }),
    );
    expect(fleet.having('v1')).toEqual(['canary']);
    await fleet.order({ paused: false });
    await fleet.wait(10);
    expect(fleet.having('v1')).toEqual(['canary', 'prod']);
  });

  it('that makes no sense releases nothing', async () => {
    const fleet = await settled({});
    await fleet.apply(exception({ action: 'Hold', until: 'soon' }), web('v2', {}));
    expect([fleet.having('v2'), fleet.record().message]).toEqual([[], expect.stringContaining('spec.until')]);
    fleet.store.delete('Policy', 'team/web');
    await fleet.wait(30);
    expect(fleet.holds).toEqual(['Release v1', 'Release v1']);
  });
});

it('puts no unsigned resumption down to the person who paused', async () => {
  const fleet = await settled();
  await fleet.order({ paused: true, pauseOrder: { by: 'ann', at: fleet.in(0) } });
  await fleet.order({ paused: false });
  const told = fleet.record().timeline.map(({ type, by }) => [type, by]);
  expect(told.slice(-2)).toEqual([
    ['Paused', 'ann'],
    ['Resumed', undefined],
  ]);
});

describe('skip', () => {
  it('clears a halt only once the rest are within the budget', async () => {
    const fleet = new StagedFleet(3);
    await fleet.apply(web('v1', perGroup({ progressDeadline: '1m' })));
    await fleet.report('canary');
    await fleet.report('prod');
    await fleet.report('prod-2', FAILED);
    await fleet.wait(60);
    const skips = [fleet.signed({ clusters: ['prod-2'] })];
    await fleet.order({ skips });
    expect(fleet.record().reason).toBe('Halted');
    await fleet.order({ skips: [...skips, fleet.signed({ clusters: ['prod-3'] })] });
    await fleet.restart();
    expect(fleet.record()).toMatchObject({ reason: 'Succeeded', summary: { succeeded: 2, skipped: 2 } });
    expect(fleet.record().timeline.find(({ type }) => type === 'Skipped')).toMatchObject({
      by: 'ops',
      reason: 'an incident',
    });
  });

  it.each([
    ['has failed', FAILED],
    ['is silent', undefined],
  ])('makes a wave whose only cluster %s read Skipped, until that one passes', async (_, report) => {
    const fleet = new StagedFleet();
    const outcome = () => [fleet.record().reason, ...fleet.record().waves.map(({ state }) => state)];
    await fleet.apply(web('v1'));
    await fleet.report('canary');
    if (report) await fleet.report('prod', report);
    await fleet.order({ skips: [fleet.signed({ clusters: ['prod'] })] });
    await fleet.wait(60);
    expect(outcome()).toEqual(['Succeeded', 'Passed', 'Skipped']);
    await fleet.thrive();
    expect(outcome()).toEqual(['Succeeded', 'Passed', 'Passed']);
  });

  it('counts when it is sent in place of an earlier one', async () => {
    const fleet = new StagedFleet(2);
    await fleet.apply(web('v1', perGroup({ progressDeadline: '1m' })));
    await fleet.order({ skips: [fleet.signed({ clusters: ['prod-2'] })] });
    await fleet.wait(60);
    expect(fleet.record().reason).toBe('Halted');
    await fleet.order({ skips: [fleet.signed({ clusters: ['canary', 'prod-2'] })] });
    expect(fleet.having('v1')).toContain('prod');
  });

  it('is for one rollout', async () => {
    const fleet = await settled();
    await fleet.order({ skips: [fleet.signed({ clusters: ['canary'] })] });
    await fleet.apply(web('v2'));
    expect(fleet.having('v2')).toEqual(['canary']);
  });
});

describe('expedite', () => {
  const slow = perGroup({ minSuccessTime: '1h' }, { requireApproval: ['prod'] });
  async function expedited() {
    const fleet = new StagedFleet();
    await fleet.apply(freeze(), web('v1', slow));
    await fleet.order({ expedite: fleet.signed() });
    return fleet;
  }

  it('passes soaks, approvals and freezes, and keeps the order and the failures', async () => {
    const fleet = await expedited();
    await fleet.report('canary', FAILED);
    expect(fleet.having('v1')).toEqual(['canary']);
    await fleet.thrive();
    expect(fleet.record().reason).toBe('Succeeded');
  });

  it.each([
    ['the end', async (fleet) => (await fleet.thrive(), fleet.apply(cluster('late', 'prod')))],
    ['an edit of the policy', (fleet) => fleet.apply(web('v2', slow))],
    ['an edit of the placement', (fleet) => fleet.apply(placement('team/fleet', ['canary', 'prod', 'more']))],
  ])('does not outlast %s', async (_, act) => {
    const fleet = await expedited();
    await act(fleet);
    expect(fleet.record()).toMatchObject({ rolloutStatus: 'Progressing', heldBy: [{ name: 'sale' }] });
    expect(fleet.record().expedited).toBeUndefined();
  });
});
