import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createConnection } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { afterAll, afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { KINDS } from '#api';
import { Discovery, Informer, isAlreadyExists, isConflict, KubeClient } from '#kube';
import { freePort } from '#sandbox';
import { selfSigned } from '../support/certificates.js';
import { FaultProxy, writeKubeconfig } from '../support/fault-proxy.js';
import { eventually, object, useWorld } from '../support/index.js';

const folder = mkdtempSync(join(tmpdir(), 'tranche-client-'));
const save = (name, text, mode = 0o600) => (
  writeFileSync(join(folder, name), text, { mode }),
  join(folder, name)
);
const [carol, dave] = [selfSigned(folder, 'carol'), selfSigned(folder, 'dave')];
const world = useWorld({
  crds: false,
  users: { alice: [], bob: [] },
  args: [`--client-ca-file=${save('clients.crt', carol.cert + dave.cert)}`],
});
const { ConfigMap } = KINDS;

let proxy: FaultProxy;
let client: KubeClient;
let namespace: string;
const configMap = (name, data = {}) => object(ConfigMap, `${namespace}/${name}`, { data });

beforeEach(async () => {
  proxy = await FaultProxy.start(world.api);
  client = KubeClient.fromKubeconfig({ kubeconfig: proxy.kubeconfig() });
  namespace = await world.namespace();
});
afterEach(async () => {
  vi.restoreAllMocks();
  await client.close();
  await proxy.stop();
});
afterAll(() => rmSync(folder, { recursive: true }));

describe('requests', () => {
  it('writes under preconditions', async () => {
    const first = await client.create(ConfigMap, configMap('a'));
    await expect(client.create(ConfigMap, configMap('a'))).rejects.toSatisfy(isAlreadyExists);
    await client.update(ConfigMap, { ...first, data: { n: '2' } });
    await expect(client.update(ConfigMap, first)).rejects.toSatisfy(isConflict);
    const { uid, resourceVersion } = first.metadata;
    const stale = client.delete(ConfigMap, first.metadata, { preconditions: { resourceVersion } });
    await expect(stale).rejects.toSatisfy(isConflict);
    expect(await client.delete(ConfigMap, first.metadata, { preconditions: { uid } })).toBe(true);
    expect(await client.delete(ConfigMap, first.metadata)).toBe(false);
    expect(await client.get(ConfigMap, first.metadata)).toBeUndefined();
  });

  it('patches by apply, merge and JSON Patch', async () => {
    const ref = { namespace, name: 'a' };
    await client.patch(ConfigMap, ref, configMap('a', { apply: '1' }), { type: 'apply' });
    expect(await client.withoutReplies().patch(ConfigMap, ref, { data: { merge: '2' } })).toBeUndefined();
    const patched = await client.patch(ConfigMap, ref, [{ op: 'add', path: '/data/json', value: '3' }]);
    expect(patched).toMatchObject({ data: { apply: '1', merge: '2', json: '3' } });
  });

  it('changes nothing in a dry run, and refuses unknown fields when strict', async () => {
    const kept = await client.create(ConfigMap, configMap('kept'));
    await client.create(ConfigMap, configMap('tried'), { dryRun: true });
    await client.delete(ConfigMap, kept.metadata, { dryRun: true });
    const misspelt = client.create(ConfigMap, { ...configMap('b'), dta: {} }, { fieldValidation: 'Strict' });
    await expect(misspelt).rejects.toThrow('unknown field "dta"');
    expect(await client.list(ConfigMap, { namespace })).toEqual([kept]);
  });

  it('lists every page, reusing its connections, and can leave out all but metadata', async () => {
    for (const name of 'abcde') await world.client.create(ConfigMap, configMap(name, { big: 'text' }));
    const items = await client.list(ConfigMap, { namespace, pageSize: 1, metadataOnly: true });
    expect(items.map((item) => item.metadata.name).join('')).toBe('abcde');
    expect(items[0]).toEqual({ apiVersion: 'v1', kind: 'ConfigMap', metadata: expect.anything() });
    expect(proxy.requests).toHaveLength(5);
    expect(proxy.connectionCount).toBeLessThanOrEqual(2);
  });

  it('keeps an odd name a name', async () => {
    const role = await client.create(KINDS.Role, object(KINDS.Role, `${namespace}/a:b ?watch=1#é`));
    expect(await client.get(KINDS.Role, role.metadata)).toEqual(role);
  });

  it('waits as long as a 429 asks, and then writes', async () => {
    proxy.inject({ status: 429, retryAfterSeconds: 1 }, { times: 1 });
    await client.create(ConfigMap, configMap('a'));
    expect(proxy.requests[1].atMs - proxy.requests[0].atMs).toBeGreaterThan(990);
  });

  it('repeats a read that got no answer, but never a write', async () => {
    proxy.inject('cut', { times: 1 });
    await expect(client.create(ConfigMap, configMap('a'))).rejects.toMatchObject({ status: 0 });
    proxy.inject('cut', { times: 1 });
    expect(await client.list(ConfigMap, { namespace })).toEqual([]);
  });

  it('gives up on a silent server, and works again afterwards', async () => {
    proxy.inject('silent', { times: 1 });
    await expect(client.list(ConfigMap, { timeoutMs: 300 })).rejects.toMatchObject({ reason: 'Timeout' });
    proxy.heal();
    expect(await client.list(ConfigMap, { namespace })).toEqual([]);
  });

  it('never sends a write that was aborted while it waited for a connection', async () => {
    const stop = new AbortController();
    const write = client.create(ConfigMap, configMap('a'), { signal: stop.signal });
    process.nextTick(() => stop.abort(new Error('lost the lock')));
    await expect(write).rejects.toThrow('lost the lock');
    await client.list(ConfigMap, { namespace });
    expect(proxy.requests.map(({ method }) => method)).toEqual(['GET']);
  });

  it("takes neither a proxy's 404 nor a missing CRD for a missing object", async () => {
    await expect(client.get(KINDS.Policy, { namespace, name: 'a' })).rejects.toThrow('tranche crds');
    proxy.inject({ status: 404 });
    await expect(client.get(ConfigMap, { namespace, name: 'a' })).rejects.toMatchObject({
      reason: 'NotServed',
    });
  });

  it('names a server that it cannot reach', async () => {
    const server = `https://127.0.0.1:${await freePort()}`;
    await expect(connect({}, { server }).list(ConfigMap)).rejects.toThrow(
      `cannot reach the API server at ${server}`,
    );
  });
});

function connect(user, cluster: object = { 'certificate-authority': save('ca.crt', world.api.ca) }) {
  writeKubeconfig(join(folder, 'kubeconfig'), { server: world.api.url, ...cluster }, user);
  const connected = KubeClient.fromKubeconfig({ kubeconfig: join(folder, 'kubeconfig') });
  onTestFinished(() => connected.close());
  return connected;
}

describe('authentication', () => {
  const whoIs = async (someone) => {
    const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
    return (await someone.request({ method: 'POST', path, body: {} })).status.userInfo.username;
  };
  const letAMinutePass = () => {
    const now = performance.now.bind(performance);
    vi.spyOn(performance, 'now').mockImplementation(() => now() + 60_000);
  };
  const plugIn = (status) => {
    const reply = `{ ...JSON.parse(process.env.KUBERNETES_EXEC_INFO), status: ${JSON.stringify(status)} }`;
    save('plug-in', `#!${process.execPath}\nconsole.log(JSON.stringify(${reply}))`, 0o700);
    return { exec: { apiVersion: 'client.authentication.k8s.io/v1', command: './plug-in' } };
  };

  it('reads a token file again, at once if the server refuses the old token', async () => {
    save('token', 'expired');
    const someone = connect({ tokenFile: 'token' });
    await expect(whoIs(someone)).rejects.toThrow('refused the credentials');
    save('token', `${world.api.token('alice')}\n`);
    await eventually(async () => expect(await whoIs(someone)).toBe('alice'), { timeoutMs: 20_000 });
    save('token', world.api.token('bob'));
    letAMinutePass();
    expect(await whoIs(someone)).toBe('bob');
  });

  it('leaves its old connections when its certificate is rotated', async () => {
    const files = {
      'client-certificate': save('tls.crt', carol.cert),
      'client-key': save('tls.key', carol.key),
    };
    const someone = connect(files);
    expect(await whoIs(someone)).toBe('carol');
    save('tls.crt', dave.cert);
    save('tls.key', dave.key);
    letAMinutePass();
    expect(await whoIs(someone)).toBe('dave');
  });

  it('does not lend its certificate to a borrowed token', async () => {
    const someone = connect({
      'client-certificate-data': btoa(carol.cert),
      'client-key-data': btoa(carol.key),
    });
    expect(await whoIs(someone)).toBe('carol');
    expect(await whoIs(someone.withToken(world.api.token('bob')))).toBe('bob');
    await expect(whoIs(someone.withToken('wrong'))).rejects.toMatchObject({ status: 401 });
  });

  it('takes a token or a certificate from an exec plug-in', async () => {
    expect(await whoIs(connect(plugIn({ token: world.api.token('alice') })))).toBe('alice');
    expect(await whoIs(connect(plugIn({ clientCertificateData: dave.cert, clientKeyData: dave.key })))).toBe(
      'dave',
    );
    await expect(whoIs(connect({ exec: { command: './absent' } }))).rejects.toThrow(/no credentials.*absent/);
  });

  it("uses a pod's service account", async () => {
    save('token', await world.api.serviceAccountToken(namespace, 'robot'));
    save('ca.crt', world.api.ca);
    save('namespace', namespace);
    const { hostname, port } = new URL(world.api.url);
    const env = { HOME: folder, KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
    const pod = KubeClient.fromKubeconfig({ env, serviceAccountFolder: folder });
    onTestFinished(() => pod.close());
    expect(await whoIs(pod)).toBe(`system:serviceaccount:${namespace}:robot`);
    expect(pod.defaultNamespace).toBe(namespace);
  });

  it("tunnels through the kubeconfig's proxy-url", async () => {
    const tunnels = [];
    const gateway = createServer().on('connect', (request, near) => {
      tunnels.push(request.url);
      near.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(
        near,
        createConnection(Number(new URL(world.api.url).port), '127.0.0.1'),
        near,
        () => undefined,
      );
    });
    const port = await freePort();
    await once(gateway.listen(port, '127.0.0.1'), 'listening');
    onTestFinished(() => void gateway.close());
    const cluster = {
      'certificate-authority-data': btoa(world.api.ca),
      'proxy-url': `http://127.0.0.1:${port}`,
    };
    expect(await whoIs(connect({ token: world.api.token('bob') }, cluster))).toBe('bob');
    expect(tunnels).toEqual([new URL(world.api.url).host]);
  });

  it('impersonates', async () => {
    expect(await whoIs(client.impersonating('erin', ['a', 'b']))).toBe('erin');
    expect(await whoIs(connect({ token: world.api.token(), as: 'frank' }))).toBe('frank');
  });

  it("checks the server's certificate, unless told not to", async () => {
    const user = { token: world.api.token('alice') };
    await expect(whoIs(connect(user, { 'certificate-authority': carol.certFile }))).rejects.toThrow(
      'certificate',
    );
    expect(await whoIs(connect(user, { 'insecure-skip-tls-verify': true }))).toBe('alice');
    const named = (name) => ({ 'certificate-authority-data': btoa(world.api.ca), 'tls-server-name': name });
    expect(await whoIs(connect(user, named('kubernetes')))).toBe('alice');
    await expect(whoIs(connect(user, named('other')))).rejects.toThrow('altnames');
  });
});

describe('discovery', () => {
  it('finds a kind once its CRD is made, and remembers it', async () => {
    const discovery = new Discovery(client);
    expect(await discovery.resolve('example.com/v1', 'Mouse')).toBeUndefined();
    const version = {
      name: 'v1',
      served: true,
      storage: true,
      schema: { openAPIV3Schema: { type: 'object' } },
    };
    const names = { kind: 'Mouse', plural: 'mice' };
    const spec = { group: 'example.com', scope: 'Cluster', names, versions: [version] };
    await world.apply(object(KINDS.CustomResourceDefinition, 'mice.example.com', { spec }));
    await eventually(async () => (await discovery.resolve('example.com/v1', 'Mouse')) !== undefined);
    proxy.inject('cut');
    expect(await discovery.resolve('example.com/v1', 'Mouse')).toMatchObject({ ...names, namespaced: false });
  });

  it.each([404, 503])('takes an answer of %i to everything for "could not ask"', async (status) => {
    proxy.inject({ status });
    await expect(new Discovery(client).resolve('apps/v1', 'Deployment')).rejects.toMatchObject({ status });
  });

  it.each(['Deployment', 'deploy', 'deployments.apps'])('understands the type %s', async (type) => {
    expect(await new Discovery(client).find(type)).toMatchObject({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
    });
  });
});

describe('an informer', () => {
  const isWatch = (request) => request.watch;
  const lists = () => proxy.requests.filter(({ watch, query }) => !watch && !query.has('continue'));
  const add = (name) => world.client.create(ConfigMap, configMap(name));

  async function follow(options = {}) {
    const informer = new Informer(client, ConfigMap, {
      namespace,
      pageSize: 2,
      maxBackoffMs: 300,
      ...options,
    });
    const changes: string[] = [];
    informer.onChange((next, previous) =>
      changes.push(`${next ? (previous ? '~' : '+') : '-'}${(next ?? previous).metadata.name}`),
    );
    onTestFinished(() => informer.stop());
    await informer.start().synced;
    await eventually(() => proxy.requests.some(isWatch));
    return { informer, changes };
  }

  it('lists, then follows, and keeps its indexes in step', async () => {
    for (const name of 'abc') await add(name);
    const { informer, changes } = await follow({ indexes: { colour: (item) => item.data?.colour } });
    await world.client.patch(ConfigMap, { namespace, name: 'a' }, { data: { colour: 'red' } });
    await world.client.delete(ConfigMap, { namespace, name: 'b' });
    await eventually(() => expect(changes).toEqual(['+a', '+b', '+c', '~a', '-b']));
    expect(informer.byIndex('colour', 'red')).toEqual([informer.get({ namespace, name: 'a' })]);
    expect(informer.get({ namespace, name: 'a' }).metadata).not.toHaveProperty('managedFields');
  });

  it.each([
    ['cut streams', 'cut'],
    ['429', { status: 429, retryAfterSeconds: 0 }],
    ['500', { status: 500 }],
    ['503', { status: 503 }],
  ] as const)('resumes after %s, with no new list and nothing missed or repeated', async (_, fault) => {
    const { changes } = await follow();
    await add('first');
    await eventually(() => changes.length === 1);
    proxy.inject(fault, { times: 2 });
    proxy.cut();
    await add('a');
    await eventually(() => expect(changes).toEqual(['+first', '+a']));
    expect(lists()).toHaveLength(1);
  });

  it('goes from a watch that ran its term to the next with no new list', async () => {
    const { changes } = await follow({ watchSeconds: 0.7 });
    await eventually(() => proxy.requests.filter(isWatch).length === 2);
    await add('a');
    await eventually(() => expect(changes).toEqual(['+a']));
    expect(lists()).toHaveLength(1);
  });

  it('lists again after a 410, and reports only the differences', async () => {
    for (const name of ['gone', 'kept', 'remade']) await add(name);
    const { changes } = await follow();
    await add('first');
    await eventually(() => changes.length === 4);
    proxy.inject('cut');
    proxy.cut();
    for (const name of ['gone', 'remade']) await world.client.delete(ConfigMap, { namespace, name });
    await add('remade');
    proxy.heal();
    proxy.inject('expired', { when: isWatch, times: 1 });
    await eventually(() => expect(changes.slice(4)).toEqual(['-gone', '-remade', '+remade']));
  });

  it.each([
    ['fails', { status: 500 }],
    ['has expired', 'expired'],
    ['is not a list', { status: 200, body: '{}' }],
  ] as const)('reports no deletion when the second page of a list %s', async (_, fault) => {
    for (const name of 'abcde') await add(name);
    const { informer, changes } = await follow();
    proxy.inject(fault, { when: ({ query }) => query.has('continue'), times: 2 });
    proxy.inject('expired', { when: isWatch, times: 1 });
    proxy.cut();
    await eventually(() => lists().length >= 4 && informer.health.connected);
    expect(changes).toEqual(['+a', '+b', '+c', '+d', '+e']);
  });

  it('leaves a silent connection, and counts the silence as an outage', async () => {
    const { informer, changes } = await follow({ watchSeconds: 1 });
    await add('a');
    await eventually(() => changes.length === 1);
    proxy.inject('silent');
    proxy.silence();
    await add('b');
    await eventually(() => !informer.health.connected);
    proxy.heal();
    await eventually(() => expect(changes).toEqual(['+a', '+b']));
    expect(informer.health.lastOutageEndedAtMs).toBeDefined();
  });
});
