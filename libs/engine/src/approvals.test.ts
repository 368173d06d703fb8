import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { object, perGroup, placement } from '../../../test/support/builders.js';
import { cluster, Stage, web } from '../test/stage.js';

const GATED = perGroup({ progressDeadline: '10m' }, { requireApproval: ['prod'] });
const orderOf = (stage, name) => stage.assignment(name)?.order.to;

function labelled(name, labels) {
  const made = cluster(name, 'prod');
  Object.assign(made.metadata.labels, labels);
  return made;
}

describe('an approval', () => {
  const settings = (value) => object(KINDS.ConfigMap, 'team/settings', { data: { value, other: '' } });
  const templated = web(
    '{{hub fromConfigMap `team` `settings` `value` hub}}{{hub index .ManagedClusterLabels `tier` hub}}',
    GATED,
  );

  async function approved() {
    const stage = new Stage();
    await stage.apply(settings('a'), templated);
    await stage.approve('prod');
    return stage;
  }

  it('does not release what a template reads, though a label changed with it while the hub was down', async () => {
    const stage = await approved();
    const { rolloutUID } = stage.record();
    await stage.restart(() => stage.put(settings('b'), labelled('prod', { tier: 'gold' })));
    await stage.report('canary');
    expect(stage.record().rolloutUID).not.toBe(rolloutUID);
    expect([stage.record().reason, orderOf(stage, 'prod')]).toEqual(['WaitingForApproval', 'Wait']);
  });

  it('outlasts a cluster that joins while another key of that object changes', async () => {
    const stage = await approved();
    const touched = settings('a');
    touched.data.other = 'x';
    await stage.restart(() => stage.put(touched, cluster('late', 'prod')));
    await stage.report('canary');
    expect([orderOf(stage, 'prod'), orderOf(stage, 'late')]).toEqual(['Release', 'Release']);
  });

  it.each([
    ['while the rollout runs', false],
    ['after its end', true],
  ])('does not cover those that a wider Placement brings in %s', async (_, ends) => {
    const stage = new Stage();
    const matchExpressions = [{ key: 'region', operator: 'DoesNotExist' }];
    const predicates = [{ requiredClusterSelector: { labelSelector: { matchExpressions } } }];
    await stage.apply(
      labelled('far', { region: 'eu' }),
      placement('team/fleet', ['canary', 'prod'], { predicates }),
    );
    await stage.apply(web('v1', GATED));
    await stage.approve('prod');
    await stage.report('canary');
    if (ends) await stage.report('prod');
    const { rolloutUID } = stage.record();

    await stage.apply(placement('team/fleet', ['canary', 'prod']));
    await stage.restart();
    expect(stage.record()).toMatchObject({ rolloutUID, reason: 'WaitingForApproval' });
    expect(orderOf(stage, 'far')).toBe('Wait');
    await stage.approve('prod');
    await stage.apply(cluster('late', 'prod'));
    expect([orderOf(stage, 'far'), orderOf(stage, 'late')]).toEqual(['Release', 'Release']);
  });
});

describe('a wave that is all offline', () => {
  async function prodAway() {
    const stage = new Stage();
    await stage.rollOut(web('v1'));
    await stage.apply(web('v2', GATED));
    await stage.setReachable('prod', false);
    await stage.report('canary');
    return stage;
  }

  it('still needs its approval before the change is the last good one', async () => {
    const stage = await prodAway();
    expect(stage.record().message).toBe('Wave 2 of 2 (prod) waits for approval for prod, offline at present');
    await stage.setReachable('prod', true);
    await stage.order({ rollback: { rolloutUID: stage.record().rolloutUID } });
    expect(stage.holds).toEqual(['Release v1', 'Release v1']);
  });

  it('returns to its own last good revision, also after the rollout has ended without it', async () => {
    const stage = await prodAway();
    await stage.approve('prod');
    expect(stage.record()).toMatchObject({
      reason: 'Succeeded',
      waves: [{ state: 'Passed' }, { state: 'Waiting' }],
    });
    await stage.setReachable('prod', true);
    expect(stage.holds).toEqual(['Release v2', 'Release v2']);
    await stage.order({ rollback: { rolloutUID: stage.record().rolloutUID } });
    expect([stage.record().reason, ...stage.holds]).toEqual(['RollingBack', 'Release v2', 'Release v1']);
  });
});

it('asks for the approval of a group whose clusters have all fallen out of it', async () => {
  const stage = new Stage();
  await stage.apply(web('v1', perGroup({}, { requireApproval: ['prod'] })));
  await stage.report('canary');
  await stage.apply(cluster('prod', 'prd'));
  expect(stage.holds).toEqual(['Release v1', 'Wait v1']);
  expect(stage.record().message).toContain('(ungrouped) waits for approval, in place of group prod');
  await stage.approve('ungrouped');
  expect(stage.holds).toEqual(['Release v1', 'Release v1']);
});
