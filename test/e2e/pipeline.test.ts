import { randomBytes } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { expect, it } from 'vitest';
import { KINDS } from '#api';
import { binding, configMapPolicy, eventually, grant, object, perGroup, useHub } from '../support/index.js';
import { secret, startReceiver } from '../support/receiver.js';
import { stage } from '../support/stage.js';

const world = useHub({ redis: true, users: { pipeline: [] }, hub: { args: ['--allow-host', '127.0.0.1'] } });

const EVENTS = ['Started', 'WaveReleased', 'ApprovalNeeded', 'Halted', 'RolledBack', 'Succeeded'];

it('carries a release through approval, a failing check, a rollback and a fix', async (context) => {
  const fleet = await stage(world, context, { canary: 1, prod: 2 });
  const { namespace } = fleet;
  const [canary, prod] = fleet.all;
  const [hooks, health] = [await startReceiver(context), await startReceiver(context)];
  // Version 2 looks well on the canary, and breaks under production's load.
  health.answer = ({ path }) => (path === '/prod' && fleet.enforced(prod).at(-1) === 'v2' ? 503 : 200);

  // What the platform's team sets up once.
  const signingKey = `whsec_${randomBytes(32).toString('base64')}`;
  await fleet.apply(
    secret('pipeline', { signingKey }),
    object(KINDS.PolicyAutomation, 'pipeline', {
      spec: { policyRef: 'web', webhook: { url: hooks.url, secretName: 'pipeline', events: EVENTS } },
    }),
    binding(object(KINDS.Policy, `${namespace}/web`), fleet.placementName),
  );
  const rights = { namespace, verbs: ['patch', 'create', 'get'], on: [KINDS.PolicyRollout, KINDS.Policy] };
  await grant(world, 'pipeline', rights);

  // From here on the pipeline has a token, two HTTP APIs and its webhook, and nothing else.
  const token = world.api.token('pipeline');
  const edit = (version, progressDeadline = '10m') => {
    const checks = [{ name: 'health', interval: '1s', http: { url: `${health.url}/$(group)` } }];
    const gates = { requireApproval: ['prod'], onFailure: 'Rollback', checks };
    return world.client.withToken(token).request({
      method: 'PATCH',
      path: `/apis/policy.open-cluster-management.io/v1/namespaces/${namespace}/policies/web`,
      query: { fieldManager: 'pipeline' },
      contentType: 'application/apply-patch+yaml',
      body: configMapPolicy(
        `${namespace}/web`,
        { version },
        perGroup({ minSuccessTime: '1s', progressDeadline }, gates),
      ),
    });
  };
  const curl = async (path, body?) => {
    const response = await fetch(world.hub.url + path, {
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    return { status: response.status, body: await response.json() };
  };
  const rollout = async () => (await curl(`/api/v1/namespaces/${namespace}/rollouts/policy-web`)).body;
  const seen = new Set();
  const hears = async (...expected) => {
    const events = [];
    while (events.length < expected.length) {
      const { body, headers } = await eventually(
        () => hooks.requests.find(({ json }) => !seen.has(json.id)) ?? false,
      );
      const { id, data } = new Webhook(signingKey).verify(body, headers);
      seen.add(id);
      events.push(data);
    }
    expect(events.map(({ event, group }) => [event, group].join(' ').trim())).toEqual(expected);
    expect(new Set(events.map(({ rolloutUID }) => rolloutUID)).size).toBe(1);
    return events;
  };
  const asksForApproval = async () =>
    (await hears('Started', 'WaveReleased canary', 'ApprovalNeeded prod'))[2];
  const approve = async ({ approve: { path, body } }) => (await curl(path, body)).status;

  await edit('v1');
  expect(await approve(await asksForApproval())).toBe(200);
  await hears('WaveReleased prod', 'Succeeded');

  await edit('v2');
  const second = await asksForApproval();
  expect(second).toMatchObject({ namespace, rollout: 'policy-web', group: 'prod' });
  expect(await rollout()).toMatchObject({ reason: 'WaitingForApproval', rolloutUID: second.rolloutUID });
  expect([fleet.enforced(canary), fleet.enforced(prod)]).toEqual([['v1', 'v2'], ['v1']]);
  expect(await approve(second)).toBe(200);
  await eventually(async () => (await rollout()).reason === 'CheckFailed');
  await edit('v2', '1s');
  const [, halted] = await hears('WaveReleased prod', 'Halted', 'RolledBack');
  expect(halted.message).toBe('Wave 2 of 2 (prod) fails check health: HTTP 503, expected 2xx');
  expect(await rollout()).toMatchObject({ rolloutStatus: 'Failed', reason: 'RolledBack' });
  await eventually(() => fleet.all.every((cluster) => fleet.enforced(cluster).at(-1) === 'v1'));

  await edit('v3');
  const third = await asksForApproval();
  expect(await approve(second)).toBe(409);
  expect(await approve(third)).toBe(200);
  await hears('WaveReleased prod', 'Succeeded');
  expect(await rollout()).toMatchObject({ rolloutStatus: 'Succeeded', rolloutUID: third.rolloutUID });
  for (const cluster of fleet.all) expect(fleet.enforced(cluster)).toEqual(['v1', 'v2', 'v1', 'v3']);
});
