import { describe, expect, it } from 'vitest';
import { KINDS, LABELS, POLICY_GROUP, ROLLOUT_MARK_ANNOTATION } from '#api';
import { customResourceDefinitions } from '#api/schemas';
import { configMapPolicy, eventually, kubectl, object, perGroup, tranche, useHub } from '../support/index.js';
import { stage, versionOf } from '../support/stage.js';

const world = useHub({ hub: { args: ['--removal-grace', '1h'] } });

const APPROVED = { requireApproval: ['prod'] };
const crdOf = ({ plural }) =>
  customResourceDefinitions().find(({ metadata }) => metadata.name === `${plural}.${POLICY_GROUP}`);

function pruning(fleet, version, spec) {
  const root = configMapPolicy(`${fleet.namespace}/web`, { version }, spec);
  root.spec['policy-templates'][0].objectDefinition.spec.pruneObjectBehavior = 'DeleteAll';
  return root;
}

/** A canary and a prod cluster, which both enforce v1 of a pruning policy. */
async function deployed(context, spec = perGroup()) {
  const fleet = await stage(world, context, { canary: 1, prod: 1 });
  await fleet.deploy(pruning(fleet, 'v1', spec));
  await fleet.reaches('Succeeded');
  return fleet;
}

/** The same, paused while the canary soaks v2. */
async function paused(context) {
  const fleet = await deployed(context);
  await fleet.apply(pruning(fleet, 'v2', perGroup({ minSuccessTime: '1h' })));
  await fleet.reaches('Soaking');
  await fleet.order(() => ({ paused: true }));
  await fleet.apply(pruning(fleet, 'v2', perGroup()));
  await fleet.reaches('Paused');
  return fleet;
}

async function expectHeldUntilResumed(fleet) {
  await eventually(async () => expect((await fleet.reaches('Paused')).message).toContain('its record'));
  expect(fleet.enforced(fleet.clusters.prod[0])).toEqual(['v1']);
  await fleet.order(() => ({ paused: false }));
  await fleet.reaches('Succeeded');
  await eventually(() => expect(fleet.enforced(fleet.clusters.prod[0])).toEqual(['v1', 'v2']));
}

/** What each cluster's replica names, or `gone`. */
async function held(fleet) {
  const replicas = await Promise.all(fleet.all.map((cluster) => fleet.replica('web', cluster)));
  return replicas.map((replica) => (replica ? (versionOf(replica) ?? 'nothing') : 'gone'));
}

describe.concurrent('beside other rollouts', () => {
  it('a pause outlives its PolicyRollout', async (context) => {
    const fleet = await paused(context);
    await world.client.delete(KINDS.PolicyRollout, (await fleet.rollout('web')).metadata);
    await expectHeldUntilResumed(fleet);
  });

  it('an edit that also drops the strategy goes nowhere, until someone says All', async (context) => {
    const fleet = await deployed(context);
    await fleet.apply(pruning(fleet, 'v2', {}));
    await fleet.reaches('StrategyRemoved');
    expect(fleet.all.map((cluster) => fleet.enforced(cluster))).toEqual([['v1'], ['v1']]);
    await fleet.apply(pruning(fleet, 'v2', { rolloutStrategy: { type: 'All' } }));
    await fleet.reaches('Succeeded');
  });

  it('a ManagedCluster that is made again with no labels keeps its policy', async (context) => {
    const fleet = await deployed(context);
    const [name] = fleet.clusters.prod;
    await world.client.delete(KINDS.ManagedCluster, { name });
    await world.apply(object(KINDS.ManagedCluster, name, { spec: { hubAcceptsClient: true } }));
    expect((await fleet.reaches('RemovalHeld')).message).toContain('the ManagedCluster was made again');
    expect(await held(fleet)).toEqual(['v1', 'v1']);
  });

  it.for(['background', 'foreground'])(
    'a staged removal goes by turns, deleted in the %s',
    async (cascade, context) => {
      const fleet = await deployed(context, perGroup({}, { removal: 'Staged' }));
      await fleet.apply(pruning(fleet, 'v1', perGroup({}, { removal: 'Staged', ...APPROVED })));
      await fleet.reaches('Succeeded');
      const args = ['delete', 'policy', 'web', '-n', fleet.namespace, `--cascade=${cascade}`, '--wait=false'];
      expect((await kubectl(world.api, args)).code).toBe(0);
      await fleet.reaches('WaitingForApproval');
      expect(await held(fleet)).toEqual(['nothing', 'v1']);

      await fleet.order((bound) => ({ approvals: [{ group: 'prod', ...bound }] }));
      await eventually(async () => {
        expect(await held(fleet)).toEqual(['gone', 'gone']);
        for (const kind of [KINDS.Policy, KINDS.PolicyRollout])
          expect(await world.client.list(kind, { namespace: fleet.namespace })).toEqual([]);
      });
    },
  );
});

describe('with the hub stopped', () => {
  async function meanwhile(accident) {
    await world.hub.service.stop();
    await accident();
    await world.hub.service.start();
  }

  it('a rollback whose stored revision is lost only halts, and says so', async (context) => {
    const fleet = await paused(context);
    await meanwhile(() =>
      kubectl(world.api, ['delete', 'controllerrevisions', '--all', '-n', fleet.namespace]),
    );
    const before = await fleet.fingerprints();
    await fleet.order((rollback) => ({ rollback }));
    await eventually(async () => expect((await fleet.reaches('Halted')).message).toMatch(/revision/));
    expect(await fleet.fingerprints()).toEqual(before);
  });

  it('a pause outlives a restore from saved objects', async (context) => {
    const fleet = await paused(context);
    const { client } = world;
    const saved = [
      ...(await client.list(KINDS.Policy, { labelSelector: `${LABELS.rootPolicy}=${fleet.namespace}.web` })),
      await fleet.rollout('web'),
      await fleet.root('web'),
    ];
    expect(saved.at(-1).metadata.annotations[ROLLOUT_MARK_ANNOTATION]).toContain('held');
    const restore = async ({ metadata: { name, namespace, labels, annotations }, ...body }) => {
      const kind = KINDS[body.kind];
      const metadata = { name, namespace, labels, annotations };
      await client.create(kind, { ...body, metadata });
      await eventually(async () =>
        client.updateStatus(kind, { ...(await client.get(kind, metadata)), status: body.status }),
      );
    };
    await meanwhile(async () => {
      for (const { kind, metadata } of saved) await client.delete(KINDS[kind], metadata);
      for (const each of saved) await restore(each);
    });
    await expectHeldUntilResumed(fleet);
  });
});

describe('when a CRD', () => {
  it("is replaced by OCM's, which has no strategy, an edit goes nowhere", async (context) => {
    const fleet = await deployed(context);
    const ocms = structuredClone(crdOf(KINDS.Policy));
    delete ocms.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.rolloutStrategy;
    const install = ({ metadata, spec }) =>
      world.client.patch(KINDS.CustomResourceDefinition, metadata, { spec: { versions: spec.versions } });
    await install(ocms);
    try {
      await eventually(async () => (await fleet.root('web')).spec.rolloutStrategy === undefined);
      const { metadata, spec } = pruning(fleet, 'v2', {});
      await world.client.patch(KINDS.Policy, metadata, { spec });
      await eventually(async () =>
        expect((await fleet.rollout('web')).status.reason).toBe('StrategyRemoved'),
      );
      expect(fleet.all.map((cluster) => fleet.enforced(cluster))).toEqual([['v1'], ['v1']]);
    } finally {
      await install(crdOf(KINDS.Policy));
    }
    // The scripted agents' watch keeps OCM's schema for a moment, and with no strategy they judge no health.
    await eventually(() => fleet.apply(pruning(fleet, 'v2', perGroup({}, { health: { mode: 'None' } }))));
    await fleet.reaches('Succeeded');
  });

  it('is deleted with its bindings and applied again, no cluster loses a policy', async (context) => {
    const fleet = await deployed(context);
    const crd = crdOf(KINDS.PlacementBinding);
    await kubectl(world.api, ['delete', 'crd', crd.metadata.name]);
    await world.apply(crd);
    expect((await fleet.reaches('RemovalHeld')).message).toContain('a CRD');
    await eventually(() => fleet.deploy(pruning(fleet, 'v1', perGroup())));
    await fleet.reaches('Succeeded');
    expect(fleet.steps.filter(({ action }) => action === 'delete')).toEqual([]);
    expect(await held(fleet)).toEqual(['v1', 'v1']);
  });
});

it('rolls out while an object that a hub template reads never stops changing', async (context) => {
  const fleet = await stage(world, context, { canary: 1, prod: 1 });
  const values = object(KINDS.ConfigMap, `${fleet.namespace}/values`, { data: { version: 'v1' } });
  await fleet.apply(values);
  let ticking = true;
  const tick = async () => {
    while (ticking)
      await world.client.patch(KINDS.ConfigMap, values.metadata, { data: { tick: `${Math.random()}` } });
  };
  const tickers = [tick(), tick()];
  try {
    await fleet.deployConfigMap(
      'web',
      { version: '{{hub fromConfigMap "" "values" "version" hub}}' },
      perGroup(),
    );
    await fleet.reaches('Succeeded');
    const waited = await tranche([
      'wait',
      'web',
      '-n',
      fleet.namespace,
      '--timeout',
      '20s',
      '--kubeconfig',
      world.api.kubeconfig(),
    ]);
    expect(waited.code).toBe(0);
  } finally {
    ticking = false;
    await Promise.all(tickers);
  }
  expect(fleet.all.map((cluster) => fleet.enforced(cluster))).toEqual([['v1'], ['v1']]);
});
