import { expect, it } from 'vitest';
import { KINDS } from '#api';
import { auditPageSchema, compliancePageSchema } from '#steering/schemas';
import { configMapPolicy, eventually, grant, perGroup, restAs, tranche, useHub } from '../support/index.js';

const world = useHub({ users: { tenant: [] }, hub: { args: ['--audit-records', '2'] } });
const cli = (line) => tranche([...line.split(' '), '--kubeconfig', world.api.kubeconfig()]);
const as = (user) => restAs(world, world.api.token(user));

/** Follows the Link header to the end. */
async function pages(user, path, query) {
  const replies = [];
  for (let next = query; next; next = replies.at(-1).links.next)
    replies.push(await as(user).get(`${path}${next}`).expect(200));
  return replies;
}

it('tells who approved what, and for which commit, after the policy is gone', async () => {
  const fleet = await world.fleet({ canary: 1, prod: 1 });
  const { namespace } = fleet;
  const elsewhere = await world.namespace();
  await world.apply(configMapPolicy(`${elsewhere}/hidden`, {}));
  await grant(world, 'tenant', { verbs: ['list'], on: [KINDS.RolloutRecord], namespace });
  const records = () => world.client.list(KINDS.RolloutRecord, { namespace });
  for (const commit of ['aaa', 'bbb', 'ccc']) {
    const before = commit === 'aaa' ? '' : (await fleet.rollout('web')).status.rolloutUID;
    const web = configMapPolicy(`${namespace}/web`, { commit }, perGroup({}, { requireApproval: ['prod'] }));
    await fleet.deploy({ ...web, metadata: { ...web.metadata, annotations: { commit } } });
    await eventually(async () => ((await fleet.rollout('web')).status.rolloutUID ?? before) !== before);
  }
  const { rolloutUID } = (await fleet.rollout('web')).status;
  const approvals = [{ group: 'prod', rolloutUID, by: 'alice', reason: '=1+"2",\n\u001b[2J' }];
  await world.client.patch(KINDS.PolicyRollout, { namespace, name: 'policy-web' }, { spec: { approvals } });
  await world.client.delete(KINDS.Policy, { namespace, name: 'web' });
  await eventually(async () => expect((await records()).filter(({ spec }) => spec.closed)).toHaveLength(3));

  const [csv, named, bad] = await Promise.all([
    cli('history -A --since 720h --annotation commit -o csv'),
    cli(`history web -n ${namespace}`),
    cli('history --since 30d'),
  ]);
  const approved = `"${namespace}","Policy","web","approve","prod","alice","'=1+""2"",\n\\u001b[2J",`;
  expect(csv.stdout.split(approved)[1]).toMatch(new RegExp(`^.*"${rolloutUID}".*,"ccc"\n`));
  expect(csv.stdout).toContain('"hidden"');
  expect(named.stdout).toMatch(/approve +alice +Approved prod/);
  expect(bad).toMatchObject({ code: 2, stderr: expect.stringContaining('--since must be a duration') });

  const names = async (user) =>
    (await pages(user, '/history', '?since=720h&limit=2'))
      .flatMap(({ body }) => auditPageSchema.parse(body).items.map(({ subject }) => subject.name))
      .sort();
  expect(await names('tenant')).toEqual(['web', 'web', 'web']);
  expect(await names('admin')).toEqual(['hidden', 'web', 'web', 'web']);
  const file = (await pages('tenant', `/namespaces/${namespace}/history`, '?format=csv&limit=1'))
    .map(({ text }) => text)
    .join('');
  expect([file.split(approved).length, file.split('"time",').length]).toEqual([2, 2]);
  expect((await as('tenant').get('/history?since=2999-01-01')).body.items).toEqual([]);
  await as('tenant').get(`/namespaces/${elsewhere}/history`).expect(403);
  for (const token of ['x', Buffer.from('["","x"]').toString('base64url')])
    await as('admin').get(`/history?continue=${token}`).expect(400);

  await world.hub.service.restart();
  await eventually(async () =>
    expect((await records()).map(({ spec }) => spec.annotations.commit).sort()).toEqual(['bbb', 'ccc']),
  );
});

it('exports the same verdicts by command and by REST, and none for a stale report', async () => {
  const fleet = await world.fleet({ prod: 3 });
  const { namespace } = fleet;
  const path = `/namespaces/${namespace}/compliance`;
  const says = (rows) =>
    rows.map(({ cluster, policy, verdict, report }) => [cluster, policy, verdict, report]);
  const rest = async (user = 'admin', from = path) =>
    (await pages(user, from, '?limit=2')).flatMap(({ body }) => compliancePageSchema.parse(body).items);
  const [silent, ...others] = fleet.all.toSorted();
  const fresh = (cluster) => [cluster, 'web', 'Compliant', 'Fresh'];
  await fleet.deployConfigMap('web', { colour: 'blue' });
  await eventually(async () => (await fleet.rollout('web')).status.reason === 'Succeeded');
  fleet.agents.setScript((_, cluster) => (cluster === silent ? undefined : { compliant: 'Compliant' }));
  await fleet.deployConfigMap('web', { colour: 'green' });
  const expected = [[silent, 'web', undefined, 'Stale'], ...others.map(fresh)];
  await eventually(async () => expect(says(await rest())).toEqual(expected));
  expect(await rest('tenant', '/compliance')).toEqual([]);

  const [json, csv] = await Promise.all([
    cli(`compliance -n ${namespace} -o json`),
    cli('compliance -A -o csv'),
  ]);
  const { items } = JSON.parse(json.stdout);
  expect(says(items)).toEqual(expected);
  expect(csv.stdout).toMatch(/^"cluster","namespace","policy","revision","verdict","health","time",/);
  expect(csv.stdout).toContain(`"${silent}","${namespace}","web","${items[0].revision}",,,`);
});
