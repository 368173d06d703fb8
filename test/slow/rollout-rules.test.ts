import { describe, expect, it } from 'vitest';
import { ANNOTATIONS, KINDS, LABELS } from '#api';
import {
  binding,
  configMapPolicy,
  consistently,
  eventually,
  healthyCluster,
  isWaiting,
} from '../support/index.js';
import { mustHave, object, perGroup, placement, policy, stampOf, useHub } from '../support/index.js';
import { stage, versionOf } from '../support/stage.js';

const world = useHub({ redis: true, hub: { args: ['--removal-grace', '2s'] } });
const TWO = { canary: 1, prod: 1 };
const failsOnBad = {
  script: (replica) =>
    versionOf(replica) === 'bad' ? { compliant: 'NonCompliant' } : healthyCluster(replica),
};

async function rolledOut(context, sizes = TWO, options = failsOnBad) {
  const fleet = await stage(world, context, sizes, options);
  await fleet.deployConfigMap('web', { version: 'v1' }, perGroup());
  await fleet.reaches('Succeeded');
  return fleet;
}

/** The deadline comes once the canary has reported, so a slow machine cannot turn its failure into a time-out. */
async function failPastDeadline(fleet, strategy = {}) {
  await fleet.deployConfigMap('web', { version: 'bad' }, perGroup());
  await eventually(async () =>
    expect((await fleet.reaches('WaitingForClusters')).message).toContain('NonCompliant'),
  );
  await eventually(async () => isWaiting(await fleet.replica('web', fleet.clusters.prod[0])));
  await fleet.deployConfigMap('web', { version: 'bad' }, perGroup({ progressDeadline: '1s' }, strategy));
}

describe.concurrent('a change that fails', () => {
  it('halts, tells of it in Events, and a revert is released everywhere at once', async (context) => {
    const fleet = await rolledOut(context);
    const [canary, prod] = fleet.all;
    await failPastDeadline(fleet);
    const { message, rolloutStatus, summary } = await fleet.reaches('Halted');
    expect([rolloutStatus, summary.failed, summary.toApply]).toEqual(['Failed', 1, 1]);
    expect(message).toContain(canary);
    await eventually(async () => {
      const events = await world.client.list(KINDS.Event, { namespace: fleet.namespace });
      expect(events.map(({ reason }) => reason)).toEqual(
        expect.arrayContaining(['Started', 'WaveReleased', 'Succeeded', 'Halted']),
      );
    });

    fleet.agents.disconnect(canary);
    await fleet.deployConfigMap('web', { version: 'v1' }, perGroup());
    await eventually(() => expect(fleet.enforced(prod)).toEqual(['v1', 'v1']));
  });

  it('takes the release back from a cluster that never answered, and a retry gives it again', async (context) => {
    const fleet = await stage(world, context, TWO);
    const [canary] = fleet.all;
    fleet.agents.disconnect(canary);
    await fleet.deployConfigMap('web', { version: 'v1' }, perGroup({ progressDeadline: '1s' }));
    await fleet.reaches('Halted');
    await eventually(async () => isWaiting(await fleet.replica('web', canary)));
    fleet.agents.connect(canary);
    await consistently(async () => expect((await fleet.reaches('Halted')).summary.timeOut).toBe(1));

    await fleet.deployConfigMap('web', { version: 'v1' }, perGroup());
    await fleet.order((retry) => ({ retry }));
    await fleet.reaches('Succeeded');
    expect(fleet.stepsOf(canary).map(({ action }) => action)).toEqual(['enforce', 'hold', 'enforce']);
  });

  it('rolls back by itself without touching the root', async (context) => {
    const fleet = await rolledOut(context);
    const [canary, prod] = fleet.all;
    await failPastDeadline(fleet, { onFailure: 'Rollback' });
    await fleet.reaches('RolledBack');

    await eventually(() =>
      expect([fleet.enforced(canary), fleet.enforced(prod)]).toEqual([
        ['v1', 'bad', 'v1'],
        ['v1', 'v1'],
      ]),
    );
    expect(versionOf(await fleet.root('web'))).toBe('bad');
    await fleet.deployConfigMap('web', { version: 'v2' }, perGroup());
    await fleet.reaches('Succeeded');
    expect((await fleet.rollout('web')).status.history.map(({ outcome }) => outcome)).toEqual([
      'RolledBack',
      'Succeeded',
    ]);
    await eventually(async () =>
      expect(await world.client.list(KINDS.ControllerRevision, { namespace: fleet.namespace })).toHaveLength(
        2,
      ),
    );
  });

  it('leaves waiting clusters untouched under KeepPrevious, even once the strategy is removed', async (context) => {
    const fleet = await rolledOut(context);
    const [, prod] = fleet.all;
    const before = await fleet.replica('web', prod);
    await fleet.deployConfigMap('web', { version: 'bad' }, perGroup({}, { waitingClusters: 'KeepPrevious' }));
    await fleet.reaches('WaitingForClusters');
    await fleet.deployConfigMap('web', { version: 'bad' });
    await fleet.reaches('StrategyRemoved');
    expect(await fleet.replica('web', prod)).toEqual(before);

    await fleet.deployConfigMap('web', { version: 'bad' }, { rolloutStrategy: { type: 'All' } });
    await eventually(() => expect(fleet.enforced(prod)).toEqual(['v1', 'bad']));
  });
});

describe.concurrent('orders', () => {
  it('releases a manual wave only for an approval of this rollout, and not while paused', async (context) => {
    const fleet = await stage(world, context, TWO);
    const [, prod] = fleet.all;
    const manualPerGroup = { mandatoryDecisionGroups: [{ groupName: 'canary' }] };
    const manual = { rolloutStrategy: { type: 'ManualPerGroup', manualPerGroup } };
    await fleet.deployConfigMap('web', { version: 'v1' }, manual);
    await fleet.reaches('WaitingForApproval');
    await fleet.order((bound) => ({ paused: true, approvals: [{ group: 'prod', ...bound }] }));
    await fleet.reaches('Paused');
    expect(fleet.enforced(prod)).toEqual([]);
    await fleet.order(() => ({ paused: false }));
    await fleet.reaches('Succeeded');

    await fleet.deployConfigMap('web', { version: 'v2' }, manual);
    await fleet.reaches('WaitingForApproval');
    expect(fleet.enforced(prod)).toEqual(['v1']);
  });

  it('holds a mass removal of a pruning policy until it is confirmed', async (context) => {
    const fleet = await stage(world, context, { prod: 4 });
    const pruning = mustHave('web', [object(KINDS.Namespace, 'shop')], { pruneObjectBehavior: 'DeleteAll' });
    await fleet.deploy(policy('web', [pruning], { rolloutStrategy: { maxRemovals: '25%' } }));
    await fleet.reaches('Succeeded');
    const deleted = () => fleet.steps.filter(({ action }) => action === 'delete').length;

    await world.client.delete(KINDS.PlacementBinding, { namespace: fleet.namespace, name: 'web' });
    await fleet.reaches('RemovalHeld');
    await consistently(() => deleted() === 0, { forMs: 3000 });
    const { token } = (await fleet.rollout('web')).status.removal;
    await fleet.order(() => ({ confirmRemoval: { token } }));
    await eventually(() => deleted() === 4);
  });
});

describe.concurrent('a changing fleet', () => {
  it('reopens a finished rollout for newcomers, in wave order', async (context) => {
    const fleet = await rolledOut(context);
    const { rolloutUID } = (await fleet.rollout('web')).status;
    const veterans = fleet.all;
    fleet.agents.setScript((replica, cluster) =>
      veterans.includes(cluster) ? healthyCluster(replica) : undefined,
    );
    const [canary] = await fleet.addClusters('canary');
    await eventually(() => fleet.releasedAtMs(canary, 'v1'));
    const [prod] = await fleet.addClusters('prod');
    await eventually(async () => isWaiting(await fleet.replica('web', prod)));

    fleet.agents.setScript(healthyCluster);
    await eventually(async () => expect((await fleet.reaches('Succeeded')).summary.succeeded).toBe(4));
    expect((await fleet.rollout('web')).status.rolloutUID).toBe(rolloutUID);
    expect(veterans.map((cluster) => fleet.enforced(cluster))).toEqual([['v1'], ['v1']]);
  });

  it('removes a replica after the grace period, and all at once when the root goes', async (context) => {
    const fleet = await rolledOut(context);
    const [canary, prod] = fleet.all;
    const leftAtMs = Date.now();
    await fleet.relabel(prod, { [LABELS.clusterSet]: 'elsewhere' });
    await eventually(() => fleet.stepsOf(prod).at(-1).action === 'delete');
    expect(fleet.stepsOf(prod).at(-1).atMs - leftAtMs).toBeGreaterThanOrEqual(2000);

    await world.client.delete(KINDS.Policy, { namespace: fleet.namespace, name: 'web' });
    await eventually(async () => !(await fleet.replica('web', canary)));
    await eventually(() => expect(fleet.rollout('web')).rejects.toThrow('there is no PolicyRollout'));
  });

  it.for([
    ['Placement', (fleet) => fleet.placementName],
    ['ManagedClusterSetBinding', (fleet) => fleet.namespace],
  ])('keeps every replica when the %s is deleted', async ([kind, nameOf], context) => {
    const fleet = await rolledOut(context);
    const before = await fleet.fingerprints();
    await world.client.delete(KINDS[kind], { namespace: fleet.namespace, name: nameOf(fleet) });
    await eventually(async () =>
      expect((await fleet.reaches('Succeeded')).message).toContain('Replicas stay'),
    );
    await consistently(async () => expect(await fleet.fingerprints()).toEqual(before), { forMs: 3000 });
  });

  it('skips a cluster that drops out unreachable, keeps its replica, and serves it on its return', async (context) => {
    const fleet = await rolledOut(context, { canary: 1, prod: 2 }, { leaseDurationSeconds: 1 });
    const away = fleet.clusters.prod[1];
    fleet.agents.disconnect(away);
    await fleet.placed(2);
    await fleet.deployConfigMap('web', { version: 'v2' }, perGroup());
    await eventually(async () =>
      expect((await fleet.reaches('Succeeded')).summary).toMatchObject({ succeeded: 2, skipped: 1 }),
    );
    await consistently(async () => versionOf(await fleet.replica('web', away)) === 'v1', { forMs: 2500 });

    fleet.agents.connect(away, 1);
    await eventually(() => expect(fleet.enforced(away)).toEqual(['v1', 'v2']));
  });
});

describe.concurrent('bindings, sets and dependencies', () => {
  it('enforces an inform policy only where a restricted binding overrides it', async (context) => {
    const fleet = await stage(world, context, TWO);
    const [canary, prod] = fleet.all;
    const web = configMapPolicy(`${fleet.namespace}/web`, { version: 'v1' }, { remediationAction: 'inform' });
    const predicates = [
      { requiredClusterSelector: { labelSelector: { matchLabels: { environment: 'canary' } } } },
    ];
    const override = {
      bindingOverrides: { remediationAction: 'enforce' },
      subFilter: 'restricted',
      metadata: { name: 'override' },
    };
    await fleet.apply(placement('some', [], { predicates }), binding(web, 'some', override));
    await fleet.deploy(web);

    await eventually(() => expect(fleet.enforced(canary)).toEqual(['v1']));
    const { placement: listed } = await fleet.reaches('Succeeded');
    expect(fleet.enforced(prod)).toEqual([]);
    expect(listed.map(({ placementBinding }) => placementBinding)).toEqual(['override', 'web']);
  });

  it("rolls a set's members out together, and only the changed one waits", async (context) => {
    const fleet = await stage(world, context, { canary: 1, prod: 2 }, failsOnBad);
    const [, prod, excluded] = fleet.all;
    const member = (name, version) => configMapPolicy(`${fleet.namespace}/${name}`, { version });
    const exclusions = [{ policyName: 'db', clusterNames: [excluded] }];
    const set = (policies) =>
      object(KINDS.PolicySet, 'shop', { spec: { policies, exclusions, orderPolicies: true, ...perGroup() } });
    await fleet.apply(member('db', 'v1'), member('web', 'v1'));
    await fleet.deploy(set(['db', 'web']));
    await eventually(async () =>
      expect(await fleet.reaches('Succeeded', 'shop', 'PolicySet')).toMatchObject({
        compliant: 'Compliant',
        exclusions: [{ policyName: 'db', clusters: [excluded] }],
      }),
    );
    expect((await fleet.replica('web', prod)).spec.dependencies).toMatchObject([
      { name: `${fleet.namespace}.db` },
    ]);
    expect([
      await fleet.replica('db', excluded),
      (await fleet.replica('web', excluded)).spec.dependencies,
    ]).toEqual([undefined, undefined]);

    await fleet.apply(member('web', 'bad'));
    await fleet.reaches('WaitingForClusters');
    await eventually(async () => isWaiting(await fleet.replica('web', prod)));
    expect(isWaiting(await fleet.replica('db', prod))).toBe(false);

    await fleet.deploy(member('web', 'bad'));
    await fleet.apply(set(['db']));
    await fleet.reaches('StrategyRemoved');
    expect(fleet.enforced(prod)).toEqual(['v1']);
  });

  it('releases a policy nowhere before the one that it depends on, and names a cycle', async (context) => {
    const fleet = await stage(world, context, TWO, failsOnBad);
    const [canary, prod] = fleet.all;
    const needs = (name) => ({
      dependencies: [{ apiVersion: KINDS.Policy.apiVersion, kind: 'Policy', name, compliance: 'Compliant' }],
    });
    await fleet.deployConfigMap('db', { version: 'bad' }, perGroup());
    await fleet.deployConfigMap('web', { version: 'v1' }, { ...perGroup(), ...needs('db') });
    await eventually(async () =>
      expect((await fleet.reaches('WaitingForDependency')).message).toContain(
        `${fleet.namespace}/db to be released on ${prod}`,
      ),
    );
    expect(fleet.enforced(canary)).toEqual(['v1']);

    await fleet.deployConfigMap('db', { version: 'v1' }, { ...perGroup(), ...needs('web') });
    expect((await fleet.reaches('DependencyCycle', 'db')).message).toMatch(/db -> \S+\/web -> \S+\/db/);
    await fleet.deployConfigMap('db', { version: 'v1' }, perGroup());
    await fleet.reaches('Succeeded');
  });
});

describe.concurrent('replicas', () => {
  it("carry a change of the root's annotations with no new stamp, and the root shows the echo", async (context) => {
    const fleet = await rolledOut(context);
    const steps = fleet.steps.length;
    const annotations = { 'change-id': 'CHG-1' };
    await world.client.patch(
      KINDS.Policy,
      { namespace: fleet.namespace, name: 'web' },
      { metadata: { annotations } },
    );
    await eventually(async () => expect((await fleet.root('web')).status.annotations).toEqual(annotations));
    expect(fleet.steps).toHaveLength(steps);
  });

  it.for([
    ['its remediation', { spec: { remediationAction: 'enforce' } }],
    ['its waiting mark', { metadata: { annotations: { [ANNOTATIONS.waiting]: null } } }],
    ['its root label', { metadata: { labels: { [LABELS.rootPolicy]: null } } }],
    ['a new annotation', { metadata: { annotations: { stray: 'yes' } } }],
  ])('are restored after an edit of %s', async ([, patch], context) => {
    const fleet = await stage(world, context, TWO, failsOnBad);
    const [, prod] = fleet.all;
    await fleet.deployConfigMap('web', { version: 'bad' }, perGroup());
    await fleet.reaches('WaitingForClusters');
    const before = await eventually(async () => (await fleet.replica('web', prod)) ?? false);
    await world.client.patch(KINDS.Policy, before.metadata, patch);

    await eventually(async () => {
      const replica = await fleet.replica('web', prod);
      expect([replica.spec, replica.metadata.labels, isWaiting(replica)]).toEqual([
        before.spec,
        before.metadata.labels,
        true,
      ]);
      expect(replica.metadata.annotations.stray).toBeUndefined();
    });
  });

  it("never replace or delete a user's own Policy in a cluster's namespace", async (context) => {
    const fleet = await stage(world, context, TWO);
    const [canary, prod] = fleet.all;
    const name = `${fleet.namespace}.web`;
    await world.apply(policy(`${canary}/${name}`, [mustHave('mine', [])]));
    await fleet.deployConfigMap('web', { version: 'v1' }, perGroup());

    expect((await fleet.reaches('ReplicaRefused')).message).toContain('is not a replica');
    await eventually(async () => {
      const own = await fleet.replica('web', canary);
      expect([own.status.conditions[0].reason, stampOf(own)]).toEqual(['InClusterNamespace', undefined]);
    });
    expect(fleet.enforced(prod)).toEqual([]);
  });
});
