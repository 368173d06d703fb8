import { describe, expect, it } from 'vitest';
import { ANNOTATIONS, KINDS } from '#api';
import {
  consistently,
  eventually,
  healthyCluster,
  isWaiting,
  object,
  perGroup,
  stampOf,
  tranche,
  useHub,
} from '../support/index.js';

const world = useHub();

const MANUAL = {
  rolloutStrategy: {
    type: 'ManualPerGroup',
    manualPerGroup: { mandatoryDecisionGroups: [{ groupName: 'canary' }] },
  },
};
const settings = (data, name = 'settings') => object(KINDS.ConfigMap, name, { data });
const templateOf = (replica) => replica.spec['policy-templates'][0].objectDefinition;
const dataOf = (replica) => templateOf(replica).spec['object-templates'][1].objectDefinition.data;
const errorOf = (replica) => templateOf(replica).metadata.annotations?.[ANNOTATIONS.hubTemplatesError];

/** The cluster's replica of `web`, once `check` holds for it. */
function replicaOnce(fleet, cluster, check) {
  return eventually(async () => {
    const replica = await fleet.replica('web', cluster);
    check(replica);
    return replica;
  });
}

const holds = (fleet, cluster, data) =>
  replicaOnce(fleet, cluster, (replica) => expect(dataOf(replica)).toMatchObject(data));
const fails = (fleet, cluster, reason) =>
  replicaOnce(fleet, cluster, (replica) => expect(errorOf(replica)).toContain(reason));
const stamps = (fleet) =>
  Promise.all(fleet.all.map(async (cluster) => stampOf(await fleet.replica('web', cluster))));

function rolloutOnce(fleet, status) {
  return eventually(async () => {
    const rollout = await fleet.rollout('web');
    expect(rollout.status).toMatchObject(status);
    return rollout.status;
  });
}
const succeeded = (fleet) => rolloutOnce(fleet, { rolloutStatus: 'Succeeded' });

describe('what a hub template may read', () => {
  it("is its own namespace, or else what its service account's rights allow", async () => {
    const [fleet, other] = await Promise.all([world.fleet({ prod: 1 }), world.namespace()]);
    const [cluster] = fleet.all;
    await world.apply(settings({ key: 'from-next-door' }, `${other}/settings`));
    const data = { value: `{{hub fromConfigMap "${other}" "settings" "key" hub}}` };
    await fleet.deployConfigMap('web', data);
    expect(JSON.stringify(await fails(fleet, cluster, "restricted to the policy's namespace"))).not.toContain(
      'from-next-door',
    );

    await fleet.deployConfigMap('web', data, { hubTemplateOptions: { serviceAccountName: 'reader' } });
    await fails(fleet, cluster, 'reader in spec.hubTemplateOptions does not exist');
    await fleet.apply(object(KINDS.ServiceAccount, 'reader'));
    await fails(fleet, cluster, 'cannot list resource "configmaps"');

    const rules = [
      { apiGroups: [''], resources: ['configmaps'], resourceNames: ['settings'], verbs: ['list', 'watch'] },
    ];
    await world.apply(
      object(KINDS.Role, `${other}/reader`, { rules }),
      object(KINDS.RoleBinding, `${other}/reader`, {
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'reader' },
        subjects: [{ kind: 'ServiceAccount', name: 'reader', namespace: fleet.namespace }],
      }),
    );
    await holds(fleet, cluster, { value: 'from-next-door' });
    await succeeded(fleet);
  });

  it('is watched, even when each of many clusters has an object of its own', async () => {
    const fleet = await world.fleet({ prod: 16 });
    await fleet.apply(...fleet.all.map((cluster) => settings({ size: 'small' }, cluster)));
    await fleet.deployConfigMap('web', { size: '{{hub fromConfigMap "" .ManagedClusterName "size" hub}}' });
    const { inputs } = await succeeded(fleet);
    expect(inputs.length).toBeLessThan(fleet.all.length);

    for (const cluster of [fleet.all[0], fleet.all.at(-1)]) {
      await fleet.apply(settings({ size: 'large' }, cluster));
      await holds(fleet, cluster, { size: 'large' });
    }
  });
});

describe('a change to what a hub template reads', () => {
  it('reaches the canary first, and restamps only the clusters that read it', async () => {
    const fleet = await world.fleet({ canary: 1, prod: 2 });
    const [canary, changed, untouched] = fleet.all;
    const colours = (colour) => settings({ [canary]: colour, [changed]: colour, [untouched]: 'blue' });
    await fleet.apply(colours('blue'));
    await fleet.deployConfigMap(
      'web',
      { colour: '{{hub fromConfigMap "" "settings" .ManagedClusterName hub}}' },
      perGroup(),
    );
    const first = await succeeded(fleet);
    const before = await stamps(fleet);

    fleet.agents.setScript((replica, cluster) => (cluster === canary ? undefined : healthyCluster(replica)));
    await fleet.apply(colours('green'));
    expect(isWaiting(await holds(fleet, canary, { colour: 'green' }))).toBe(false);
    expect((await holds(fleet, changed, { colour: 'green' })).spec.remediationAction).toBe('inform');
    await consistently(async () => isWaiting(await fleet.replica('web', changed)), { forMs: 500 });
    expect((await fleet.rollout('web')).status.rolloutUID).not.toBe(first.rolloutUID);

    fleet.agents.setScript(healthyCluster);
    await succeeded(fleet);
    expect((await stamps(fleet)).map((stamp, index) => stamp !== before[index])).toEqual([true, true, false]);
  });

  it('makes a relabelled cluster the only newcomer', async () => {
    const fleet = await world.fleet({ canary: 1, prod: 2 });
    const [, moved, painted] = fleet.all;
    await fleet.deployConfigMap(
      'web',
      { zone: '{{hub .ManagedClusterLabels.zone | default "none" hub}}' },
      perGroup(),
    );
    const first = await succeeded(fleet);
    const before = await stamps(fleet);

    const relabel = (name, labels) =>
      world.client.patch(KINDS.ManagedCluster, { name }, { metadata: { labels } });
    await relabel(painted, { colour: 'red' });
    await relabel(moved, { zone: 'b' });
    await replicaOnce(fleet, moved, (replica) =>
      expect([dataOf(replica).zone, isWaiting(replica)]).toEqual(['b', false]),
    );
    expect((await succeeded(fleet)).rolloutUID).toBe(first.rolloutUID);
    expect((await stamps(fleet)).map((stamp, index) => stamp !== before[index])).toEqual([
      false,
      true,
      false,
    ]);
  });

  it("follows any field that a template reads from the cluster's own ManagedCluster", async () => {
    const fleet = await world.fleet({ canary: 1 });
    const [name] = fleet.all;
    const annotate = (owner) =>
      world.client.patch(KINDS.ManagedCluster, { name }, { metadata: { annotations: { owner } } });
    const own = `lookup "${KINDS.ManagedCluster.apiVersion}" "ManagedCluster" "" .ManagedClusterName`;
    await annotate('ann');
    await fleet.deployConfigMap(
      'web',
      { owner: `{{hub (${own}).metadata.annotations.owner hub}}` },
      perGroup(),
    );
    const first = await succeeded(fleet);

    await annotate('bob');
    await replicaOnce(fleet, name, (replica) => expect(dataOf(replica).owner).toBe('bob'));
    expect((await succeeded(fleet)).rolloutUID).toBe(first.rolloutUID);
  });

  it('is nothing for the clock and chance, through an edit of annotations and a restart', async () => {
    const fleet = await world.fleet({ canary: 1, prod: 1 });
    const data = { at: '{{hub now | date "15:04:05.000" hub}}', id: '{{hub uuidv4 hub}}' };
    await fleet.deployConfigMap('web', data, perGroup());
    const first = await succeeded(fleet);
    const before = await Promise.all(fleet.all.map((cluster) => fleet.replica('web', cluster)));

    await world.hub.service.stop();
    await world.hub.service.start();
    const annotations = { change: '2', [ANNOTATIONS.triggerUpdate]: '1' };
    await world.client.patch(
      KINDS.Policy,
      { namespace: fleet.namespace, name: 'web' },
      { metadata: { annotations } },
    );
    for (const [index, cluster] of fleet.all.entries()) {
      const after = await replicaOnce(fleet, cluster, ({ metadata }) =>
        expect(metadata.annotations.change).toBe('2'),
      );
      expect([after.spec, stampOf(after)]).toEqual([before[index].spec, stampOf(before[index])]);
    }
    expect((await succeeded(fleet)).rolloutUID).toBe(first.rolloutUID);
  });
});

describe('a PolicyOverride', () => {
  const override = (patch) =>
    object(KINDS.PolicyOverride, 'tint', {
      spec: { match: [{ select: '$.kind', matchValue: 'ConfigMap' }], patch: [patch] },
    });
  const tint = { op: 'replace', path: '/data/colour', value: '{{ .Target.data.colour }}ish' };

  it('rolls out in waves, and is shown by tranche render as the hub wrote it', async () => {
    const fleet = await world.fleet({ canary: 1, prod: 1 });
    const [canary, prod] = fleet.all;
    await fleet.apply(settings({ colour: 'blue' }));
    await fleet.deployConfigMap(
      'web',
      { colour: '{{hub fromConfigMap "" "settings" "colour" hub}}' },
      MANUAL,
    );
    const first = await rolloutOnce(fleet, { reason: 'WaitingForApproval' });

    await fleet.apply(override(tint));
    const released = await holds(fleet, canary, { colour: 'blueish' });
    expect([isWaiting(released), isWaiting(await holds(fleet, prod, { colour: 'blueish' }))]).toEqual([
      false,
      true,
    ]);
    expect((await fleet.rollout('web')).status.rolloutUID).not.toBe(first.rolloutUID);

    const flags = [
      '--cluster',
      canary,
      '-n',
      fleet.namespace,
      '--kubeconfig',
      world.api.kubeconfig(),
      '-o',
      'json',
    ];
    const [copy] = JSON.parse((await tranche(['render', 'web', ...flags])).stdout).copies;
    expect({ ...copy.replica.spec, ...MANUAL }).toEqual(released.spec);
    expect(released.metadata).toMatchObject(copy.replica.metadata);
    expect(copy.changes.map(({ stage }) => stage)).toEqual(['hub templates', 'overrides']);
  });

  it('fails the canary when it cannot apply, and says on itself when it cannot compile', async () => {
    const fleet = await world.fleet(
      { canary: 1, prod: 1 },
      {
        script: (replica) =>
          errorOf(replica) ? { compliant: 'NonCompliant', failed: true } : healthyCluster(replica),
      },
    );
    await fleet.apply(override({ ...tint, select: '$[' }));
    await fleet.deployConfigMap('web', { colour: 'blue' }, perGroup());
    await fails(fleet, fleet.all[0], 'PolicyOverride "tint"');
    await rolloutOnce(fleet, { rolloutStatus: 'Failed', summary: { failed: 1, toApply: 1 } });
    const validity = async () => (await fleet.get(KINDS.PolicyOverride, 'tint')).status.conditions[0];
    await eventually(async () =>
      expect(await validity()).toMatchObject({
        status: 'False',
        message: expect.stringContaining('patch[0]'),
      }),
    );

    await fleet.apply(override(tint));
    await succeeded(fleet);
    await eventually(async () => expect(await validity()).toMatchObject({ type: 'Valid', status: 'True' }));
  });
});
