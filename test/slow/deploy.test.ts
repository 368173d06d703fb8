import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent, request } from 'undici';
import { beforeAll, describe, expect, it } from 'vitest';
import { KINDS, ROLLOUT_REASONS, type ConfigMap, type Secret } from '#api';
import { freePort, startRedis, startSentinel, type Cluster } from '#sandbox';
import { answersOk } from '#sandbox/servers/probes';
import { selfSigned } from '../support/certificates.js';
import { chartFolder, helm, HUB_NAMESPACE, install, runPod, uninstall, type Pod } from '../support/charts.js';
import { eventually, isWaiting, mustHave, object, policy, REPOSITORY } from '../support/index.js';
import { resolveTool, tranche, useWorld, yaml, type Fleet } from '../support/index.js';

describe('the charts', () => {
  const monitored = { serviceMonitor: { enabled: true }, alerts: { enabled: true } };
  const ingress = { enabled: true, host: 'gateway.example.com' };
  const withGateway = { database: { urlSecret: 'database' }, gateway: { enabled: true, ingress } };

  it('render gateways with the database, an Ingress, and no token for the API server', async () => {
    const objects = yaml(
      (await helm(['template', 'tranche-hub', chartFolder('tranche-hub')], withGateway)).stdout,
    );
    const named = (name: string) => objects.filter(({ metadata }) => metadata.name === name);
    const podOf = (name: string) => named(name).find(({ kind }) => kind === 'Deployment').spec.template.spec;
    expect(
      named('tranche-gateway')
        .map(({ kind }) => kind)
        .sort(),
    ).toEqual(['Deployment', 'Ingress', 'PodDisruptionBudget', 'Service']);
    expect(podOf('tranche-gateway').automountServiceAccountToken).toBe(false);
    for (const name of ['tranche-hub', 'tranche-gateway'])
      expect(podOf(name).containers[0].env.map((variable) => variable.name)).toContain(
        'TRANCHE_DATABASE_URL',
      );
  });

  it.each([
    ['tranche-hub', monitored],
    ['tranche-hub', withGateway],
    ['tranche-agent', { clusterName: 'c1' }],
    ['tranche-agent', { clusterName: 'c1', hub: { url: 'wss://gateway.example.com', privateCa: true } }],
  ] as const)('%s passes lint, and has the version of the package', async (chart, values) => {
    expect(await helm(['lint', '--strict', chartFolder(chart)], values)).toMatchObject({ code: 0 });
    const { version } = JSON.parse(readFileSync(join(REPOSITORY, 'package.json'), 'utf8'));
    expect((await helm(['show', 'chart', chartFolder(chart)])).stdout).toContain(`appVersion: ${version}\n`);
  });

  it('render monitoring on request, and no queue or budget for one hub alone', async () => {
    const values = { ...monitored, replicas: 1, redis: { mode: 'none' } };
    const { stdout } = await helm(['template', 'tranche-hub', chartFolder('tranche-hub')], values);
    expect(yaml(stdout).map(({ kind }) => kind)).toEqual(
      expect.arrayContaining(['ServiceMonitor', 'PrometheusRule']),
    );
    expect(stdout).not.toMatch(/PodDisruptionBudget|valkey|REDIS/);
  });

  it("give the hub a proxy, and keep the cluster's Services off it", async () => {
    const values = { redis: { mode: 'none' }, proxy: { url: 'http://proxy:3128', noProxy: ['10.0.0.0/8'] } };
    const { stdout } = await helm(['template', 'tranche-hub', chartFolder('tranche-hub')], values);
    expect(
      yaml(stdout).find(({ kind }) => kind === 'Deployment').spec.template.spec.containers[0].env,
    ).toEqual([
      { name: 'HTTPS_PROXY', value: 'http://proxy:3128' },
      { name: 'NO_PROXY', value: '.svc,.cluster.local,10.0.0.0/8' },
    ]);
  });

  it.each([
    ['tranche-hub', { replica: 3 }, /replica/],
    ['tranche-hub', { redis: { mode: 'external' } }, /needs redis.external.urlSecret/],
    ['tranche-hub', { gateway: { enabled: true } }, /needs database.urlSecret/],
    ['tranche-agent', {}, /set clusterName/],
  ] as const)('%s refuses %j', async (chart, values, message) => {
    const outcome = await helm(['template', chart, chartFolder(chart)], values);
    expect(outcome).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  });
});

describe('hub and agent as the charts run them', () => {
  const world = useWorld({ users: { approver: [] } });
  const alertsFile = join(chartFolder('tranche-hub'), 'files/alerts.yaml');
  let managed: Cluster;
  let fleet: Fleet<'canary' | 'prod'>;
  let hubValues: object;
  let certificate: ReturnType<typeof selfSigned>;
  let hub: Pod;
  let agent: Pod;

  async function call({ url }: Pod, path: string, options: object = {}) {
    const dispatcher = new Agent({ connect: { ca: certificate.cert } });
    const { statusCode, body } = await request(url + path, { dispatcher, ...options });
    return { status: statusCode, text: await body.text() };
  }

  const secret = (name: string, stringData: object) => object(KINDS.Secret, name, { stringData });

  beforeAll(async () => {
    [managed, fleet] = await Promise.all([
      world.managed(),
      world.fleet({ canary: 1, prod: 0 }, { leaseDurationSeconds: 10 }),
    ]);
    certificate = selfSigned(world.sandbox.newDirectory('tls'), 'hub');
    hubValues = { tls: { secretName: 'tls' }, policyNamespaces: [fleet.namespace] };
    await install(world.api, 'tranche-hub', hubValues);
    await world.apply(
      secret(`${HUB_NAMESPACE}/tls`, { 'tls.crt': certificate.cert, 'tls.key': certificate.key }),
    );
    const valkey = await runPod(world, world.api, 'tranche-valkey');
    hub = await runPod(world, world.api, 'tranche-hub', {
      'tranche-valkey:6379': `127.0.0.1:${valkey.port}`,
    });

    const joined = await tranche([
      ...[
        'join',
        'prod-1',
        '--kubeconfig',
        world.api.kubeconfig(),
        '--cluster-kubeconfig',
        managed.kubeconfig(),
      ],
      ...['--cluster-set', fleet.namespace, '--label', 'environment=prod'],
    ]);
    expect(joined).toMatchObject({ code: 0 });
    await managed.apply([object(KINDS.Namespace, 'prod-1')]);
    const verbs = ['get', 'list', 'watch', 'create', 'update', 'delete'];
    const rules = [{ apiGroups: [''], resources: ['configmaps', 'secrets'], verbs }];
    await install(managed, 'tranche-agent', { clusterName: 'prod-1', rbac: { clusterAdmin: false, rules } });
    agent = await runPod(world, managed, 'tranche-agent');
    await fleet.placed(2);
  });

  it('roll out a secret through hub templates, prune it, and are refused nothing', async () => {
    const grant = (name: string, role: string, subject: object) =>
      object(KINDS.RoleBinding, name, { roleRef: { kind: 'ClusterRole', name: role }, subjects: [subject] });
    await fleet.apply(
      secret('database', { password: 'hunter2' }),
      object(KINDS.ConfigMap, 'settings', { data: { colour: 'blue' } }),
      object(KINDS.ServiceAccount, 'reader'),
      object(KINDS.ClusterRole, 'configmaps', {
        rules: [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'list', 'watch'] }],
      }),
      grant('reader', 'configmaps', { kind: 'ServiceAccount', name: 'reader' }),
      grant('approver', 'tranche:approver', { kind: 'User', name: 'approver' }),
    );
    const colour = `{{hub fromConfigMap "${fleet.namespace}" "settings" "colour" hub}}`;
    const settings = (name: string) => object(KINDS.ConfigMap, `default/${name}`, { data: { colour } });
    const password = '{{hub fromSecret "" "database" "password" hub}}';
    const wanted = [settings('web'), object(KINDS.Secret, 'default/web', { data: { password } })];
    await fleet.deploy(
      policy('web', [mustHave('web', wanted, { pruneObjectBehavior: 'DeleteIfCreated' })], {
        rolloutStrategy: {
          type: 'ManualPerGroup',
          manualPerGroup: { mandatoryDecisionGroups: [{ groupName: 'canary' }] },
        },
      }),
    );
    await fleet.deploy(
      policy('as-reader', [mustHave('as-reader', [settings('as-reader')])], {
        hubTemplateOptions: { serviceAccountName: 'reader' },
      }),
    );
    const onCluster = <T extends ConfigMap>(kind: 'Secret' | 'ConfigMap', name = 'web') =>
      managed.client.get<T>(KINDS[kind], { namespace: 'default', name });

    const { rolloutUID } = await eventually(async () => {
      const { status } = await fleet.rollout('web');
      expect(status?.reason).toBe('WaitingForApproval');
      return status!;
    });
    await eventually(async () => isWaiting(await fleet.replica('web', 'prod-1')));
    expect(await onCluster('Secret')).toBeUndefined();
    const approval = await call(hub, `/api/v1/namespaces/${fleet.namespace}/rollouts/policy-web/approve`, {
      method: 'POST',
      headers: { authorization: `Bearer ${world.api.token('approver')}`, 'content-type': 'application/json' },
      body: JSON.stringify({ group: 'prod', rolloutUID }),
    });
    expect(approval.status).toBeLessThan(300);
    for (const name of ['web', 'as-reader']) {
      await eventually(async () =>
        expect((await fleet.root(name)).status).toMatchObject({ rolloutStatus: 'Succeeded' }),
      );
      expect((await onCluster('ConfigMap', name))?.data).toEqual({ colour: 'blue' });
    }
    expect((await onCluster<Secret>('Secret'))?.data).toEqual({ password: btoa('hunter2') });

    await eventually(() => fleet.get(KINDS.Lease, 'managed-cluster-lease', fleet.clusters.canary[0]));
    const doctor = await tranche(['doctor', '--kubeconfig', world.api.kubeconfig(), '--hub-url', hub.url], {
      env: { NODE_EXTRA_CA_CERTS: certificate.certFile, TRANCHE_REDIS_URL: hub.env.TRANCHE_REDIS_URL },
    });
    expect(doctor.stdout).not.toMatch(/^(problem|skipped)/m);
    expect(doctor).toMatchObject({ code: 0, stdout: expect.stringMatching(/^ok +redis/m) });

    await world.client.delete(KINDS.Policy, { namespace: fleet.namespace, name: 'web' });
    await eventually(async () => (await onCluster('Secret')) === undefined);
    for (const pod of [hub, agent]) {
      const { text } = await call(pod, '/metrics');
      expect(text).toMatch(/^tranche_api_requests_total.*code="200"/m);
      expect(text.match(/^tranche_api_requests_total.*code="40[13]".*/gm)).toBeNull();
    }
  });

  it('have alert rules that Prometheus loads, on metrics and reasons that exist', async () => {
    const rules = readFileSync(alertsFile, 'utf8');
    const { text } = await call(hub, '/metrics');
    for (const metric of rules.match(/tranche_\w+/g)!) expect(text).toContain(`# TYPE ${metric} `);
    const reasons = /reason=~"(.*?)"/.exec(rules)![1]!.split('|');
    expect(Object.keys(ROLLOUT_REASONS)).toEqual(expect.arrayContaining(reasons));

    const folder = world.sandbox.newDirectory('prometheus');
    const address = `127.0.0.1:${await freePort()}`;
    writeFileSync(join(folder, 'config.yaml'), JSON.stringify({ rule_files: [alertsFile] }));
    const prometheus = await world.sandbox.start({
      name: 'prometheus',
      command: await resolveTool('prometheus'),
      args: [
        `--config.file=${folder}/config.yaml`,
        `--storage.tsdb.path=${folder}`,
        `--web.listen-address=${address}`,
      ],
      isReady: () => answersOk(`http://${address}/-/ready`),
    });
    const loaded = await (await fetch(`http://${address}/api/v1/rules`)).text();
    expect(loaded.match(/"type":"alerting"/g)).toHaveLength(rules.match(/- alert:/g)!.length);
    await prometheus.kill();
  });

  it("keep Valkey's password through an upgrade", async () => {
    await install(world.api, 'tranche-hub', { ...hubValues, replicas: 3 });
    const kept = await world.client.get<Secret>(KINDS.Secret, {
      namespace: HUB_NAMESPACE,
      name: 'tranche-valkey',
    });
    expect(atob(kept!.data!.password!)).toBe(hub.env.VALKEY_PASSWORD);
  });

  it('work with an outside Redis and Sentinel that want TLS and a password', async () => {
    const [port, sentinelPort] = [await freePort(), await freePort()];
    const { certFile, keyFile, cert } = certificate;
    const tls = [`tls-cert-file ${certFile}`, `tls-key-file ${keyFile}`, `tls-ca-cert-file ${certFile}`];
    const flags = [...tls, `tls-port ${port}`, 'tls-auth-clients no', 'requirepass p@ss'];
    await startRedis(
      world.sandbox,
      flags.flatMap((line) => `--${line}`.split(' ')),
    );
    await startSentinel(world.sandbox, [
      ...[...tls, `tls-port ${sentinelPort}`, 'tls-auth-clients no', 'tls-replication yes'],
      ...[`sentinel monitor jobs 127.0.0.1 ${port} 1`, 'sentinel auth-pass jobs p@ss'],
    ]);
    await world.apply(
      secret(`${HUB_NAMESPACE}/redis`, {
        url: 'rediss://:p%40ss@jobs',
        sentinels: `rediss://127.0.0.1:${sentinelPort}`,
        'ca.crt': cert,
      }),
    );
    await hub.service.stop();
    const external = { urlSecret: 'redis', sentinelsSecret: 'redis', caSecret: 'redis' };
    await install(world.api, 'tranche-hub', { ...hubValues, redis: { mode: 'external', external } });
    hub = await runPod(world, world.api, 'tranche-hub');

    await fleet.apply(object(KINDS.ConfigMap, 'settings', { data: { colour: 'green' } }));
    await eventually(async () => {
      const found = await managed.client.get<ConfigMap>(KINDS.ConfigMap, {
        namespace: 'default',
        name: 'as-reader',
      });
      expect(found?.data).toEqual({ colour: 'green' });
    });
  });

  it('leave policies and replicas behind when they are uninstalled', async () => {
    await Promise.all([hub.service.stop(), agent.service.stop()]);
    await Promise.all([uninstall(world.api, 'tranche-hub'), uninstall(managed, 'tranche-agent')]);
    expect(await fleet.replica('as-reader', 'prod-1')).toBeDefined();
    expect(await managed.client.list(KINDS.ConfigurationPolicy, { namespace: 'prod-1' })).toHaveLength(1);
  });
});
