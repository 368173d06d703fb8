import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { LABELS } from '#api';
import { Custody, Database, Members, Replicas, Signs } from '#database';
import { replicaAnnotations } from '#protocol';
import {
  AgentKey,
  CLOSE,
  manifestDigest,
  seal,
  SUBPROTOCOL,
  tokenHash,
  WIRE_LIMITS,
} from '#protocol/gateway';
import { Sandbox, startPostgres } from '#sandbox';
import { systemClock } from '#scheduling';
import { configMapPolicy, unique } from '../../../test/support/builders.js';
import { dial, runGateway } from '../../../test/support/gateway.js';
import { eventually } from '../../../test/support/polling.js';
import { helloOf, keepDialling } from '../../agent/src/gateway/dialler.js';
import { GatewayLink } from '../../agent/src/gateway/gateway-link.js';

const POLICY = 'team.web';
const agent = { version: 'test', capabilities: [] };
const sandbox = new Sandbox();
let url: string, database: Database, custody: Custody, members: Members, replicas: Replicas;

beforeAll(async () => {
  ({ url } = await startPostgres(sandbox));
  database = new Database(url, 'test');
  [members, replicas] = [new Members(database), new Replicas(database)];
  let marks;
  const read = async () => ({ marks, replace: async (next) => void (marks = next) });
  custody = new Custody(database, { hub: async () => 'hub', read });
  await custody.keep();
}, 180_000);
afterAll(() => database.close().then(() => sandbox.stop()), 60_000);

/** Does the hub's part. */
async function setTerms(cluster: string, terms: object) {
  const over = (await members.read(cluster))?.version;
  expect(await members.put({ cluster, leaseSeconds: 60, over, ...terms })).toBe(true);
}

async function joined() {
  const [cluster, key] = [unique('edge'), new AgentKey()];
  await setTerms(cluster, { key: key.publicKey });
  return { cluster, key };
}

async function assign(cluster: string, revision: string, to = 'Release') {
  const { replica } = await replicas.read({ cluster, policy: POLICY });
  const made = configMapPolicy(`${cluster}/${POLICY}`, { revision });
  const annotations = replicaAnnotations(
    cluster,
    { revision, stamp: `${revision} ${to}`, order: { to } },
    { generation: 99 },
  );
  const labels = { [LABELS.rootPolicy]: POLICY };
  const resourceVersion = replica?.metadata.resourceVersion;
  return replicas.put({ ...made, metadata: { ...made.metadata, labels, annotations, resourceVersion } });
}

/** A socket with no agent behind it. Given a member, it resolves once that is welcomed. */
async function bare(gateway: { url: string }, member?: { cluster: string; key: AgentKey }, options = {}) {
  const socket = new WebSocket(gateway.url, SUBPROTOCOL, options).on('error', () => undefined);
  onTestFinished(() => socket.terminate());
  const closed = new Promise((resolve) => socket.once('close', resolve));
  const { nonce } = JSON.parse((await once(socket, 'message'))[0]);
  if (member) {
    socket.send(JSON.stringify(helloOf(member, member.cluster, nonce)));
    expect(JSON.parse((await once(socket, 'message'))[0])).toEqual({ type: 'welcome' });
  }
  return { socket, closed, nonce };
}

describe('admission', () => {
  it('takes a token for one key, and lets that in once a hub has recorded it', async () => {
    const gateway = await runGateway(url);
    const [cluster, key, token] = [unique('edge'), new AgentKey(), 'secret'];
    await setTerms(cluster, { token: tokenHash(token), tokenUntilMs: Date.now() + 3_600_000 });
    const second = () => dial(gateway, cluster, { key: new AgentKey(), token }).welcomed;
    await expect(dial(gateway, cluster, { key, token: 'mistyped' }).welcomed).rejects.toThrow(
      'does not know this key',
    );
    await expect(dial(gateway, cluster, { key, token }).welcomed).rejects.toThrow('waiting for the hub');
    await expect(second()).rejects.toThrow('does not know this key');
    await setTerms(cluster, { key: (await members.read(cluster)).proposedKey });
    await dial(gateway, cluster, { key }).welcomed;
    await expect(second()).rejects.toThrow('does not know this key');
  });

  it("takes a key only for its own cluster, and a signature only for this connection's nonce", async () => {
    const gateway = await runGateway(url);
    const [own, other] = [await joined(), await joined()];
    for (const cluster of [other.cluster, 'unheard-of'])
      await expect(dial(gateway, cluster, own).welcomed).rejects.toThrow('does not know this key');
    const [first, second] = [await bare(gateway), await bare(gateway)];
    second.socket.send(JSON.stringify(helloOf(own, own.cluster, first.nonce)));
    expect(await second.closed).toBe(CLOSE.refused);
  });

  it("rotates a key on the old one's word, and closes the sockets of a key that has gone", async () => {
    const gateway = await runGateway(url);
    const { cluster, key: previous } = await joined();
    const old = await bare(gateway, { cluster, key: previous });
    const key = new AgentKey();
    await expect(dial(gateway, cluster, { key, previous: new AgentKey() }).welcomed).rejects.toThrow(
      'does not know',
    );
    await expect(dial(gateway, cluster, { key, previous }).welcomed).rejects.toThrow('waiting for the hub');
    await setTerms(cluster, { key: (await members.read(cluster)).proposedKey });
    expect(await old.closed).toBe(CLOSE.refused);
    const renewed = await bare(gateway, { cluster, key });
    await members.delete({ cluster, over: (await members.read(cluster)).version });
    expect(await renewed.closed).toBe(CLOSE.refused);
  });

  it('tells an agent when to come back if it is full, and which version it speaks', async () => {
    const gateway = await runGateway(url, { maxConnections: 1 });
    const member = await joined();
    await bare(gateway, member);
    expect(await dial(gateway, member.cluster, member).ended).toMatchObject({ retryAfterMs: 5000 });
    const [, response] = await once(new WebSocket(gateway.url, 'tranche.v0'), 'unexpected-response');
    expect([response.statusCode, response.headers['sec-websocket-protocol']]).toEqual([426, SUBPROTOCOL]);
  });
});

describe('a session', () => {
  it('sees and reports only on its own cluster, whatever it names', async () => {
    const gateway = await runGateway(url);
    const [own, other] = [await joined(), await joined()];
    const theirs = await assign(other.cluster, '1');
    await custody.keep();
    const channel = dial(gateway, own.cluster, own);
    await channel.welcomed;
    const aimed = { cluster: other.cluster, policy: POLICY };
    const report = { lastReplicated: '1 Release', compliant: 'Compliant', agent };
    expect(await channel.call('sync', { ...aimed, digest: 'none' })).toMatchObject({ versions: {} });
    expect(await channel.call('read', aimed)).toEqual({});
    expect(
      await channel.call('report', { ...aimed, over: Number(theirs.metadata.resourceVersion), report }),
    ).toEqual({});
    await channel.call('renew', { ...aimed, sign: {}, holder: 'me', atMs: 0 });
    expect((await replicas.read(aimed)).replica).toEqual(theirs);
    expect(await new Signs(database).readMany([other.cluster])).toEqual([]);
  });

  it('gets an assignment only once it is witnessed, and its spec only once', async () => {
    const gateway = await runGateway(url);
    const { cluster, key } = await joined();
    const channel = dial(gateway, cluster, { key });
    await channel.welcomed;
    await assign(cluster, '1');
    await expect(channel.call('read', { policy: POLICY })).rejects.toThrow('no hub has recorded');
    expect(channel.hints.flat()).not.toContain(POLICY);
    await custody.keep();
    await eventually(() => expect(channel.hints).toContainEqual([POLICY]));
    const { offer } = await channel.call('read', { policy: POLICY });
    expect(offer.assignment).toMatchObject({
      revision: '1',
      order: { to: 'Release' },
      content: { spec: { disabled: false } },
    });
    const again = await channel.call('read', { policy: POLICY, specHash: offer.specHash });
    expect(again.offer.assignment.content.spec).toBeUndefined();
    const digest = manifestDigest([[POLICY, offer.version]]);
    expect((await channel.call('sync', { digest })).versions).toBeUndefined();
  });

  it('learns at its next sync of every change since the last, whether or not a hint has come', async () => {
    const gateway = await runGateway(url);
    const { cluster, key } = await joined();
    const channel = dial(gateway, cluster, { key });
    await channel.welcomed;
    const row = { cluster, policy: POLICY };
    let versions = {};
    /** Three, so that the last is answered from the log. */
    async function settle() {
      const sync = () => channel.call('sync', { digest: manifestDigest(Object.entries(versions)) });
      const first = await sync();
      versions = first.versions ?? versions;
      await sync();
      const last = await sync();
      expect(last.versions).toBeUndefined();
      expect(last.nowMs).toBeGreaterThan(first.nowMs);
      return first;
    }
    await settle();
    const assigned = Number((await assign(cluster, '1')).metadata.resourceVersion);
    expect((await settle()).versions).toEqual({ [POLICY]: assigned });
    const reported = await replicas.report({ ...row, over: assigned }, { compliant: 'Compliant' });
    expect((await settle()).versions).toEqual({ [POLICY]: reported });
    await setTerms(cluster, { key: key.publicKey, leaseSeconds: 5 });
    expect((await settle()).leaseSeconds).toBe(5);
    await replicas.delete({ ...row, over: reported });
    expect((await settle()).versions).toEqual({});
  });

  it('cannot date a sign of life later than its last sync', async () => {
    const gateway = await runGateway(url);
    const { cluster, key } = await joined();
    const channel = dial(gateway, cluster, { key });
    await channel.welcomed;
    const { nowMs } = await channel.call('sync', { digest: 'none' });
    await channel.call('renew', { sign: { proof: 'p' }, holder: 'me', atMs: nowMs + 3_600_000 });
    expect(await new Signs(database).readMany([cluster])).toMatchObject([
      { renewedMs: nowMs, provenMs: nowMs },
    ]);
  });
});

describe('limits end only the connection that breaks them', () => {
  const text = (request: object) => JSON.stringify({ id: 1, ...request });
  const report = (fields: object) =>
    text({ type: 'report', policy: POLICY, over: 1, report: { lastReplicated: 's', agent, ...fields } });
  const deep = `{"name":"a","deep":${'['.repeat(5000)}${']'.repeat(5000)}}`;

  it.each([
    ['text that is not JSON', CLOSE.malformed, (socket) => socket.send('{')],
    [
      'a binary message',
      CLOSE.malformed,
      (socket) => socket.send(Buffer.from(text({ type: 'sync', digest: 'd' }))),
    ],
    ['an unknown type', CLOSE.malformed, (socket) => socket.send(text({ type: 'list' }))],
    ['a report of the wrong shape', CLOSE.malformed, (socket) => socket.send(report({ details: 'none' }))],
    ['a NUL in a name', CLOSE.malformed, (socket) => socket.send(text({ type: 'contest', instance: '\0' }))],
    [
      'deep nesting',
      CLOSE.malformed,
      (socket) => socket.send(report({ details: [{ templateMeta: 'X' }] }).replace('"X"', deep)),
    ],
    ['an oversized message', 1009, (socket) => socket.send('x'.repeat(WIRE_LIMITS.messageBytes + 1))],
    [
      'too many open requests',
      CLOSE.tooFrequent,
      (socket) => Array.from({ length: 500 }, () => socket.send(text({ type: 'sync', digest: 'd' }))),
    ],
    [
      'requests that use up its credit',
      CLOSE.tooFrequent,
      (socket) => {
        const again = () => socket.send(text({ type: 'status', status: {} }));
        socket.on('message', (data) => data.includes('reply') && again());
        again();
      },
    ],
  ])('%s', async (_, code, misbehave) => {
    const gateway = await runGateway(url);
    const member = await joined();
    const [faulty, bystander] = [await bare(gateway, member), dial(gateway, member.cluster, member)];
    await bystander.welcomed;
    misbehave(faulty.socket);
    expect(await faulty.closed).toBe(code);
    expect(await bystander.call('sync', { digest: 'none' })).toMatchObject({ leaseSeconds: 60 });
  });

  it('a large or early message from a stranger', async () => {
    const gateway = await runGateway(url);
    const [large, early] = [await bare(gateway), await bare(gateway)];
    large.socket.send('x'.repeat(2 * WIRE_LIMITS.helloBytes), { fin: false });
    early.socket.send(text({ type: 'sync', digest: 'd' }));
    expect(await Promise.all([large.closed, early.closed])).toEqual([CLOSE.malformed, CLOSE.malformed]);
  });

  it('no hello, or no pong', async () => {
    const wantsHello = await runGateway(url, { patience: { helloMs: 1000, pingMs: 3_600_000 } });
    const wantsPong = await runGateway(url, { patience: { helloMs: 60_000, pingMs: 500 } });
    const quiet = [await bare(wantsHello), await bare(wantsPong, undefined, { autoPong: false })];
    expect(await Promise.all(quiet.map(({ closed }) => closed))).toEqual([CLOSE.slow, CLOSE.slow]);
  });
});

describe("the agent's link", () => {
  async function linked(route: () => { url: string }, { cluster, key }: { cluster: string; key: AgentKey }) {
    const stopping = new AbortController();
    onTestFinished(() => stopping.abort());
    const log = { info() {}, warn() {}, error() {} };
    const runtime = {
      clusterName: cluster,
      clock: systemClock,
      random: Math.random,
      log,
      stopping: stopping.signal,
    };
    const identity = {
      credentials: async () => ({ key }),
      accepted: async () => undefined,
      rotationInMs: 3_600_000,
    };
    const [link, events] = [
      new GatewayLink(runtime, (callee) => keepDialling(runtime, route, identity, callee)),
      [],
    ];
    link.start((event) => events.push(event));
    await eventually(() => link.connected);
    return { link, events };
  }

  it('confirms from the database, and not from what it has heard', async () => {
    const gateway = await runGateway(url);
    const member = await joined();
    const { link } = await linked(() => gateway, member);
    await assign(member.cluster, '1');
    await custody.keep();
    await eventually(() => expect(link.offered(POLICY).assignment.order).toEqual({ to: 'Release' }));
    await assign(member.cluster, '1', 'Wait');
    await expect(link.confirm(POLICY)).rejects.toThrow('no hub has recorded');
    await custody.keep();
    expect((await link.confirm(POLICY)).assignment.order).toEqual({ to: 'Wait' });
  });

  it('goes on at another gateway, and writes no report again, also after a restart', async () => {
    let gateway = await runGateway(url);
    const member = await joined();
    await assign(member.cluster, '1');
    await custody.keep();
    const { link, events } = await linked(() => gateway, member);
    const report = { stamp: '1 Release', compliant: 'Compliant', agent };
    await link.report(POLICY, report);
    const stored = () =>
      replicas.read({ cluster: member.cluster, policy: POLICY }).then(({ replica }) => replica);
    const before = await stored();
    expect(before.status).toMatchObject({ compliant: 'Compliant' });

    const first = gateway;
    gateway = await runGateway(url);
    await first.stop();
    await eventually(() => expect(events.filter(({ type }) => type === 'connected')).toHaveLength(2));
    for (const each of [link, (await linked(() => gateway, member)).link]) await each.report(POLICY, report);
    expect(await stored()).toEqual(before);
  });

  it('gives no proof while the hub holds a report that is not its own', async () => {
    const gateway = await runGateway(url);
    const member = await joined();
    await assign(member.cluster, '1');
    await custody.keep();
    const { link } = await linked(() => gateway, member);
    await link.report(POLICY, { stamp: '1 Release', compliant: 'NonCompliant', agent });
    const key = { cluster: member.cluster, policy: POLICY, over: link.offered(POLICY).position };
    await replicas.report(key, { lastReplicated: '1 Release', compliant: 'Compliant', agent });
    await expect(link.renew({ proof: 'p' }, 'me')).rejects.toThrow('other reports');
    expect(link.offered(POLICY).report.compliant).toBe('Compliant');
  });

  it('alone can read the keys that are sealed to it', async () => {
    const gateway = await runGateway(url);
    const member = await joined();
    const sealedKeys = seal('{"key":"c2VjcmV0"}', member.key.publicKey);
    await setTerms(member.cluster, { key: member.key.publicKey, sealedKeys });
    expect(await (await linked(() => gateway, member)).link.keys()).toEqual({ key: 'c2VjcmV0' });
    expect(() => new AgentKey().unseal(sealedKeys)).toThrow();
  });
});
