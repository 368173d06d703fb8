import { describe, expect, it } from 'vitest';
import { ANNOTATIONS, KINDS } from '#api';
import { applyCells, applyUpdate, REST_LIMITS } from '#steering';
import * as schemas from '#steering/schemas';
import {
  binding,
  configMapPolicy,
  eventually,
  grant,
  healthyCluster,
  isWaiting,
  object,
  perGroup,
  restAs,
  useHub,
} from '../support/index.js';

const USERS = [
  'reader',
  'approver',
  'stranger',
  'tenant',
  'named',
  'watcher',
  'greedy',
  'listener',
  'oncall',
];
const world = useHub({ users: Object.fromEntries(USERS.map((user) => [user, []])) });
const as = (user) => restAs(world, world.api.token(user));

const DIFF = {
  object: { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'shop', name: 'web' },
  reason: 'differs',
};

/** A rollout whose canary has passed, and whose prod waits for approval. */
async function awaitingApproval(sizes = { canary: 1, prod: 3 }, options = {}) {
  const fleet = await world.fleet(sizes, options);
  const path = `/namespaces/${fleet.namespace}/rollouts/policy-web`;
  const deploy = (colour) =>
    fleet.deployConfigMap(
      'web',
      { colour },
      perGroup({ progressDeadline: '10m' }, { requireApproval: ['prod'] }),
    );
  const reaches = (reason, not?) =>
    eventually(async () => {
      const { body } = await as('admin').get(path);
      expect(body.reason).toBe(reason);
      expect(body.rolloutUID).not.toBe(not);
      return body;
    });
  await deploy('blue');
  const { rolloutUID } = await reaches('WaitingForApproval');
  return { fleet, path, deploy, reaches, rolloutUID };
}

function expectProblem(response, status, detail?) {
  expect({ status: response.status, type: response.type }).toEqual({
    status,
    type: 'application/problem+json',
  });
  expect(schemas.problemSchema.parse(response.body)).toMatchObject({
    status,
    detail: expect.stringMatching(detail ?? /./),
  });
}

describe('orders', () => {
  it('are stored for someone who may only patch rollouts, bound to the rollout, and safe to repeat', async () => {
    const { fleet, path, deploy, reaches, rolloutUID } = await awaitingApproval();
    await grant(world, 'approver', { verbs: ['patch'], namespace: fleet.namespace });
    const give = (order, body?) => as('approver').post(`${path}/${order}`, body);

    const stale = await give('approve', { group: 'prod', rolloutUID: 'earlier' });
    expectProblem(stale, 409);
    expect(stale.body).toMatchObject({ type: 'urn:tranche:problem:stale-rollout', rolloutUID });
    const unknown = await give('approve', { group: 'prd', rolloutUID });
    expectProblem(unknown, 400, /canary and prod/);
    expect(unknown.body.groups).toEqual(['canary', 'prod']);
    expectProblem(await give('pause', '{"rolloutUID": "earlier"}').type('form'), 409);
    expect((await give('retry', {})).body.outcome).toBe('NoEffect');
    expect((await fleet.rollout('web')).spec ?? {}).toEqual({});

    expect((await give('pause')).body).toMatchObject({ outcome: 'Stored', rolloutUID });
    const approvals = await Promise.all([1, 2, 3].map(() => give('approve', { group: 'prod', rolloutUID })));
    expect(approvals.map(({ body }) => body.outcome).sort()).toEqual([
      'AlreadyStored',
      'AlreadyStored',
      'Stored',
    ]);
    expect((await fleet.rollout('web')).spec.approvals).toEqual([
      { group: 'prod', rolloutUID, by: 'approver', at: expect.any(String) },
    ]);
    await reaches('Paused');
    expect(isWaiting(await fleet.replica('web', fleet.clusters.prod[0]))).toBe(true);
    await give('resume', { rolloutUID }).expect(200);
    await reaches('Succeeded');
    expect((await give('rollback', {})).body.outcome).toBe('NoEffect');

    await deploy('green');
    const next = await reaches('WaitingForApproval', rolloutUID);
    expectProblem(await give('approve', { group: 'prod', rolloutUID }), 409);
    await give('rollback', { rolloutUID: next.rolloutUID }).expect(200);
    await reaches('RolledBack');
    await give('retry', {}).expect(200);
    await reaches('WaitingForApproval');

    const { timeline, history } = (await as('admin').get(`${path}/history`)).body;
    expect(history).toMatchObject([{ rolloutUID, outcome: 'Succeeded' }]);
    const ordered = timeline.filter(({ by }) => by === 'approver').map(({ type }) => type);
    expect(ordered).toEqual(['Paused', 'Approved', 'Resumed', 'RollingBack', 'RolledBack', 'Retried']);
  });

  it('confirm only the removal that is held', async () => {
    const fleet = await world.fleet({ prod: 2 });
    const web = configMapPolicy(
      `${fleet.namespace}/web`,
      {},
      { rolloutStrategy: { type: 'All', maxRemovals: 1 } },
    );
    web.spec['policy-templates'][0].objectDefinition.spec.pruneObjectBehavior = 'DeleteAll';
    await fleet.deploy(web);
    await eventually(async () => (await fleet.rollout('web')).status?.reason === 'Succeeded');
    const nobody = [{ requiredClusterSelector: { labelSelector: { matchLabels: { environment: 'none' } } } }];
    await world.client.patch(
      KINDS.Placement,
      { namespace: fleet.namespace, name: 'fleet' },
      { spec: { predicates: nobody } },
    );

    const path = `/namespaces/${fleet.namespace}/rollouts/policy-web`;
    const held = await eventually(async () => {
      const { body } = await as('admin').get(path);
      expect(body).toMatchObject({ needsPerson: true, removal: { clusters: 2 } });
      return body.removal;
    });
    expectProblem(await as('admin').post(`${path}/confirm-removal`, { token: 'another' }), 409);
    await as('admin').post(`${path}/confirm-removal`, { token: held.token }).expect(200);
    await eventually(async () => (await fleet.rollout('web')).status.removal === undefined);
  });
});

describe('the way back', () => {
  it('restores what templates read, keeps a Secret out of sight, and lists leftovers', async () => {
    const fleet = await world.fleet({ prod: 2 });
    const { namespace } = fleet;
    const path = `/namespaces/${namespace}/rollouts/policy-web`;
    const shows = (expected) =>
      eventually(async () => expect((await as('admin').get(path)).body).toMatchObject(expected));
    const input = (colour) => fleet.apply(object(KINDS.ConfigMap, 'input', { data: { colour } }));
    await input('blue');
    await fleet.apply(object(KINDS.Secret, 'db', { stringData: { password: 'hunter2' } }));
    await fleet.deployConfigMap('web', {
      colour: '{{hub fromConfigMap "" "input" "colour" hub}}',
      password: '{{hub fromSecret "" "db" "password" hub}}',
    });
    await shows({ reason: 'Succeeded' });
    await input('pink');
    await shows({ reason: 'Succeeded', revisions: [{ current: true }, { current: false }] });
    const { revision } = (await as('admin').get(`${path}/revisions`)).body.items[1];
    await world.hub.service.stop();
    await world.hub.service.restart();
    await shows({ reason: 'Succeeded' });

    await grant(world, 'oncall', { verbs: ['get', 'patch'], namespace });
    const effect = schemas.rollbackEffectSchema.parse(
      (await as('admin').get(`${path}/rollback?to=previous`)).body,
    );
    expect(effect).toMatchObject({
      revision,
      groups: [{ effect: 'Return', clusters: fleet.all }],
      diff: {
        changes: [
          { object: `ConfigMap ${namespace}/input`, diff: expect.stringContaining('+  colour: blue') },
        ],
      },
    });
    expect((await as('oncall').get(`${path}/revisions/diff`)).body).toMatchObject({
      changes: [],
      notes: [expect.stringContaining('may not read')],
    });
    const unknown = await as('oncall').post(`${path}/rollback`, { to: 'yesterday' });
    expectProblem(unknown, 400);
    expect(unknown.body.revisions).toEqual([revision]);

    await as('oncall').post(`${path}/rollback`, { to: 'previous' }).expect(200);
    await shows({ reason: 'RolledBack', restoredRevision: revision });
    expect(JSON.stringify((await fleet.replica('web', fleet.all[0])).spec)).toContain('"colour":"blue"');
    expect((await as('oncall').post(`${path}/rollback`, { to: 'previous' })).body.outcome).toBe(
      'AlreadyStored',
    );
    const stored = JSON.stringify(await world.client.list(KINDS.ControllerRevision));
    expect(stored).toContain('tranche-inputs-');
    expect(stored).not.toMatch(new RegExp(`hunter2|${btoa('hunter2')}`));

    const leftovers = [{ object: { apiVersion: 'v1', kind: 'Namespace', name: 'shop' }, reason: 'kept' }];
    const replica = { namespace: fleet.all[1], name: `${namespace}.web` };
    fleet.agents.disconnect(fleet.all[1]);
    await world.client.patchStatus(KINDS.Policy, replica, { status: { leftovers } });
    await eventually(async () =>
      expect((await as('oncall').get(`${path}/leftovers`)).body.clusters).toEqual([
        { name: fleet.all[1], leftovers: [{ policy: 'web', object: 'Namespace shop', reason: 'kept' }] },
      ]),
    );
  });
});

describe("the fleet's rules", () => {
  it("are written with the caller's own rights, show where they hold, and yield to the verb expedite", async () => {
    const { fleet, path, reaches, rolloutUID } = await awaitingApproval({ canary: 1, prod: 1 });
    const { namespace } = fleet;
    const labels = { frozen: namespace };
    await world.client.patch(
      KINDS.ManagedCluster,
      { name: fleet.clusters.prod[0] },
      { metadata: { labels } },
    );
    const spec = { clusterSelector: { matchLabels: labels }, reason: 'sale' };
    expectProblem(
      await as('admin').post('/freezes', { name: 'sale', spec: { selector: {} } }),
      400,
      /selector/,
    );
    await as('admin').post('/freezes', { name: 'sale', spec }).expect(200);
    await as('admin')
      .put('/freezes/sale', { spec: { ...spec, reason: 'the sale' } })
      .expect(200);
    expect((await as('admin').get('/freezes')).body.items).toMatchObject([
      { name: 'sale', state: 'InForce' },
    ]);
    expectProblem(
      await as('admin').post(`/namespaces/${namespace}/exceptions`, { name: 'x', spec: {} }),
      422,
      /until/,
    );
    await grant(world, 'oncall', { verbs: ['get', 'patch'], namespace });
    await as('oncall').post(`${path}/approve`, { group: 'prod', rolloutUID }).expect(200);
    await eventually(async () =>
      expect((await reaches('Frozen')).heldBy).toMatchObject([
        { name: 'sale', reason: 'the sale', clusters: 1 },
      ]),
    );
    expect(await (await fetch(`${world.hub.url}/metrics`)).text()).toContain(
      `tranche_rollout_held_clusters{namespace="${namespace}",rollout="policy-web",kind="ChangeFreeze",name="sale"} 1`,
    );

    expectProblem(await as('oncall').post(`${path}/expedite`, { reason: 'CVE' }), 403, /expedite/);
    expectProblem(await as('admin').post(`${path}/expedite`, {}), 400, /reason/);
    expectProblem(
      await as('oncall').post(`${path}/skip`, { clusters: ['mars'], reason: 'far' }),
      400,
      /mars/,
    );
    await as('admin').post(`${path}/expedite`, { reason: 'CVE' }).expect(200);
    expect((await reaches('Succeeded')).timeline).toContainEqual(
      expect.objectContaining({ type: 'Expedited', reason: 'CVE' }),
    );
    await as('admin').delete('/freezes/sale').expect(200);
    expectProblem(await as('admin').get('/freezes/sale'), 404);
  });
});

describe('views', () => {
  it('show a rollout, its clusters, its diff and one cluster, as the description says', async () => {
    const diffOf = (cluster) => `-colour: ${cluster.endsWith('3') ? 'pink' : 'red'}\n+colour: blue\n`;
    const script = (replica, cluster) => ({
      ...healthyCluster(replica),
      diffs: isWaiting(replica) ? [{ ...DIFF, diff: diffOf(cluster) }] : [],
    });
    const { fleet, path, rolloutUID } = await awaitingApproval(undefined, { script });
    const { canary, prod } = fleet.clusters;
    const read = async (schema, route) => {
      const { body } = await as('admin').get(route).expect(200);
      expect(schema.parse(body)).toEqual(body);
      return body;
    };

    expect(await read(schemas.rolloutDetailSchema, path)).toMatchObject({
      name: 'policy-web',
      rolloutStatus: 'Progressing',
      needsPerson: true,
      summary: { clusters: 4, succeeded: 1, toApply: 3 },
      waves: [
        { name: 'canary', state: 'Passed' },
        { name: 'prod', approval: 'Required' },
      ],
      offers: expect.arrayContaining([
        expect.objectContaining({ order: 'approve', group: 'prod', clusters: 3 }),
      ]),
    });
    const list = (query) =>
      read(schemas.rolloutPageSchema, `/namespaces/${fleet.namespace}/rollouts?${query}`);
    expect((await list('needsPerson=true')).items).toMatchObject([{ rolloutUID }]);
    expect((await list('rolloutStatus=Failed')).items).toEqual([]);

    const names = async (query) => {
      const page = await read(schemas.rolloutClusterPageSchema, `${path}/clusters?${query}`);
      return { ...page, names: page.items.map(({ name }) => name) };
    };
    const first = await names('limit=3');
    const second = await names(`limit=3&continue=${first.continue}`);
    expect([...first.names, ...second.names, second.continue, second.total]).toEqual([
      ...canary,
      ...prod,
      undefined,
      4,
    ]);
    expect((await names('wave=prod&search=002')).names).toEqual([prod[1]]);
    expect((await names('rolloutStatus=Succeeded&compliant=Compliant')).names).toEqual(canary);

    await eventually(async () => {
      expect((await read(schemas.gridSchema, `${path}/grid`)).waves).toEqual([
        { name: 'canary', clusters: canary, states: 'D', compliance: 'C' },
        { name: 'prod', clusters: prod, states: 'WWW', compliance: 'NNN' },
      ]);
    });
    expect((await read(schemas.groupedDiffSchema, `${path}/diff?wave=prod`)).groups).toMatchObject([
      { clusters: [prod[0], prod[1]], changes: [{ object: 'ConfigMap shop/web', diff: diffOf('1') }] },
      { clusters: [prod[2]], changes: [{ diff: diffOf('3') }] },
    ]);
    expect((await read(schemas.groupedDiffSchema, `${path}/diff?cluster=${prod[2]}`)).clusters).toBe(1);

    expect(await read(schemas.clusterDetailSchema, `/clusters/${prod[0]}`)).toMatchObject({
      available: 'True',
      labels: { environment: 'prod' },
      policies: [
        {
          name: 'web',
          wave: 'prod',
          rolloutStatus: 'ToApply',
          routes: [{ binding: 'web', placement: 'fleet' }],
          whyRemediation: expect.stringContaining('until wave prod is released'),
          templates: [{ compliant: 'NonCompliant', diffs: [{ diff: diffOf('1') }] }],
        },
      ],
    });
    expect((await read(schemas.clusterPageSchema, `/clusters?search=${fleet.namespace}`)).total).toBe(4);
  });

  it('show policies and sets, point orders to the set, and trigger a re-evaluation', async () => {
    const fleet = await world.fleet({ prod: 1 });
    const base = `/namespaces/${fleet.namespace}`;
    await fleet.apply(configMapPolicy(`${fleet.namespace}/web`, {}));
    await fleet.deploy(object(KINDS.PolicySet, 'base', { spec: { policies: ['web'], ...perGroup() } }));
    await eventually(async () => (await fleet.rollout('web')).status?.reason === 'GovernedBySet');

    const refused = await as('admin').post(`${base}/rollouts/policy-web/pause`, {});
    expectProblem(refused, 409, /policyset-base/);
    await eventually(async () => {
      expect(
        schemas.policySetPageSchema.parse((await as('admin').get(`${base}/policysets`)).body).items,
      ).toMatchObject([
        { name: 'base', rollout: 'policyset-base', policies: ['web'], rolloutStatus: 'Succeeded' },
      ]);
    });
    expect(
      schemas.policyViewSchema.parse((await as('admin').get(`${base}/policies/web`)).body),
    ).toMatchObject({
      remediation: 'enforce',
      templates: [{ kind: 'ConfigurationPolicy', name: 'web' }],
    });
    const { trigger } = (await as('admin').post(`${base}/policies/web/reevaluate`).expect(200)).body;
    expect((await fleet.root('web')).metadata.annotations[ANNOTATIONS.triggerUpdate]).toBe(trigger);
    expectProblem(
      await as('admin').post(`/namespaces/${fleet.all[0]}/policies/${fleet.namespace}.web/reevaluate`),
      404,
    );
  });
});

describe('access', () => {
  it('serves the description that is checked in', async () => {
    const { body } = await restAs(world).get('/openapi.json').expect(200);
    await expect(`${JSON.stringify(body, undefined, 2)}\n`).toMatchFileSnapshot('../../docs/openapi.json');
  });

  it('holds every route to the permission that it declares', async () => {
    const { fleet } = await awaitingApproval({ canary: 1, prod: 1 });
    const { paths } = (await restAs(world).get('/openapi.json')).body;
    const routes = Object.entries(paths).flatMap(([template, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({
        template,
        method,
        needs: operation['x-permission'],
      })),
    );
    expect(routes.length).toBeGreaterThan(20);
    for (const { template, method, needs } of routes.filter(({ needs }) => needs !== 'nothing')) {
      const name = template.includes('/rollouts/')
        ? 'policy-web'
        : template.includes('/v1/clusters/')
          ? fleet.all[0]
          : 'web';
      const path = template
        .replace('/api/v1', '')
        .replace('{namespace}', fleet.namespace)
        .replace('{name}', name);
      expectProblem(await restAs(world)[method](path), 401);
      expectProblem(await restAs(world, 'not-a-token')[method](path), 401);
      if (!needs.startsWith('token')) expectProblem(await as('stranger')[method](path), 403, needs);
      else if (!path.endsWith('/events'))
        expect((await as('stranger')[method](path)).text).not.toContain('policy-web');
    }
  });

  it("shows nothing of another namespace's rollouts, though they share a cluster", async () => {
    const { fleet, path } = await awaitingApproval({ canary: 1, prod: 1 });
    const secret = await world.namespace();
    const hidden = configMapPolicy(`${secret}/hidden`, {});
    await world.apply(
      hidden,
      object(KINDS.ManagedClusterSetBinding, `${secret}/${fleet.namespace}`, {
        spec: { clusterSet: fleet.namespace },
      }),
      object(KINDS.Placement, `${secret}/all`, { spec: {} }),
      binding(hidden, 'all'),
    );
    const cluster = `/clusters/${fleet.all[0]}`;
    await eventually(async () => (await as('admin').get(cluster)).body.policies.length === 2);
    await grant(world, 'tenant', {
      verbs: ['get', 'list'],
      on: [KINDS.PolicyRollout, KINDS.Policy],
      namespace: fleet.namespace,
    });
    await grant(world, 'named', {
      verbs: ['get'],
      namespace: fleet.namespace,
      resourceNames: ['policy-web'],
    });

    const stream = await as('tenant').follow('/events');
    await eventually(() => stream.events.length > 0);
    stream.close();
    const answers = await Promise.all(
      ['/rollouts', '/policies', cluster].map((route) => as('tenant').get(route).expect(200)),
    );
    for (const seen of [...answers.map(({ text }) => text), JSON.stringify(stream.events)]) {
      expect(seen).toContain('web');
      expect(seen).not.toMatch(new RegExp(`${secret}|hidden`));
    }
    expect(answers[2].body.labels).toBeUndefined();
    expectProblem(await as('tenant').get(`/namespaces/${secret}/rollouts/policy-hidden/diff`), 403);
    expectProblem(await as('tenant').post(`${path}/pause`, {}), 403);
    expect((await as('tenant').get(`${path}/access`)).body).toEqual({ orders: [] });
    expect((await as('admin').get(`${path}/access`)).body.orders).toContain('approve');

    await as('named').get(path).expect(200);
    expect((await as('named').get(cluster)).body.policies).toMatchObject([{ name: 'web' }]);
    expectProblem(await as('named').get(`/namespaces/${fleet.namespace}/rollouts`), 403);
    const unseen = await Promise.all(
      [cluster, '/clusters/no-such'].map((route) => as('stranger').get(route)),
    );
    for (const response of unseen) expectProblem(response, 403);
  });

  it("takes a proxy's token, and no order from another site", async () => {
    const viaProxy = await restAs(world)
      .get('/whoami')
      .set('X-Forwarded-Access-Token', world.api.token('reader'));
    expect(viaProxy.body.username).toBe('reader');
    const pause = () => as('admin').post('/namespaces/default/rollouts/policy-web/pause');
    expectProblem(await pause().set('Sec-Fetch-Site', 'cross-site'), 403);
    expectProblem(await pause().set('Origin', 'http://elsewhere.example'), 403);
    expectProblem(await pause().set('Origin', world.hub.url), 404);
  });

  it('answers a bad request with a problem that names the fault', async () => {
    const path = '/namespaces/default/rollouts/policy-none';
    const json = (route, text) => as('admin').post(route, text).type('json');
    const cases = [
      [json(`${path}/approve`, '{"group":'), 400, /JSON/],
      [json(`${path}/approve`, '{"group": "prod"}'), 400, /body\.rolloutUID/],
      [json(`${path}/approve`, '{"group": 7, "rolloutUID": "r"}'), 400, /body\.group/],
      [json(`${path}/pause`, '{"rolloutUid": "r"}'), 400, /rolloutUid/],
      [json(`${path}/pause`, '[]'), 400],
      [json(`${path}/pause`, 'null'), 400],
      [json(`${path}/pause`, `${'['.repeat(8000)}${']'.repeat(8000)}`), 400],
      [
        json(`${path}/pause`, JSON.stringify({ rolloutUID: 'x'.repeat(REST_LIMITS.bodyBytes) })),
        413,
        /16384 bytes/,
      ],
      [json(`${path}/pause`, '{}').set('Content-Encoding', 'gzip'), 415],
      [json(`${path}/pause`, '{}'), 404, /policy-none/],
      [as('admin').get(`${path}/events`), 404],
      [as('admin').get('/namespaces/default/rollouts/%E0%A4%A'), 400],
      [as('admin').get('/namespaces/default/rollouts/a%2Fb'), 400, /name/],
      [as('admin').get('/namespaces/Not_One/rollouts'), 400, /namespace/],
      [as('admin').get(`/rollouts?limit=${REST_LIMITS.maxPageSize + 1}`), 400, /query\.limit/],
      [as('admin').get('/rollouts?limit=1&limit=2'), 400, /query\.limit/],
      [as('admin').get('/rollouts?continue=nonsense'), 400, /continue/],
      [as('admin').get('/rollouts?stauts=Failed'), 400, /stauts/],
      [as('admin').get('/clusters/no-such'), 404],
      [as('admin').get('/nothing-here'), 404],
    ];
    for (const [response, status, detail] of cases) expectProblem(await response, status, detail);
  });

  it('refuses a user who asks too often, and only that user', async () => {
    const refusal = await eventually(async () => {
      const burst = await Promise.all(Array.from({ length: 30 }, () => as('greedy').get('/clusters/none')));
      return burst.find(({ status }) => status === 429) ?? false;
    });
    expectProblem(refusal, 429);
    expect(refusal.headers['retry-after']).toBe('1');
    await as('reader').get('/whoami').expect(200);
  });
});

describe('streams', () => {
  it('send a whole copy, then only what changed, and end with the rollout', async () => {
    const { fleet, path, rolloutUID } = await awaitingApproval();
    const [one, all] = [await as('admin').follow(`${path}/events`), await as('admin').follow('/events')];
    await eventually(() => one.events.length >= 2 && all.events.length >= 1);
    await as('admin').post(`${path}/approve`, { group: 'prod', rolloutUID }).expect(200);

    await eventually(async () => {
      const [{ data: first }, { data: cells }, ...later] = one.events;
      const of = (name) => later.filter(({ event }) => event === name).map(({ data }) => data);
      const [rollout, grid] = [
        of('update').reduce(applyUpdate, first),
        applyCells(
          cells,
          of('cells').flatMap(({ runs }) => runs),
        ),
      ];
      expect(rollout.reason).toBe('Succeeded');
      expect({ ...rollout, now: '' }).toEqual({ ...(await as('admin').get(path)).body, now: '' });
      expect(grid.waves.map(({ states }) => states)).toEqual(['D', 'DDD']);
      expect([...of('rollout'), ...of('grid')]).toEqual([]);
    });

    await world.client.delete(KINDS.Policy, { namespace: fleet.namespace, name: 'web' });
    await one.ended;
    expect(one.events.at(-1)).toMatchObject({ event: 'end', data: { status: 404 } });
    await eventually(() =>
      all.events.some(({ data }) => data.removed?.some(({ namespace }) => namespace === fleet.namespace)),
    );
    all.close();
  });

  it('ping, and stop showing a rollout once the permission or the token has gone', async () => {
    const { fleet, path } = await awaitingApproval({ canary: 1, prod: 1 });
    const { namespace } = fleet;
    const revoke = await grant(world, 'watcher', { verbs: ['get', 'list'], namespace });
    const robot = restAs(world, await world.api.serviceAccountToken(namespace, 'robot'));
    const [one, all, robots] = await Promise.all([
      as('watcher').follow(`${path}/events`),
      as('watcher').follow('/events'),
      robot.follow('/events'),
    ]);
    await Promise.all([revoke(), world.client.delete(KINDS.ServiceAccount, { namespace, name: 'robot' })]);

    await Promise.all([one.ended, robots.ended]);
    expect(one.events.at(-1)).toMatchObject({ event: 'end', data: { status: 403 } });
    expect(robots.events.at(-1)).toMatchObject({ event: 'end', data: { status: 401 } });
    await eventually(() => {
      expect(all.events).toContainEqual({
        event: 'changes',
        data: { changed: [], removed: [{ namespace, name: 'policy-web' }] },
      });
      expect(all.events).toContainEqual({ event: 'ping', data: { now: expect.any(String) } });
    });
    all.close();
  });

  it('are limited for each user, and a closed one frees its place', async () => {
    const follow = () => as('listener').follow('/events');
    const open = await Promise.all(Array.from({ length: REST_LIMITS.streamsPerUser }, follow));
    expect((await follow()).status).toBe(429);
    for (const stream of open) stream.close();
    await eventually(async () => {
      const stream = await follow();
      stream.close();
      return stream.status === 200;
    });
  });
});
