import { describe, expect, it } from 'vitest';
import { KINDS, UNOBSERVED } from '#api';
import { argoHealth } from '../../../test/support/argocd.js';
import { binding, object, perGroup } from '../../../test/support/builders.js';
import { LUA } from '../../../test/support/programs.js';
import { Stage, web } from '../test/stage.js';

const TYPES = ['Ready', 'Reconciling', 'Stalled'];

/** Such as `Stalled Halted`. kstatus and `kubectl wait` take a status of another generation for unfinished. */
function stateOf({ metadata, status }) {
  if (status?.observedGeneration !== metadata.generation) return 'Unobserved';
  const ours = status.conditions.filter(({ type }) => TYPES.includes(type));
  expect(ours.map(({ observedGeneration }) => observedGeneration)).toEqual(
    TYPES.map(() => metadata.generation),
  );
  return ours.flatMap(({ type, status, reason }) => (status === 'True' ? `${type} ${reason}` : [])).join();
}

const BAD = { compliant: 'NonCompliant' };
const set = (policies, spec = {}) => object(KINDS.PolicySet, 'team/all', { spec: { policies, ...spec } });
const setOn = (stage) => stage.store.get('PolicySet', 'team/all');
const GATED = perGroup({ progressDeadline: '1m' }, { requireApproval: ['prod'], onFailure: 'Rollback' });

/** Each takes a stage somewhere, and gives the root with its state and what Argo CD is to show. */
const STORIES = {
  async 'a canary at work while waiting clusters are NonCompliant'(stage) {
    await stage.apply(web('v1'));
    await stage.report('prod', BAD);
    expect(stage.root().status.compliant).toBe('NonCompliant');
    return [stage.root(), 'Reconciling WaitingForClusters', /^Progressing: Wave 1/];
  },
  async 'a wave that waits for approval'(stage) {
    await stage.apply(web('v1', GATED));
    await stage.report('canary');
    return [stage.root(), 'Reconciling WaitingForApproval', /^Suspended: .*approval/];
  },
  async 'a success'(stage) {
    await stage.rollOut(web('v1'));
    return [stage.root(), 'Ready Succeeded', /^Healthy: /];
  },
  async 'drift after a success'(stage) {
    await stage.rollOut(web('v1'));
    await stage.report('prod', BAD);
    return [stage.root(), 'Ready Succeeded', /^Healthy: .*Some clusters are NonCompliant$/];
  },
  async 'an edit that the hub has not seen'(stage) {
    await stage.rollOut(web('v1'));
    stage.put(web('v2'));
    return [stage.root(), 'Unobserved', /^Progressing: Waiting for the Tranche hub/];
  },
  async 'a new root'(stage) {
    stage.put(web('v1'));
    return [
      { ...stage.root(), status: UNOBSERVED },
      'Unobserved',
      /^Progressing: Waiting for the Tranche hub/,
    ];
  },
  async 'a rollback that leaves every cluster Compliant'(stage) {
    await stage.rollOut(web('v1'));
    await stage.apply(web('v2', GATED));
    await stage.report('canary', BAD);
    await stage.wait(70);
    for (const cluster of ['canary', 'prod']) await stage.report(cluster);
    expect(stage.root().status.compliant).toBe('Compliant');
    return [stage.root(), 'Stalled RolledBack', /^Degraded: Rolled back/];
  },
  async 'a policy that is not bound yet'(stage) {
    await stage.apply(web('v1', undefined, 'late'));
    return [stage.root('late'), 'Reconciling NoClusters', /^Progressing: No cluster is placed/];
  },
  async 'a disabled policy'(stage) {
    await stage.rollOut(web('v1'));
    await stage.apply(web('v1', { ...perGroup(), disabled: true }));
    return [stage.root(), 'Ready Disabled', /^Healthy: .*disabled/];
  },
  async 'a disabled policy that a freeze keeps on its clusters'(stage) {
    await stage.rollOut(web('v1'));
    await stage.apply(object(KINDS.ChangeFreeze, 'sale', { spec: { reason: 'sale' } }));
    await stage.apply(web('v1', { ...perGroup(), disabled: true }));
    return [stage.root(), 'Reconciling Disabled', /^Progressing: .*ChangeFreeze sale/];
  },
  async 'an empty set'(stage) {
    await stage.apply(set([]));
    return [setOn(stage), 'Ready NoMembers', /^Healthy: /];
  },
  async 'a set whose member is yet to be applied'(stage) {
    await stage.rollOut(web('v1'));
    await stage.apply(set(['web', 'late']));
    return [setOn(stage), 'Reconciling MissingMember', /^Progressing: Policy late does not exist/];
  },
  async 'a set with a disabled member before one at work'(stage) {
    await stage.apply(web('v1'), web('v1', { disabled: true }, 'off'), set(['off', 'web']));
    return [setOn(stage), 'Reconciling WaitingForClusters', /^Progressing: /];
  },
  async 'a set with a disabled member, once the other is done'(stage) {
    await stage.apply(web('v1', { disabled: true }, 'off'), set(['off', 'web']));
    await stage.rollOut(web('v1'));
    return [setOn(stage), 'Ready Succeeded', /^Healthy: /];
  },
  async 'a set with a strategy that halts'(stage) {
    const all = set(['web'], perGroup({ progressDeadline: '1m' }));
    await stage.apply(web('v1', {}), all, binding(all, 'fleet'));
    await stage.report('canary', BAD);
    await stage.wait(70);
    expect(stateOf(stage.root())).toBe('Stalled Halted');
    return [setOn(stage), 'Stalled Halted', /^Degraded: Halted/];
  },
};

describe.each(Object.entries(STORIES))('%s', (_, story) => {
  it('has one true condition', async () => {
    const [root, state] = await story(new Stage());
    expect(stateOf(root)).toBe(state);
  });

  it.skipIf(!LUA)('shows in Argo CD', async () => {
    const [root, , health] = await story(new Stage());
    expect(argoHealth(root)).toMatch(health);
  });
});

it.skipIf(!LUA)('shows a replica in Argo CD by its report', async () => {
  const stage = new Stage();
  await stage.apply(web('v1'));
  const shown = () => ['canary', 'prod'].map((cluster) => argoHealth(stage.replica(cluster)).split(':')[0]);
  expect(shown()).toEqual(['Progressing', 'Progressing']);
  await stage.report('prod', { ...BAD, rolloutStatus: 'ToApply' });
  await stage.report('canary', BAD);
  expect(shown()).toEqual(['Degraded', 'Suspended']);
});

it.each([0, 300, 3000])(
  'is never Ready between an edit and its end, with caches %d ms behind',
  async (lagMs) => {
    const stage = new Stage();
    await stage.rollOut(web('v1'));
    stage.lagMs = (kind) => (kind === 'Policy' ? lagMs / 3 : lagMs);
    const seen = new Set();
    stage.store.watch('Policy', (root) => root.metadata.namespace === 'team' && seen.add(stateOf(root)));
    await stage.report('prod', BAD);
    seen.clear();
    await stage.apply(web('v2'));
    await stage.wait(20);
    expect([...seen]).toEqual(['Unobserved', 'Reconciling WaitingForClusters']);
  },
);
