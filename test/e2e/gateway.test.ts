import { beforeAll, expect, it } from 'vitest';
import { KINDS, LABELS, stampOf, type ManagedCluster } from '#api';
import { MEMBERSHIP } from '#protocol/gateway';
import { freePort, startPostgres, type Cluster, type Postgres } from '#sandbox';
import {
  eventually,
  kubectl,
  mustHave,
  object,
  perGroup,
  policy,
  tranche,
  useWorld,
} from '../support/index.js';

const world = useWorld({ users: { nobody: [], reader: [] } });
let postgres: Postgres, managed: Cluster, url: string;

beforeAll(async () => {
  [postgres, managed] = await Promise.all([
    startPostgres(world.sandbox),
    world.managed('managed', { controllers: [] }),
  ]);
  const port = await freePort();
  url = `ws://127.0.0.1:${port}`;
  world.hub = await world.startHub({ gateway: { databaseUrl: postgres.url, port } });
});

const command = (...args: string[]) => tranche([...args, '--kubeconfig', world.api.kubeconfig()]);
const rest = (path: string, user?: string) =>
  fetch(`${world.hub.url}/api/v1/${path}`, { headers: { authorization: `Bearer ${world.api.token(user)}` } });
const rows = async (cluster: string) =>
  (await (await rest(`gateway-replicas?cluster=${cluster}`)).json()).items;
const managedCluster = (name: string) => world.client.get<ManagedCluster>(KINDS.ManagedCluster, { name });

it(
  'runs one rollout over both transports, through a restore, a move each way and an unjoin',
  { timeout: 600_000 },
  async () => {
    const fleet = await world.fleet({ canary: 0, prod: 1 }, { script: false, placement: {} });
    const { namespace } = fleet;
    const [edge, prod] = ['edge', fleet.clusters.prod[0]];
    const dialling = async (cluster: string, ...flags: string[]) => {
      const { stdout, stderr, code } = await command(
        'join',
        cluster,
        '--gateway',
        url,
        '--print',
        'token',
        ...flags,
      );
      expect(code, stderr).toBe(0);
      // Both agents share one API server.
      return { on: managed, gateway: { url, token: stdout }, args: ['--hub-key-secret', cluster] };
    };
    const deploy = (names: string[], minSuccessTime: string) => {
      const data = { password: '{{hub fromSecret "" "login" "password" hub}}' };
      const secrets = names.map((name) =>
        object(KINDS.Secret, `default/${name}-{{hub .ManagedClusterName hub}}`, { data }),
      );
      const template = mustHave('web', secrets, { pruneObjectBehavior: 'DeleteAll' });
      return fleet.deploy(policy(`${namespace}/web`, [template], perGroup({ minSuccessTime })));
    };
    const made = (name: string, cluster: string) =>
      managed.client.get(KINDS.Secret, { namespace: 'default', name: `${name}-${cluster}` });
    const succeeds = () =>
      eventually(
        async () => {
          expect((await fleet.rollout('web')).status.rolloutStatus).toBe('Succeeded');
          const { metadata, status } = await fleet.root('web');
          expect(status.conditions).toContainEqual(
            expect.objectContaining({
              type: 'RolledOut',
              status: 'True',
              observedGeneration: metadata.generation,
            }),
          );
          expect(status.status.map(({ compliant }) => compliant)).toEqual(['Compliant', 'Compliant']);
        },
        { timeoutMs: 120_000 },
      );

    // A canary behind the gateway joins with a token, and says what it is.
    await managed.apply([object(KINDS.ClusterClaim, 'region', { spec: { value: 'north' } })]);
    const edgeAgent = await world.startAgent(
      edge,
      await dialling(edge, '-l', `environment=canary,${LABELS.clusterSet}=${namespace}`),
    );
    let prodAgent = await world.startAgent(prod, { on: managed });
    await eventually(
      async () => {
        const { metadata, status } = await managedCluster(edge);
        expect(Object.keys(metadata.annotations).sort()).toEqual([MEMBERSHIP.agentKey, MEMBERSHIP.transport]);
        expect(status.clusterClaims).toEqual([{ name: 'region', value: 'north' }]);
        expect(status.conditions).toContainEqual(
          expect.objectContaining({ reason: 'ManagedClusterAvailable' }),
        );
      },
      { timeoutMs: 120_000 },
    );
    await fleet.placed(2);
    expect(await world.client.get(KINDS.Namespace, { name: edge })).toBeUndefined();
    const viaHub = ['--rest-url', world.hub.url, '--rest-token', world.api.token()];
    const explained = await command('explain', `cluster/${edge}`, '-o', 'json', ...viaHub);
    expect(JSON.parse(explained.stdout)).toMatchObject({ agent: { kind: 'Tranche' }, policies: [] });

    // It holds prod for as long as it soaks. The database has neither its secret nor the key to it.
    const password = btoa('correct horse');
    await fleet.apply(object(KINDS.Secret, 'login', { data: { password } }));
    await deploy(['first'], '1h');
    await eventually(async () => expect((await rows(edge))[0].status.rolloutStatus).toBe('Succeeded'));
    expect((await made('first', edge)).data).toEqual({ password });
    expect([await made('first', prod), await fleet.replica('web', edge)]).toEqual([undefined, undefined]);
    const { data: keys } = await fleet.get(KINDS.Secret, 'policy-encryption-key', edge);
    const dump = await postgres.run('pg_dump', [postgres.url]);
    expect([password, keys.key, keys.seed].filter((secret) => dump.includes(secret))).toEqual([]);
    await deploy(['first'], '1s');
    await succeeds();

    // The command and REST answer for both.
    const reach = ['-n', namespace, ...viaHub];
    expect((await command('get', 'replicas', '-n', namespace)).stderr).toContain('pass --rest-url');
    const listed = (await command('get', 'replicas', 'web', ...reach)).stdout.split('\n');
    expect(listed[1]).toMatch(/^edge .* Release .* Compliant +gateway$/);
    expect(listed[2]).toMatch(/ Release .* Compliant +kubernetes$/);
    const verdicts = ({ items }) => items.map(({ cluster, verdict }) => `${cluster} ${verdict}`).sort();
    const expected = [`${edge} Compliant`, `${prod} Compliant`];
    expect(verdicts(JSON.parse((await command('compliance', '-o', 'json', ...reach)).stdout))).toEqual(
      expected,
    );
    expect(verdicts(await (await rest(`namespaces/${namespace}/compliance`)).json())).toEqual(expected);
    expect(await (await rest(`clusters/${edge}`)).json()).toMatchObject({
      lastHeartbeatAt: expect.any(String),
      policies: [{ name: 'web', compliant: 'Compliant' }],
    });
    expect((await rest(`gateway-replicas?cluster=${edge}`, 'nobody')).status).toBe(403);

    // What leaves the gateway's clusters out says so.
    await kubectl(world.api, [
      'create',
      'clusterrole',
      'reader',
      '--verb=list',
      `--resource=${KINDS.Policy.plural}`,
    ]);
    await kubectl(world.api, [
      'create',
      'clusterrolebinding',
      'reader',
      '--clusterrole=reader',
      '--user=reader',
    ]);
    const asReader = (...args: string[]) =>
      tranche(['get', 'replicas', '-A', ...args, '--kubeconfig', world.api.kubeconfig('reader')]);
    await eventually(async () => expect((await asReader()).stderr).toContain('a gateway is left out'));
    expect(await asReader('--cluster', prod)).toMatchObject({ code: 0, stderr: '' });
    expect((await command('doctor')).stdout).toMatch(/^skipped +agents +That leaves out edge,/m);
    const examined = (
      await command('doctor', '--database-url', postgres.url, '--gateway-url', url, ...viaHub)
    ).stdout;
    expect(examined).toMatch(/^ok +database +It answers[^]*^ok +gateways .* takes connections/m);
    expect(examined).not.toMatch(/^skipped +agents/m);

    // A back-up from before the second Secret would have the canary prune it.
    await postgres.run('pg_dump', ['--format=custom', '--file=backup', postgres.url]);
    await deploy(['first', 'second'], '1s');
    await succeeds();
    const [second, [lost]] = [await made('second', edge), await rows(edge)];
    await postgres.run('pg_restore', ['--clean', '--single-transaction', '--dbname', postgres.url, 'backup']);
    await eventually(
      async () => {
        const [{ metadata, status }] = await rows(edge);
        expect(metadata.annotations['tranche.dev/revision']).toBe(
          lost.metadata.annotations['tranche.dev/revision'],
        );
        expect(status.rolloutStatus).toBe('Succeeded');
      },
      { timeoutMs: 120_000 },
    );
    await succeeds();
    await eventually(() => expect(world.hub.service.logs()).toContain('the database has gone back in time'));
    expect((await made('second', edge)).metadata.uid).toBe(second.metadata.uid);

    // Each moves to the other transport, with no new stamp.
    const [onEdge] = await rows(edge);
    const [onProd, { status: record }] = [await fleet.replica('web', prod), await fleet.rollout('web')];
    await Promise.all([edgeAgent.stop(), prodAgent.stop()]);
    const flags = await dialling(prod);
    prodAgent = await world.startAgent(prod, { ...flags, args: [...flags.args, '--hub-key-lifetime', '2s'] });
    expect((await command('join', edge, '--print', 'kubeconfig')).code).toBe(0);
    await world.startAgent(edge, { on: managed });
    await eventually(async () => {
      expect([await rows(edge), await fleet.replica('web', prod)]).toEqual([[], undefined]);
      const moved = [await fleet.replica('web', edge), ...(await rows(prod))];
      expect(moved.map(stampOf)).toEqual([onEdge, onProd].map(stampOf));
      expect(moved.map(({ status }) => status.compliant)).toEqual(['Compliant', 'Compliant']);
    });
    await eventually(() => expect(prodAgent.logs()).toContain('rotated the key for the hub'), {
      timeoutMs: 120_000,
    });
    await succeeds();
    expect((await fleet.rollout('web')).status.rolloutUID).toBe(record.rolloutUID);
    await deploy(['first', 'second', 'third'], '0s');
    await eventually(async () => expect((await made('third', prod)).data).toEqual({ password }));

    // An unjoin closes the socket, and leaves the cluster as it is.
    const logged = prodAgent.logs().length;
    expect((await command('unjoin', prod)).stdout).toContain('Revoked the credential');
    await eventually(() =>
      expect(prodAgent.logs().slice(logged)).toContain('the hub does not know this key'),
    );
    await eventually(async () => expect(await rows(prod)).toEqual([]));
    expect(await made('second', prod)).toBeDefined();

    // Without its database the hub stands still, and says so wherever a user asks.
    postgres.service.signal('SIGINT');
    const reason = 'cannot use the database';
    await eventually(async () =>
      expect((await command('status', 'web', '-n', namespace)).stdout).toContain(`stopped work: ${reason}`),
    );
    expect((await command('wait', 'absent', '--timeout', '0s')).stderr).toContain(reason);
    expect((await (await rest('whoami')).json()).standstill).toContain(reason);
  },
);
