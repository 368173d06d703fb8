import { beforeAll, expect, it } from 'vitest';
import { KINDS } from '#api';
import {
  configMapPolicy,
  consistently,
  eventually,
  isWaiting,
  perGroup,
  stampOf,
  useHub,
} from '../support/index.js';

// A real hub on Redis, and two real agents with an API server each.
const world = useHub({ redis: true });
let fleet, canary, prod;

beforeAll(async () => {
  fleet = await world.fleet({ canary: 1, prod: 1 }, { script: false });
  [canary, prod] = await Promise.all(
    fleet.all.map(async (name) => {
      const on = await world.managed(name);
      const configMap = (policy) =>
        on.client.get(KINDS.ConfigMap, { namespace: fleet.namespace, name: policy });
      return { name, configMap, agent: await world.startAgent(name, { on }) };
    }),
  );
});

const reports = (policy, { name }, compliant) =>
  eventually(async () => {
    const replica = await fleet.replica(policy, name);
    expect(replica.status).toMatchObject({ lastReplicated: stampOf(replica), compliant });
    return replica;
  });

it('makes the object on the canary first, and on prod only after the soak', async () => {
  await fleet.deployConfigMap('soaked', { colour: 'blue' }, perGroup({ minSuccessTime: '4s' }));
  const [first, second] = await Promise.all(
    [canary, prod].map((cluster) => eventually(async () => (await cluster.configMap('soaked')) ?? false)),
  );
  const madeAtMs = ({ metadata }) => Date.parse(metadata.creationTimestamp);
  expect(madeAtMs(second) - madeAtMs(first)).toBeGreaterThanOrEqual(4000);
  await eventually(async () => (await fleet.root('soaked')).status.rolloutStatus === 'Succeeded');
});

it('holds a policy that enforces only at template level', async () => {
  const policy = configMapPolicy(
    `${fleet.namespace}/template-level`,
    { colour: 'blue' },
    perGroup({ minSuccessTime: '1h' }),
  );
  delete policy.spec.remediationAction;
  policy.spec['policy-templates'][0].objectDefinition.spec.remediationAction = 'enforce';
  await fleet.deploy(policy);

  await reports('template-level', canary, 'Compliant');
  expect(isWaiting(await reports('template-level', prod, 'NonCompliant'))).toBe(true);
  expect(await prod.configMap('template-level')).toBeUndefined();
});

it('never enforces an inform policy, though its rollout succeeds', async () => {
  await fleet.deployConfigMap(
    'informing',
    { colour: 'blue' },
    { ...perGroup(), remediationAction: 'inform' },
  );
  await eventually(async () =>
    expect((await fleet.root('informing')).status).toMatchObject({
      rolloutStatus: 'Succeeded',
      compliant: 'NonCompliant',
    }),
  );
  expect([await canary.configMap('informing'), await prod.configMap('informing')]).toEqual([
    undefined,
    undefined,
  ]);
});

it('opens no gate for a Compliant report on an old stamp', async () => {
  await fleet.deployConfigMap('stale', { colour: 'blue' }, perGroup());
  await eventually(async () => (await fleet.root('stale')).status.rolloutStatus === 'Succeeded');
  await canary.agent.stop();
  await fleet.deployConfigMap('stale', { colour: 'red' }, perGroup());

  await reports('stale', prod, 'NonCompliant');
  expect((await fleet.replica('stale', canary.name)).status.compliant).toBe('Compliant');
  await consistently(async () => expect((await prod.configMap('stale')).data).toEqual({ colour: 'blue' }));

  await canary.agent.restart();
  await eventually(async () => expect((await prod.configMap('stale')).data).toEqual({ colour: 'red' }));
});
