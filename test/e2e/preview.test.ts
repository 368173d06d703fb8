import fc from 'fast-check';
import { expect, it } from 'vitest';
import { KINDS } from '#api';
import { isChange } from '#protocol';
import { eventually, object, policy, tranche, useHub } from '../support/index.js';

const world = useHub();

const EDITS = 4;
const RBAC = 'rbac.authorization.k8s.io';
const pods = (app, image) => ({
  selector: { matchLabels: { app } },
  template: { metadata: { labels: { app } }, spec: { containers: [{ name: 'main', image }] } },
});
/** Each makes an object from two choices. A change of `fixed` needs a recreation, where the kind has such a field. */
const SHAPES = {
  configmaps: (value, fixed) => [KINDS.ConfigMap, { data: { [fixed]: value } }],
  secrets: (value, fixed) => [
    KINDS.Secret,
    { type: `example.com/${fixed}`, stringData: { password: `hunter-${value}` } },
  ],
  deployments: (value, fixed) => [KINDS.Deployment, { spec: pods(fixed, `app:${value}`) }],
  services: (value) => [
    { apiVersion: 'v1', kind: 'Service' },
    { spec: { ports: [{ name: 'web', port: 80 }], selector: { value } } },
  ],
  rolebindings: (value, fixed) => [
    { apiVersion: `${RBAC}/v1`, kind: 'RoleBinding' },
    {
      roleRef: { apiGroup: RBAC, kind: 'Role', name: fixed },
      subjects: [{ apiGroup: RBAC, kind: 'Group', name: value }],
    },
  ],
};
const VERBS = {
  Create: ['create'],
  Update: ['update'],
  Recreate: ['delete', 'create'],
  Delete: ['delete'],
  Prune: ['delete'],
};

const entry = fc.record({
  template: fc.constantFrom('first', 'second', 'second', 'guard', undefined),
  complianceType: fc.constantFrom('musthave', 'musthave', 'musthave', 'mustonlyhave', 'mustnothave'),
  value: fc.constantFrom('a', 'b'),
  fixed: fc.constantFrom('x', 'x', 'y'),
});
const revision = fc.record({
  entries: fc.record(Object.fromEntries(Object.keys(SHAPES).map((name) => [name, entry]))),
  pruneObjectBehavior: fc.constantFrom('DeleteAll', 'DeleteAll', 'DeleteIfCreated', 'None'),
});

function templatesOf({ entries, pruneObjectBehavior }, namespace, edit) {
  return ['first', 'second', 'guard'].flatMap((name) => {
    const own = Object.entries(entries).filter(([, { template }]) => template === name);
    const spec = {
      pruneObjectBehavior,
      remediationAction: name === 'guard' ? 'informOnly' : undefined,
      'object-templates': own.map(([plural, { complianceType, value, fixed }]) => {
        const [type, body] = SHAPES[plural](value, fixed);
        // A guard that failed would end the history.
        return name === 'guard'
          ? { complianceType: 'mustnothave', objectDefinition: object(type, `${namespace}/absent`) }
          : {
              complianceType,
              recreateOption: 'IfRequired',
              objectDefinition: object(type, `${namespace}/${namespace}-${plural}`, body),
            };
      }),
    };
    // No edit may be a revert, which does not wait.
    const metadata = { annotations: { edit: String(edit) } };
    return own.length > 0 || name === 'first'
      ? { objectDefinition: object(KINDS.ConfigurationPolicy, `${namespace}-${name}`, { metadata, spec }) }
      : [];
  });
}

it('foretells just the writes that the audit log then shows, for generated edits', async () => {
  const fleet = await world.fleet({ prod: 1 }, { script: false });
  const managed = await world.managed('audited', { audit: true });
  await world.startAgent(fleet.clusters.prod[0], { on: managed });
  const seen = new Set();

  async function play(history, index) {
    const [name, namespace] = [`web-${index}`, await world.namespace(managed)];
    const waitingClusters = index % 2 === 0 ? 'Preview' : 'Inform';
    const rolloutStrategy = { type: 'ManualPerGroup', waitingClusters, health: { mode: 'None' } };
    const writes = () =>
      managed.audit
        .writesBy('agent')
        .filter(
          ({ objectRef, responseStatus }) => objectRef.namespace === namespace && responseStatus.code < 300,
        )
        .map(({ verb, objectRef }) => `${objectRef.name} ${verb}`);
    let previewed;
    for (const [edit, drawn] of history.entries()) {
      const before = writes().length;
      await fleet.deploy(
        policy(`${fleet.namespace}/${name}`, templatesOf(drawn, namespace, edit), { rolloutStrategy }),
      );
      previewed = await eventually(async () => {
        const { preview } = (await fleet.replica(name, fleet.clusters.prod[0])).status;
        expect(preview.revision).not.toBe(previewed?.revision);
        return preview;
      });
      expect(writes().slice(before)).toEqual([]);
      const { forecasts } = previewed;
      expect(JSON.stringify(forecasts)).not.toMatch(/hunter|aHVudGVy/);
      expect(forecasts.filter(({ effect }) => ['Fails', 'Unknown', 'Guard'].includes(effect))).toEqual([]);

      const { metadata, status } = await fleet.rollout(name);
      const approvals = [{ group: 'prod', rolloutUID: status.rolloutUID, at: new Date().toISOString() }];
      await world.client.patch(KINDS.PolicyRollout, metadata, { spec: { approvals } });
      await eventually(async () =>
        expect((await fleet.rollout(name)).status).toMatchObject({ rolloutStatus: 'Succeeded' }),
      );
      const foretold = forecasts
        .filter(isChange)
        .flatMap(({ effect, object }) => (VERBS[effect] ?? []).map((verb) => `${object.name} ${verb}`));
      await eventually(() =>
        expect(writes().slice(before).sort(), `${name}, edit ${edit}: ${JSON.stringify(forecasts)}`).toEqual(
          foretold.sort(),
        ),
      );
      for (const { effect } of forecasts) seen.add(effect);
    }
  }

  const histories = fc.sample(fc.array(revision, { minLength: EDITS, maxLength: EDITS }), {
    seed: 15,
    numRuns: 6,
    unbiased: true,
  });
  await Promise.all(histories.map(play));
  expect([...seen].sort()).toEqual(['Create', 'Delete', 'Drop', 'Prune', 'Recreate', 'Stays', 'Update']);
});

it('shows an approver a prune and a subject that would stay, and repairs drift meanwhile', async () => {
  const fleet = await world.fleet({ prod: 1 }, { script: false });
  const managed = await world.managed('audited', { audit: true });
  const [cluster] = fleet.clusters.prod;
  const agent = await world.startAgent(cluster, { on: managed });
  const namespace = await world.namespace(managed);
  const deploy = async (group, plurals, strategy) => {
    const entries = plurals.map((plural) => [
      plural,
      { template: 'first', complianceType: 'musthave', value: group, fixed: 'x' },
    ]);
    const drawn = { entries: Object.fromEntries(entries), pruneObjectBehavior: 'DeleteAll' };
    const rolloutStrategy = { ...strategy, health: { mode: 'None' } };
    await fleet.deploy(
      policy(`${fleet.namespace}/web`, templatesOf(drawn, namespace, 0), { rolloutStrategy }),
    );
  };
  await deploy('everyone', ['configmaps', 'deployments', 'rolebindings'], { type: 'All' });
  await eventually(async () => (await fleet.rollout('web')).status.rolloutStatus === 'Succeeded');
  await deploy('ops', ['configmaps', 'rolebindings'], { type: 'ManualPerGroup', waitingClusters: 'Preview' });
  await eventually(async () => (await fleet.replica('web', cluster)).status.preview !== undefined);

  await agent.kill();
  const ref = { namespace, name: `${namespace}-configmaps` };
  await managed.client.patch(KINDS.ConfigMap, ref, { data: { x: 'drifted' } });
  await world.startAgent(cluster, { on: managed });
  await eventually(async () => (await managed.client.get(KINDS.ConfigMap, ref)).data.x === 'everyone');

  const run = async (...args) =>
    (await tranche([...args, '-n', fleet.namespace, '--kubeconfig', world.api.kubeconfig('admin')])).stdout;
  const whole =
    /would change.*Deployment \S+: would be pruned.*Fields: data\.x.*\+ +name: ops.*Would be left behind:.*subjects\[everyone]/s;
  await eventually(async () => expect(await run('diff', 'web')).toMatch(whole));
  expect(await run('explain', `cluster/${cluster}`)).toMatch(whole);
});
