import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { freePort } from '#sandbox';
import { consistently, eventually, perGroup, resolveTool, useHub } from '../support/index.js';
import { NEVER, secret, startReceiver } from '../support/receiver.js';
import { stage } from '../support/stage.js';

const world = useHub({ hub: { env: { TRANCHE_ALLOW_HOST: 'unused.invalid, 127.0.0.1' } } });
const TWO = { canary: 1, prod: 1 };

const checked = (checks, settings = {}) =>
  perGroup(settings, { checks: checks.map((check) => ({ name: 'health', interval: '1s', ...check })) });

const results = async (fleet) => (await fleet.rollout('web')).status?.checks ?? [];

async function startPrometheus(exporterUrl) {
  const folder = world.sandbox.newDirectory('prometheus');
  const job = {
    job_name: 'shop',
    scrape_interval: '500ms',
    static_configs: [{ targets: [new URL(exporterUrl).host] }],
  };
  writeFileSync(join(folder, 'config.yaml'), JSON.stringify({ scrape_configs: [job] }));
  const address = `127.0.0.1:${await freePort()}`;
  await world.sandbox.start({
    name: 'prometheus',
    command: await resolveTool('prometheus'),
    args: [
      `--config.file=${folder}/config.yaml`,
      `--storage.tsdb.path=${folder}`,
      `--web.listen-address=${address}`,
    ],
    isReady: async () => (await fetch(`http://${address}/-/ready`)).ok,
  });
  return `http://${address}`;
}

describe.concurrent('checks', () => {
  it('hold a wave until every sample of a real Prometheus is in bounds', async (context) => {
    const fleet = await stage(world, context, { canary: 2, prod: 1 });
    const [first, second, prod] = fleet.all;
    const ratios = { [first]: 0.001, [second]: 0.25, [prod]: 0.002, elsewhere: 1 };
    const exporter = await startReceiver(context);
    exporter.answer = () => {
      const lines = Object.entries(ratios).map(
        ([cluster, ratio]) => `errors{cluster="${cluster}"} ${ratio}\n`,
      );
      return { status: 200, body: lines.join('') };
    };
    const url = await startPrometheus(exporter.url);
    const errors = { prometheus: { url, query: 'errors{cluster=~"$(clusters)"}', max: 0.01 } };
    const answers = {
      'vector(0) / 0': 'a sample is NaN, infinite or not a number',
      'vector(1) / 0': 'a sample is NaN, infinite or not a number',
      no_such_metric: 'the query gave no samples',
      'rate(': 'Prometheus refused the query: bad_data',
      'errors[1m]': 'the query must give an instant vector or a scalar',
      '1 - 2': '-1 is below min 0',
      [`vector(7) # ${'long '.repeat(800)}`]: '7 is in bounds',
      [`label_replace(vector(1), "a", '$(wave)', "", "") and on(a) absent(x{a="canary"})`]: '1 is in bounds',
    };
    const others = Object.keys(answers).map((query, index) => ({
      name: `q${index}`,
      prometheus: { url, query, min: 0 },
    }));

    await fleet.deployConfigMap('web', { version: 'v1' }, checked([errors, ...others]));
    await eventually(async () =>
      expect((await results(fleet)).map(({ name, message }) => `${name} ${message}`).sort()).toEqual([
        'health 0.25 is above max 0.01 (2 samples)',
        ...Object.values(answers).map((message, index) => `q${index} ${message}`),
      ]),
    );
    expect((await results(fleet)).filter(({ result }) => result === 'Passed')).toHaveLength(2);

    await fleet.deployConfigMap('web', { version: 'v1' }, checked([errors]));
    expect((await fleet.reaches('CheckFailed')).message).toContain(
      '(canary) fails check health: 0.25 is above',
    );
    expect(fleet.enforced(prod)).toEqual([]);
    ratios[second] = 0.01;
    await fleet.reaches('Succeeded');
    expect(fleet.enforced(prod)).toEqual(['v1']);
  });

  it('run through the soak, and again for earlier waves before a later one opens', async (context) => {
    const fleet = await stage(world, context, TWO);
    const [canary, prod] = fleet.all;
    const server = await startReceiver(context);
    const check = { secretName: 'probe', http: { url: `${server.url}/$(policy)/$(wave)`, method: 'POST' } };
    const soakFor = (minSuccessTime) => {
      const spec = checked([check], { minSuccessTime });
      spec.rolloutStrategy.requireApproval = ['prod'];
      return fleet.deployConfigMap('web', { version: 'v1' }, spec);
    };
    await fleet.apply(secret('probe', { token: 'open-sesame\n' }));
    await soakFor('1h');
    await eventually(() => server.requests.length >= 2);
    await soakFor('0s');
    await fleet.reaches('WaitingForApproval');

    expect(server.requests[0]).toMatchObject({
      path: '/web/canary',
      headers: { authorization: 'Bearer open-sesame' },
      json: {
        check: 'health',
        namespace: fleet.namespace,
        rollout: 'policy-web',
        group: 'canary',
        clusters: [canary],
      },
    });
    server.answer = () => ({ status: 500, body: 'a stack trace' });
    await fleet.order((bound) => ({ approvals: [{ group: 'prod', ...bound }] }));
    expect((await fleet.reaches('CheckFailed')).message).toMatch(/health: HTTP 500, expected 2xx$/);
    expect(fleet.enforced(prod)).toEqual([]);
    server.answer = () => 204;
    await fleet.reaches('Succeeded');
  });

  it('fail, and call nobody, without an allowed host or their own Secret', async (context) => {
    const fleet = await stage(world, context, TWO);
    const server = await startReceiver(context);
    const { url } = server;
    const byName = url.replace('127.0.0.1', 'localhost');
    const elsewhere = await world.namespace();
    await world.apply(secret(`${elsewhere}/theirs`, { token: 'theirs' }));
    const checks = [
      { name: 'a', http: { url: byName } },
      { name: 'b', http: { url }, secretName: 'theirs' },
      { name: 'c', http: { url }, secretName: `../../${elsewhere}/secrets/theirs` },
      { name: 'd', http: { url: `${url}/$(wav)` } },
    ];
    await fleet.deployConfigMap('web', { version: 'v1' }, checked(checks));

    await eventually(async () =>
      expect(
        (await results(fleet)).map(({ name, result, message }) => `${name} ${result}: ${message}`).sort(),
      ).toEqual([
        `a Failed: ${new URL(byName).host} is not allowed; add it to the hub's --allow-host`,
        `b Failed: Secret theirs does not exist in namespace ${fleet.namespace}`,
        `c Failed: secretName must be the name of a Secret in namespace ${fleet.namespace}`,
        expect.stringContaining('d Failed: $(wav) is unknown'),
      ]),
    );
    expect(server.requests).toEqual([]);
    expect(fleet.enforced(fleet.clusters.prod[0])).toEqual([]);
  });

  it.for([
    ['a new rollout', 'v2', '/'],
    ['a new definition', 'v1', '/stricter'],
  ])('drop a pass that arrives after %s', async ([, version, path], context) => {
    const fleet = await stage(world, context, TWO);
    const server = await startReceiver(context);
    let pass;
    const late = new Promise((resolve) => (pass = resolve));
    server.answer = () => (server.requests.length === 1 ? late : 500);
    const deploy = (data, at) =>
      fleet.deployConfigMap('web', data, checked([{ http: { url: server.url + at } }]));
    await deploy({ version: 'v1' }, '/');
    await eventually(() => server.requests.length === 1);

    await deploy({ version }, path);
    await eventually(async () => (await fleet.rollout('web')).status.owners[0].generation === 2);
    pass(200);
    await fleet.reaches('CheckFailed');
    expect(fleet.enforced(fleet.clusters.prod[0])).toEqual([]);
    const { timeline } = (await fleet.rollout('web')).status;
    expect(timeline.map(({ type }) => type)).not.toContain('WavePassed');
  });
});

it('runs a check one at a time, and again if its hub stops before the answer', async (context) => {
  const fleet = await stage(world, context, TWO);
  const server = await startReceiver(context);
  server.answer = () => NEVER;
  await fleet.deployConfigMap('web', { version: 'v1' }, checked([{ http: { url: server.url } }]));
  await eventually(() => server.requests.length > 0);
  await fleet.order(() => ({ paused: false }));
  await consistently(() => server.requests.length === 1);

  await world.hub.service.stop();
  expect((await results(fleet)).map(({ result }) => result)).not.toContain('Passed');
  server.answer = () => 200;
  await world.hub.service.start();
  await fleet.reaches('Succeeded');
});
