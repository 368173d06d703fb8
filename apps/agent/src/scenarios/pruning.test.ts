import { beforeEach, describe, expect, it } from 'vitest';
import { ANNOTATIONS, KINDS, LABELS, PRUNE_FINALIZER } from '#api';
import { objectKeyOf } from '#protocol';
import { markOf } from '#protocol/named-objects';
import {
  configMap,
  crd,
  INFORM,
  message,
  mustHave,
  needs,
  object,
  PRUNING,
  pruning,
  Scenario,
} from '../../test/scenario.js';

const ALL = { pruneObjectBehavior: 'DeleteAll' };
const RESERVED = [objectKeyOf({ ...KINDS.ConfigMap, namespace: 'apps', name: 'web' })];
const DROPPED = [markOf({ ...KINDS.ConfigMap, name: 'web' })];
const isDeletion = ({ verb, kind }) => verb === 'delete' && kind === 'ConfigMap';

let s: Scenario;
let uid: string;
beforeEach(async () => {
  s = await Scenario.enforcing();
  uid = s.uid('web');
  expect(uid).toBeDefined();
});

async function stays() {
  await s.wait();
  expect(s.uid('web')).toBe(uid);
}

describe('a released spec', () => {
  it('prunes a dropped object or a renamed template, and a waiting one does not', async () => {
    await s.evaluate('wait', [pruning('a', ['a1', 'a2']), pruning('b', ['b1', 'b2'])]);
    const uids = () => ['a2', 'b1', 'b2'].map((name) => s.uid(name));
    const before = uids();
    const next = [pruning('a', ['a1']), pruning('renamed', ['b1'])];
    await s.evaluate('wait', next, { waiting: true });
    expect(await s.repairs('b1')).toBe(false);
    expect(uids()).toEqual(before);

    await s.evaluate('wait', next);
    expect(uids()).toEqual([undefined, before[1], undefined]);
    await s.remove('wait');
    expect(s.live('b1')).toBeUndefined();
  });

  it('with no templates left prunes all, and only then reports Compliant', async () => {
    const report = await s.evaluate('web', []);
    expect(report).toMatchObject({ compliant: 'Compliant', rolloutStatus: 'Succeeded' });
    expect([s.live('web'), s.template('web'), report.breaks]).toEqual([undefined, undefined, undefined]);
  });

  it('prunes what was created before a restart in a wait, where dependents still see the last result', async () => {
    const next = [pruning('web', ['other'])];
    await s.evaluate('web', next, { waiting: true });
    await s.restart();
    expect((await s.evaluate('web', next, { waiting: true })).lastReleased.compliant).toBe('Compliant');
    await stays();
    await s.evaluate('web', next);
    expect(s.live('web')).toBeUndefined();
  });

  it('prunes nothing under inform, even beside a ConstraintTemplate', async () => {
    const { resource, definition } = crd('templates.gatekeeper.sh', 'ConstraintTemplate', {}, 'Cluster');
    s.cluster.put(definition);
    await s.evaluate('web', [{ objectDefinition: object(resource, 'labels') }], INFORM);
    await stays();
    expect(s.template('web')).toBeUndefined();
  });

  it.each([
    ['pending', { spec: { dependencies: needs('team.absent') } }, {}, 'Progressing'],
    ['broken', {}, { [ANNOTATIONS.hubTemplatesError]: 'no such ConfigMap' }, 'Failed'],
  ])('neither prunes nor enforces while %s', async (_, terms, annotations, rolloutStatus) => {
    const renamed = pruning('renamed', []);
    renamed.objectDefinition.metadata.annotations = annotations;
    expect(await s.evaluate('web', [renamed], terms)).toMatchObject({ rolloutStatus });
    expect(await s.repairs()).toBe(false);
    await stays();
  });

  it('prunes nothing for a renamed template that ignores being Pending', async () => {
    const held = { ...pruning('renamed', []), extraDependencies: needs('team.absent'), ignorePending: true };
    await s.evaluate('web', [held]);
    await stays();
  });

  it.each([
    ['an object', [pruning('web', [])]],
    ['a template', []],
  ])('that drops %s has Failed while the server refuses the prune', async (_, templates) => {
    s.forbid(isDeletion);
    const report = await s.evaluate('web', templates);
    expect(report).toMatchObject({ rolloutStatus: 'Failed', compliant: 'NonCompliant' });
    expect(message(report)).toMatch(/configmaps \[web] in namespace apps cannot be pruned.*forbidden here/);
    await s.restart();
    await stays();
    const since = s.reports.slice(s.reports.indexOf(report));
    expect(since.filter(({ rolloutStatus }) => rolloutStatus !== 'Failed')).toEqual([]);
    s.forbid(() => false);
    await s.wait();
    expect([s.live('web'), s.report('web').rolloutStatus]).toEqual([undefined, 'Succeeded']);
  });
});

describe('a stated removal', () => {
  it('takes away what the policy created, its template and its copy, and is then acknowledged', async () => {
    await s.paint('found', 'red');
    await s.evaluate('web', [pruning('web', ['web', 'found'])]);
    const left = () => [s.live('web'), s.template('web'), s.localCopy('web')].filter(Boolean);
    const leftAtAcknowledgement = [];
    s.hub.onReport = (_, { removed }) => removed && leftAtAcknowledgement.push(left());
    await s.remove('web');
    expect(leftAtAcknowledgement).toEqual([[]]);
    expect(s.colour('found')).toBe('blue');
    expect(s.agent.readings).toMatchObject({ reports: [], watches: 0 });
  });

  it.each([
    ['it does not prune', [pruning('web', ['web'])], INFORM, false],
    ['its content prunes nothing', [pruning('web', ['web'], { pruneObjectBehavior: 'None' })], {}, true],
    [
      'its template only informs',
      [pruning('web', ['web'])],
      { spec: { remediationAction: undefined } },
      true,
    ],
  ])(
    'deletes nothing if %s, though the agent was off for that change',
    async (_, templates, terms, prune) => {
      s.agent.kill();
      s.assign('web', templates, terms);
      s.stateRemoval('web', { prune });
      await s.restart();
      await stays();
      expect([s.report('web').removed, s.template('web')]).toEqual([true, undefined]);
    },
  );

  it('deletes no more than both its content and the last released spec allow', async () => {
    await s.paint('found', 'blue');
    await s.evaluate('web', [pruning('web', ['web', 'found'], ALL)]);
    s.agent.kill();
    s.assign('web', [pruning('web', ['web', 'found'])]);
    s.stateRemoval('web');
    await s.restart();
    await s.wait();
    expect([s.colour('web'), s.colour('found')]).toEqual([undefined, 'blue']);
  });

  it('of a waiting policy prunes as its last released spec would, and not by its preview', async () => {
    await s.paint('previewed', 'blue');
    await s.evaluate('web', [pruning('web', ['previewed'], ALL)], { waiting: true });
    await s.remove('web');
    expect([s.colour('web'), s.colour('previewed'), s.localCopy('web')]).toEqual([
      undefined,
      'blue',
      undefined,
    ]);
  });

  it('prunes nothing for a policy that was set to inform, with a template dropped or not', async () => {
    await s.evaluate('web', [pruning('web', ['web']), pruning('old', ['old'])]);
    await s.evaluate('web', [pruning('web', ['web'])], INFORM);
    await s.remove('web');
    expect([s.colour('web'), s.colour('old'), s.localCopy('web')]).toEqual(['blue', 'blue', undefined]);
  });

  it.each([
    ['at once', () => s.wait(2000)],
    ['while the agent was cut off', () => (s.agent.cut = true)],
  ])('that is taken back %s deletes nothing', async (_, meanwhile) => {
    s.stateRemoval('web');
    await meanwhile();
    s.assign('web', [pruning('web', ['web'])]);
    s.agent.cut = false;
    await stays();
    expect(await s.repairs()).toBe(true);
  });

  it('stops enforcement once heard of, and is carried out only once the hub confirms it', async () => {
    s.stateRemoval('web');
    await s.wait(1000);
    s.agent.cut = true;
    await s.restart();
    expect(await s.repairs()).toBe(false);
    await stays();
    s.agent.cut = false;
    await s.wait();
    expect([s.live('web'), s.report('web').removed]).toEqual([undefined, true]);
  });

  it('is acknowledged again after a restart, and for a policy that never arrived', async () => {
    s.agent.kill();
    s.assign('unseen', [pruning('unseen', ['unseen'])]);
    s.stateRemoval('unseen');
    s.stateRemoval('web');
    for (let run = 0; run < 2; run++) {
      await s.restart();
      await s.wait();
      expect([s.report('web').removed, s.report('unseen').removed]).toEqual([true, true]);
      s.agent.kill();
      for (const policy of ['team.web', 'team.unseen']) s.hub.store(policy, {});
    }
    expect(s.live('unseen')).toBeUndefined();
  });

  it('has Failed, and is not acknowledged, while the server refuses the prune', async () => {
    s.forbid(isDeletion);
    s.stateRemoval('web');
    await stays();
    expect([s.report('web').rolloutStatus, s.report('web').removed]).toEqual(['Failed', undefined]);
    expect(message(s.report('web'))).toContain('cannot be pruned');
    s.forbid(() => false);
    await s.wait();
    expect([s.live('web'), s.report('web').removed]).toEqual([undefined, true]);
  });

  it('shows Terminating until a slow deletion ends', async () => {
    const hold = (finalizers) =>
      s.cluster.mergePatch(KINDS.ConfigMap, s.live('web').metadata, { metadata: { finalizers } });
    hold(['example.com/hold']);
    s.stateRemoval('web');
    await s.wait();
    expect([s.template('web').status.compliant, s.report('web').removed]).toEqual(['Terminating', undefined]);
    hold([]);
    await s.wait();
    expect([s.template('web'), s.report('web').removed]).toEqual([undefined, true]);
  });
});

describe('an object on its way to another policy', () => {
  it.each(['giver', 'taker'])('is kept when the %s changes first', async (first) => {
    const steps = [
      () => s.assign('web', [pruning('web', [])]),
      () => s.assign('to', [pruning('to', ['web'])], { waiting: true }),
    ];
    for (const step of first === 'giver' ? steps : steps.reverse()) {
      step();
      await s.wait(1000);
    }
    await stays();
  });

  it('is kept while it is reserved, across a restart, and for good once it is taken over', async () => {
    const report = await s.evaluate('web', [pruning('web', [])], { reserved: RESERVED });
    expect(report.rolloutStatus).toBe('Succeeded');
    s.agent.cut = true;
    await s.restart();
    await stays();
    s.agent.cut = false;
    s.assign('to', [pruning('to', ['web'])]);
    s.amend('web', { reserved: undefined });
    await stays();
  });

  it.each([
    ['an edit', () => s.evaluate('web', [pruning('web', [])])],
    ['a removal', () => s.remove('web')],
  ])('is pruned by %s, though it is reserved against a policy that dropped a namesake', async (_, letGo) => {
    await s.evaluate('other', [], { reserved: RESERVED });
    await letGo();
    await s.wait();
    expect(s.live('web')).toBeUndefined();
  });

  it('is pruned once its reservation is lifted with no taker', async () => {
    await s.evaluate('web', [pruning('web', [])], { reserved: RESERVED });
    await stays();
    s.amend('web', { reserved: undefined });
    await s.wait();
    expect(s.live('web')).toBeUndefined();
  });

  it.each([
    ['its template is dropped', () => s.evaluate('web', [], { reserved: RESERVED })],
    ['its policy is removed', () => s.remove('web', { reserved: RESERVED })],
  ])('is kept if it is reserved when %s', async (_, letGo) => {
    await letGo();
    await stays();
  });

  it.each([
    ['an edit', () => s.evaluate('web', [pruning('web', [])])],
    ['a dropped template', () => s.evaluate('web', [])],
    ['a removal', () => s.remove('web')],
  ])('outlasts %s and a restart, if the hub lost the replica and with it the object', async (_, letGo) => {
    s.hub.drop('team.web');
    await s.evaluate('web', [pruning('web', [])], { waiting: true });
    await s.restart();
    await letGo();
    await stays();
  });

  it.each([
    ['lists it as dropped', [], DROPPED],
    ['names it again', ['web'], undefined],
  ])('is pruned after a lost replica, once the hub %s', async (_, named, dropped) => {
    s.hub.drop('team.web');
    await s.evaluate('web', [pruning('web', [])]);
    await stays();
    await s.evaluate('web', [pruning('web', named)], { dropped });
    await s.evaluate('web', [pruning('web', [])], { dropped: DROPPED });
    await s.wait();
    expect(s.live('web')).toBeUndefined();
  });

  it('goes with the templates of a renamed policy to its successor', async () => {
    const raw = JSON.stringify([{ complianceType: 'musthave', objectDefinition: configMap('web') }]);
    const templates = [
      mustHave('web', [], { ...PRUNING, 'object-templates': undefined, 'object-templates-raw': raw }),
    ];
    await s.evaluate('web', templates);
    s.stateRemoval('web');
    await s.wait(1000);
    expect((await s.evaluate('new-name', templates)).compliant).toBe('Compliant');
    await stays();
    await s.remove('new-name');
    expect(s.live('web')).toBeUndefined();
  });

  it('gives a namesake no right to prune what a template that never pruned has made', async () => {
    await s.evaluate('keeper', [mustHave('namesake', [configMap('heirloom')])]);
    await s.evaluate('stranger', [pruning('namesake', ['own'])]);
    await s.remove('keeper');
    expect([s.report('stranger').compliant, s.colour('heirloom')]).toEqual(['Compliant', 'blue']);
  });
});

it("adopts what Open Cluster Management's agent left, pruning nothing", async () => {
  s = new Scenario();
  const leave = (name, configMaps) => {
    const { objectDefinition } = pruning(name, configMaps, { remediationAction: 'enforce' });
    const metadata = {
      namespace: 'c1',
      name,
      labels: { [LABELS.policy]: 'team.web' },
      finalizers: [PRUNE_FINALIZER],
    };
    const relatedObjects = configMaps.map((each) => ({
      object: object(KINDS.ConfigMap, `apps/${each}`),
      reason: 'Resource found as expected',
      properties: { createdByPolicy: true, uid: s.cluster.put(configMap(each)).metadata.uid },
    }));
    s.cluster.put({ ...objectDefinition, metadata, status: { compliant: 'Compliant', relatedObjects } });
  };
  leave('web', ['web', 'unnamed']);
  leave('stray', ['stray']);
  const spec = { remediationAction: 'enforce', 'policy-templates': [pruning('web', ['web'])] };
  s.cluster.put(
    object(KINDS.Policy, 'c1/team.web', { metadata: { labels: { [LABELS.rootPolicy]: 'team.web' } }, spec }),
  );
  uid = s.uid('web');
  const stamp = s.assign('web', spec['policy-templates']);

  await s.restart();
  expect((await s.reportOn('web', stamp)).compliant).toBe('Compliant');
  await stays();
  await s.remove('web');
  expect(s.localCopy('web')).toBeUndefined();
  expect(['web', 'unnamed', 'stray'].map((name) => s.colour(name))).toEqual([undefined, 'blue', 'blue']);
});
