import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { KINDS } from '#api';
import { readManifests } from '#manifests';
import { consistently, eventually, isWaiting, REPOSITORY, useHub } from '../support/index.js';

const DATABASES = { apiVersion: 'example.com/v1', kind: 'Database', plural: 'databases', namespaced: true };
const NETWORK_POLICIES = {
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  plural: 'networkpolicies',
  namespaced: true,
};

const world = useHub();
let canary, stage;

async function applyExample(file) {
  await world.apply(
    ...(await readManifests([join(REPOSITORY, 'examples', file)])).map(({ object }) => object),
  );
}

async function expectSucceeded(name) {
  const { status } = await world.client.get(KINDS.Policy, { namespace: 'policies', name });
  expect(status).toMatchObject({ rolloutStatus: 'Succeeded', summary: { succeeded: 2 } });
}

beforeAll(async () => {
  const real = await world.fleet({ canary: 1 }, { script: false });
  [stage] = (await world.fleet({ stage: 1 })).all;
  canary = (await world.managed()).client;
  await world.startAgent(real.all[0]);
  await applyExample('fleet.yaml');
});

it("holds the next wave until the custom resource's status says that this version is ready", async () => {
  const orders = { namespace: 'default', name: 'orders' };
  const stageWaits = async () =>
    isWaiting(await world.client.get(KINDS.Policy, { namespace: stage, name: 'policies.orders-database' }));
  await applyExample('status-gate/database.yaml');

  await eventually(() =>
    canary.patchStatus(DATABASES, orders, { status: { phase: 'Ready', version: '16' } }),
  );
  await eventually(stageWaits);
  await consistently(stageWaits);

  await canary.patchStatus(DATABASES, orders, { status: { version: '17' } });
  await eventually(() => expectSucceeded('orders-database'));
});

it('takes out a rule that someone adds to the NetworkPolicy', async () => {
  const name = { namespace: 'payments', name: 'same-namespace-only' };
  await applyExample('network-policy.yaml');
  await eventually(() => expectSucceeded('isolate-payments'));

  await canary.patch(NETWORK_POLICIES, name, [{ op: 'add', path: '/spec/ingress/-', value: {} }]);

  await eventually(async () =>
    expect((await canary.get(NETWORK_POLICIES, name)).spec.ingress).toEqual([
      { from: [{ podSelector: {} }] },
    ]),
  );
});
