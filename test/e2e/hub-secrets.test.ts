import { expect, it } from 'vitest';
import { ANNOTATIONS, ENCRYPTION_KEY_SECRET, KINDS } from '#api';
import {
  consistently,
  eventually,
  mustHave,
  object,
  perGroup,
  policy,
  stampOf,
  tranche,
  unique,
  useHub,
} from '../support/index.js';

const world = useHub();

const secret = (name, stringData) => object(KINDS.Secret, name, { stringData });

/** One cluster with a real agent, whose policy keeps `data` in a Secret there. */
async function deploySecret(data, { password = 'first' } = {}) {
  const [fleet, managed] = await Promise.all([world.fleet({ prod: 1 }, { script: false }), world.managed()]);
  const [cluster] = fleet.all;
  const namespace = await world.namespace(managed);
  const agent = await world.startAgent(cluster);
  const deploy = (values) => {
    const wanted = object(KINDS.Secret, `${namespace}/db`, { data: values });
    const template = mustHave(fleet.namespace, [], {
      pruneObjectBehavior: 'DeleteAll',
      'object-templates': [{ complianceType: 'musthave', recordDiff: 'InStatus', objectDefinition: wanted }],
    });
    return fleet.deploy(policy('web', [template], perGroup()));
  };
  await fleet.apply(secret('db', { password }));
  await deploy(data);
  const delivered = () => managed.client.get(KINDS.Secret, { namespace, name: 'db' });
  const rolloutIs = (rolloutStatus) =>
    eventually(async () => {
      const { status } = await fleet.rollout('web');
      expect(status.rolloutStatus, status.message).toBe(rolloutStatus);
    });
  await rolloutIs('Succeeded');
  return { fleet, managed, namespace, cluster, agent, deploy, delivered, rolloutIs };
}

const PASSWORD = { password: '{{hub fromSecret "" "db" "password" hub}}' };

it('rotates a key with no new revision, stamp or downgrade, and replaces one that is deleted', async () => {
  const generated = '{{hub randAlphaNum 24 | base64enc | protect hub}}';
  const { fleet, cluster, delivered } = await deploySecret({ ...PASSWORD, generated });
  const ref = { namespace: cluster, name: ENCRYPTION_KEY_SECRET };
  const [first, onCluster] = [await fleet.replica('web', cluster), await delivered()];
  expect(onCluster.data.password).toBe(btoa('first'));
  const rewrittenSince = (before) =>
    eventually(async () => {
      const replica = await fleet.replica('web', cluster);
      expect(replica.spec).not.toEqual(before.spec);
      expect(replica.spec.remediationAction).toBe('enforce');
      expect(stampOf(replica)).toBe(stampOf(first));
      expect(replica.metadata.annotations[ANNOTATIONS.revision]).toBe(
        first.metadata.annotations[ANNOTATIONS.revision],
      );
      return replica;
    });

  const oldKey = (await world.client.get(KINDS.Secret, ref)).data.key;
  await world.client.patch(KINDS.Secret, ref, {
    metadata: { annotations: { [ANNOTATIONS.lastRotated]: '2020-01-01T00:00:00Z' } },
  });
  const rotated = await rewrittenSince(first);
  expect((await world.client.get(KINDS.Secret, ref)).data.previousKey).toBe(oldKey);

  await world.client.delete(KINDS.Secret, ref);
  await rewrittenSince(rotated);
  await eventually(async () =>
    expect((await fleet.replica('web', cluster)).status.compliant).toBe('Compliant'),
  );
  await consistently(async () => expect(await delivered()).toEqual(onCluster));
});

it('fails a cluster on a template error, and removes nothing there', async () => {
  const { fleet, cluster, delivered, rolloutIs } = await deploySecret(PASSWORD);
  const before = await delivered();

  await world.client.delete(KINDS.Secret, { namespace: fleet.namespace, name: 'db' });
  await rolloutIs('Failed');
  // The hub knows of the error before the agent has reported it.
  await eventually(async () =>
    expect((await fleet.replica('web', cluster)).status.details[0].history[0].message).toContain(
      'template-error',
    ),
  );
  await consistently(async () => expect(await delivered()).toEqual(before));

  await fleet.apply(secret('db', { password: 'second' }));
  await eventually(async () =>
    expect(await delivered()).toMatchObject({
      metadata: { uid: before.metadata.uid },
      data: { password: btoa('second') },
    }),
  );
});

it('shows a secret nowhere but in the Secret that it was meant for', async () => {
  const marker = unique('planted-marker');
  const { fleet, managed, cluster, agent, deploy, delivered, rolloutIs } = await deploySecret(
    {
      ...PASSWORD,
      looked: '{{hub (lookup "v1" "Secret" "" "db").data.password hub}}',
      derived: '{{hub fromSecret "" "db" "password" | base64dec | printf "%s" | base64enc hub}}',
    },
    { password: marker },
  );
  expect((await delivered()).data).toEqual({
    password: btoa(marker),
    looked: btoa(marker),
    derived: btoa(marker),
  });

  async function expectNowhere() {
    const hubKinds = [KINDS.Policy, KINDS.PolicyRollout, KINDS.ControllerRevision, KINDS.Event];
    const flags = ['-n', fleet.namespace, '--kubeconfig', world.api.kubeconfig()];
    const route = `${world.hub.url}/api/v1/namespaces/${fleet.namespace}/rollouts/policy-web`;
    const rest = async (url) =>
      (await fetch(url, { headers: { authorization: `Bearer ${world.api.token('admin')}` } })).json();
    const places = {
      hub: await Promise.all(hubKinds.map((kind) => world.client.list(kind))),
      cluster: await Promise.all(
        [KINDS.Policy, KINDS.ConfigurationPolicy, KINDS.Event].map((kind) => managed.client.list(kind)),
      ),
      logs: [world.hub.service.logs(), agent.logs()],
      rest: await Promise.all([route, `${route}/clusters`].map(rest)),
      render: await tranche(['render', 'web', '--cluster', cluster, ...flags]),
    };
    for (const [place, found] of Object.entries(places)) {
      const text = JSON.stringify(found);
      // Each place does speak of this cluster, so finding nothing there means something.
      expect(text, place).toContain(cluster);
      for (const form of [marker, btoa(marker)]) expect(text, place).not.toContain(form);
    }
  }
  await expectNowhere();

  await deploy({ password: '{{hub fromSecret "" "db" "password" | base64dec | fail hub}}' });
  await rolloutIs('Failed');
  await expectNowhere();
});
