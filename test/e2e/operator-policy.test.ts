import { beforeAll, expect, it } from 'vitest';
import { KINDS, OLM_KINDS } from '#api';
import { OLM_DEFINITIONS, OlmStandIn, onServer } from '../../apps/agent/test/olm-stand-in.js';
import { CATALOG, pinned } from '../../apps/agent/test/operator-scenario.js';
import { eventually, perGroup, policy, tranche, useHub } from '../support/index.js';
import { releasedBin } from '../support/released.js';

// OLM is a stand-in here. The rules are in apps/agent/src/scenarios/operators.test.ts.
const world = useHub();

beforeAll(() => world.apply(...OLM_DEFINITIONS));

/** The clusters share one server, so each has the operator in a namespace of its own. */
const perCluster = (later: string[]) =>
  pinned('db', later, { subscription: { namespace: '{{hub .ManagedClusterName hub}}-ops' } });

it('installs and upgrades an operator in waves, and stops a bad version at the canary', async () => {
  const fleet = await world.fleet({ canary: 1, prod: 1 }, { script: false });
  const clusters = [...fleet.clusters.canary, ...fleet.clusters.prod];
  const olms = clusters.map((cluster) => new OlmStandIn(onServer(world.client), `${cluster}-ops`));
  for (const olm of olms)
    await olm.publish({ db: { ...CATALOG.db, stable: ['1.0.0', '1.1.0', '2.0.0-bad'] } });
  await Promise.all(clusters.map((cluster) => world.startAgent(cluster, { on: world.api })));
  const installed = () =>
    Promise.all(
      clusters.map(async (cluster) => {
        const found = await world.client.get(OLM_KINDS.Subscription, {
          namespace: `${cluster}-ops`,
          name: 'db',
        });
        return found?.status?.installedCSV;
      }),
    );
  const withOlm = (check: () => Promise<unknown>) =>
    eventually(async () => {
      for (const olm of olms) while (await olm.step());
      return check();
    });
  const deploy = (
    later: string[],
    strategy: object = { health: { mode: 'None' }, waitingClusters: 'Preview' },
  ) =>
    fleet.deploy(
      policy(`${fleet.namespace}/db`, [perCluster(later)], perGroup({ progressDeadline: '10m' }, strategy)),
    );
  const succeeds = (version: string) =>
    withOlm(async () => {
      expect(await installed()).toEqual([version, version]);
      expect((await fleet.root('db')).status.rolloutStatus).toBe('Succeeded');
    });

  await deploy([]);
  await succeeds('db.v1.0.0');

  await deploy(['1.1.0']);
  await eventually(async () => {
    const [canary, prod] = await Promise.all(clusters.map((cluster) => fleet.replica('db', cluster)));
    expect(canary.status).toMatchObject({ compliant: 'Compliant', rolloutStatus: 'Progressing' });
    expect(canary.status.details[0].history[0].message).toContain(
      'OLM has yet to upgrade db.v1.0.0 to db.v1.1.0',
    );
    expect(JSON.stringify((await fleet.root('db')).status.conditions)).toContain('OLM has yet to upgrade');
    expect(prod.status.preview.forecasts.map(({ effect }) => effect)).toContain('Irreversible');
  });
  const plan = await world.client.get(OLM_KINDS.InstallPlan, {
    namespace: `${clusters[1]}-ops`,
    name: 'install-2',
  });
  expect(plan.spec.approved).toBe(false);
  await succeeds('db.v1.1.0');

  await deploy(['1.1.0', '2.0.0-bad'], {});
  await withOlm(async () => {
    const { status } = await fleet.replica('db', clusters[0]);
    expect(status.health).toBe('Degraded');
    expect(status.healthMessage).toContain('db.v2.0.0-bad has failed');
  });
  expect(await installed()).toEqual(['db.v2.0.0-bad', 'db.v1.1.0']);

  // A Subscription is not in its group's preferred version.
  const explain = ['explain', 'subscriptions.operators.coreos.com/db', '-n', `${clusters[1]}-ops`];
  const { stdout } = await tranche([...explain, '-o', 'json', '--kubeconfig', world.api.kubeconfig()]);
  expect(JSON.parse(stdout).policies).toMatchObject([
    { policy: `${fleet.namespace}/db`, complianceTypes: ['musthave'] },
  ]);
});

it('is evaluated by tranche check', async () => {
  const stdin = JSON.stringify(pinned('db').objectDefinition);
  const { code, stdout } = await tranche(['check', '-f', '-', '-o', 'json'], { stdin });
  expect(code).toBe(1);
  expect(stdout).toContain('the Subscription required by the policy was not found');
});

it('lets no agent of 0.1.0 pass', async () => {
  const fleet = await world.fleet({ canary: 1, prod: 1 }, { script: false });
  const [canary] = fleet.clusters.canary;
  await world.startAgent(canary, { on: world.api, bin: await releasedBin('0.1.0') });
  await fleet.deploy(policy(`${fleet.namespace}/db`, [perCluster([])], perGroup()));
  await eventually(async () => {
    expect(await world.client.get(KINDS.OperatorPolicy, { namespace: canary, name: 'db' })).toBeDefined();
    expect((await fleet.replica('db', canary)).status.rolloutStatus).toBe('Progressing');
    expect(JSON.stringify((await fleet.root('db')).status.conditions)).toContain(
      `waits for ${canary} to succeed`,
    );
  });
  expect((await fleet.replica('db', fleet.clusters.prod[0])).spec.remediationAction).toBe('inform');
});
