import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { LABELS } from '#api';
import { isRowVersion } from '#protocol';
import { Sandbox, startPostgres, type Postgres } from '#sandbox';
import { configMapPolicy, unique } from '../../../test/support/builders.js';
import { eventually } from '../../../test/support/polling.js';
import { Custody, Database, Feed, Members, Replicas, Signs, type Change, type Marks } from './index.js';
import { MIGRATIONS } from './migrations.js';

const sandbox = new Sandbox();
let postgres: Postgres;
beforeAll(async () => void (postgres = await startPostgres(sandbox)), 180_000);
afterAll(() => sandbox.stop(), 60_000);

async function emptyDatabase() {
  const name = unique('db').replace('-', '_');
  await postgres.run('psql', [postgres.url, '-c', `CREATE DATABASE ${name}`]);
  const url = postgres.url.replace(/postgres$/, name);
  const connect = () => {
    const database = new Database(url, 'test');
    onTestFinished(() => database.close());
    return database;
  };
  return { url, connect, database: connect() };
}

async function openStore() {
  const { url, connect, database } = await emptyDatabase();
  const outside: { hub: string; marks?: Marks } = { hub: 'ours' };
  const custody = new Custody(database, {
    hub: async () => outside.hub,
    read: async () => ({ marks: outside.marks, replace: async (marks) => void (outside.marks = marks) }),
  });
  await custody.keep();
  const backUp = async () => {
    const file = `${unique('backup')}.dump`;
    await postgres.run('pg_dump', ['--format=custom', '--file', file, url]);
    return () => postgres.run('pg_restore', ['--clean', '--single-transaction', '--dbname', url, file]);
  };
  const tables = {
    replicas: new Replicas(database),
    members: new Members(database),
    signs: new Signs(database),
  };
  return { database, connect, custody, outside, backUp, ...tables };
}

function replica(cluster: string, policy: string, colour = 'blue', resourceVersion?: string) {
  const made = configMapPolicy(`${cluster}/${policy}`, { colour });
  made.spec = configMapPolicy('shop/web', { colour }).spec;
  const annotations = { 'tranche.dev/revision': colour, note: 'with \u0000 and \ud800' };
  return {
    ...made,
    metadata: { ...made.metadata, resourceVersion, annotations, labels: { [LABELS.rootPolicy]: policy } },
  };
}

const versionOf = (stored) => Number(stored.metadata.resourceVersion);
const terms = (cluster: string, more = {}) => ({ cluster, leaseSeconds: 60, over: undefined, ...more });

function follow(database: Database) {
  const heard = { changes: [] as Change[], lists: 0 };
  const feed = new Feed(database, {
    relist: async () => void heard.lists++,
    apply: (changes) => void heard.changes.push(...changes),
    onContact: () => undefined,
  });
  onTestFinished(() => feed.stop());
  return { feed, heard };
}

describe('migrations', () => {
  const steps = async (database: Database) =>
    (await database.query<{ step: number }>('SELECT step FROM tranche.migrations ORDER BY 1')).map(
      ({ step }) => step,
    );

  it('are made once by hubs that start together', async () => {
    const { database, connect } = await emptyDatabase();
    await Promise.all([database, connect(), connect()].map((each) => each.migrate()));
    expect(await steps(database)).toEqual(MIGRATIONS.map((_, index) => index + 1));
    await database.requireSchema();
  });

  it('keep the rows, are undone if one fails, and keep an older release away', async () => {
    const { database, replicas } = await openStore();
    await replicas.put(replica('a', 'team.web'));
    const next = [...MIGRATIONS, 'ALTER TABLE tranche.replicas ADD COLUMN more text'];
    await expect(database.migrate([...next, 'nonsense'])).rejects.toThrow('syntax error');
    expect(await steps(database)).toHaveLength(MIGRATIONS.length);
    await database.migrate(next);
    expect(await database.query('SELECT cluster, more FROM tranche.replicas')).toEqual([
      { cluster: 'a', more: null },
    ]);
    await expect(database.migrate()).rejects.toThrow('run the newer release');
    await expect(database.requireSchema()).rejects.toThrow('run the newer release');
  });
});

describe('replicas', () => {
  it('come back as they were written, with a generation that follows the spec', async () => {
    const { replicas, connect } = await openStore();
    const written = replica('a', 'team.web');
    written.spec['policy-templates'][0].objectDefinition.size = 2n ** 62n;
    const first = await replicas.put(written);
    expect((await new Replicas(connect()).read({ cluster: 'a', policy: 'team.web' })).replica).toEqual(first);
    expect(first).toMatchObject({
      spec: written.spec,
      metadata: { annotations: written.metadata.annotations },
    });
    expect(isRowVersion(versionOf(first))).toBe(true);
    const same = await replicas.put({
      ...written,
      metadata: { ...written.metadata, resourceVersion: String(versionOf(first)) },
    });
    const other = await replicas.put(replica('a', 'team.web', 'red', same.metadata.resourceVersion));
    expect([first, same, other].map(({ metadata }) => metadata.generation)).toEqual([1, 1, 2]);
    expect(other.metadata.uid).toBe(first.metadata.uid);
  });

  it('are written a thousand to a statement, share their content, and are listed in pages', async () => {
    const { replicas, database } = await openStore();
    const clusters = Array.from({ length: 1200 }, (_, index) => `c${1000 + index}`);
    const stored = await Promise.all(clusters.map((cluster) => replicas.put(replica(cluster, 'team.web'))));
    expect(new Set(stored.map(versionOf)).size).toBe(2);
    expect(await database.query('SELECT hash FROM tranche.contents')).toHaveLength(2);
    for (const selection of [{}, { policies: ['team.web'] }]) {
      const listed = [];
      for (let after = ''; after !== undefined;) {
        const page = await replicas.page(selection, after);
        listed.push(...page.items);
        after = page.continue;
      }
      expect(listed.map(({ metadata }) => metadata.namespace)).toEqual(clusters);
    }
    const manifests = [];
    for await (const page of replicas.manifests()) manifests.push(...page);
    expect(manifests).toEqual(
      clusters.map((cluster, at) => ({ cluster, versions: { 'team.web': versionOf(stored[at]) } })),
    );
  });

  it('let one of several writers win', async () => {
    const { replicas, connect } = await openStore();
    const writers = [replicas, replicas, new Replicas(connect()), new Replicas(connect())];
    const race = async (over?: string) =>
      (
        await Promise.all(writers.map((writer, n) => writer.put(replica('a', 'team.web', `${n}`, over))))
      ).filter(Boolean);
    const made = await race();
    expect(made).toHaveLength(1);
    expect(await race(made[0].metadata.resourceVersion)).toHaveLength(1);
    const stale = { cluster: 'a', policy: 'team.web', over: versionOf(made[0]) };
    expect([await replicas.report(stale, {}), await replicas.delete(stale)]).toEqual([undefined, undefined]);
  });

  it('keep diffs out of the row that hubs follow', async () => {
    const { replicas } = await openStore();
    const key = { cluster: 'a', policy: 'team.web' };
    const over = versionOf(await replicas.put(replica('a', 'team.web')));
    const diffs = [{ object: { kind: 'ConfigMap' }, reason: 'differs', diff: '+ colour: blue' }];
    const status = {
      compliant: 'NonCompliant',
      details: [{ history: [{ message: 'now' }, { message: 'then' }], diffs }],
    };
    await replicas.report({ ...key, over }, status);
    expect((await replicas.read(key)).replica.status).toEqual(status);
    expect((await replicas.readSummaries([key]))[0].replica.status).toEqual({
      compliant: 'NonCompliant',
      details: [{ templateMeta: {}, history: [{ message: 'now' }] }],
    });
  });
});

describe('the log', () => {
  it('brings every change of writers that race, once and in order', async () => {
    const { database, connect } = await openStore();
    const { feed, heard } = follow(database);
    await feed.catchUp();
    feed.start();
    await Promise.all(
      ['a', 'b', 'c'].map(async (cluster) => {
        const writer = new Replicas(connect());
        for (let n = 0; n < 40; n++) await writer.put(replica(cluster, `team.p${n}`));
      }),
    );
    await eventually(() => expect(heard.changes).toHaveLength(120));
    const first = heard.changes[0].position;
    expect(heard.changes.map(({ position }) => position - first)).toEqual([...Array(120).keys()]);
    expect(heard.lists).toBe(1);
  });

  it('is trimmed with the unused contents, and a follower that was away lists again', async () => {
    const { database, custody, replicas } = await openStore();
    const { feed, heard } = follow(database);
    await feed.catchUp();
    const blue = await replicas.put(replica('a', 'team.web'));
    const red = await replicas.put(replica('a', 'team.web', 'red', blue.metadata.resourceVersion));
    await custody.tidy(0);
    await feed.catchUp();
    expect(heard).toEqual({ changes: [], lists: 2 });
    expect(await database.query('SELECT hash FROM tranche.contents')).toHaveLength(2);
    expect((await new Replicas(database).read({ cluster: 'a', policy: 'team.web' })).replica).toEqual(red);
  });
});

describe('custody', () => {
  const read = (replicas: Replicas, policy: string) => replicas.read({ cluster: 'a', policy });

  it('witnesses an assignment only once its mark is kept outside', async () => {
    const { custody, replicas, outside } = await openStore();
    await replicas.put(replica('a', 'team.web'));
    const { head, assigned } = await read(replicas, 'team.web');
    expect(head.witnessed).toBeLessThan(assigned);
    await custody.keep();
    expect((await read(replicas, 'team.web')).head.witnessed).toBe(assigned);
    expect(Object.values(outside.marks)).toEqual([assigned]);
  });

  it('serves nothing from a back-up until what has changed since is thrown out', async () => {
    const { custody, replicas, members, backUp, database } = await openStore();
    const { feed, heard } = follow(database);
    const names = ['team.changed', 'team.reported', 'team.same'];
    const over = await Promise.all(
      names.map(async (policy) => {
        const made = await replicas.put(replica('a', policy));
        return replicas.report({ cluster: 'a', policy, over: versionOf(made) }, { compliant: 'Compliant' });
      }),
    );
    await members.put(terms('a', { key: 'revoked later' }));
    const restore = await backUp();
    const latest = await replicas.put(replica('a', 'team.changed', 'red', String(over[0])));
    await replicas.report(
      { cluster: 'a', policy: 'team.reported', over: over[1] },
      { compliant: 'NonCompliant' },
    );
    await members.put(terms('a', { over: (await members.read('a')).version }));
    await custody.keep();
    await feed.catchUp();

    await restore();
    await expect(read(replicas, 'team.same')).rejects.toThrow('no hub has checked it');
    await expect(replicas.put(replica('b', 'team.same'))).rejects.toThrow('no hub has checked it');
    await expect(feed.catchUp()).rejects.toThrow('no hub has checked it');

    expect(await custody.keep()).toMatchObject({ dropped: ['team.changed'] });
    const [changed, reported, same] = await Promise.all(names.map((policy) => read(replicas, policy)));
    expect(changed.replica).toBeUndefined();
    expect([reported.replica.status, same.replica.status]).toEqual([undefined, { compliant: 'Compliant' }]);
    expect(await members.read('a')).toBeUndefined();
    expect(versionOf(await replicas.put(replica('a', 'team.changed')))).toBeGreaterThan(
      versionOf(latest) + 2,
    );
    await feed.catchUp();
    expect(heard.lists).toBe(2);
    expect(await custody.keep()).toBeUndefined();
  });

  it('loses nothing by a crash, but everything by a restart that no witness can speak for', async () => {
    const { custody, replicas, outside, backUp } = await openStore();
    const made = await replicas.put(replica('a', 'team.web'));
    await custody.keep();
    postgres.service.signal('SIGQUIT');
    await postgres.service.exited;
    await postgres.service.start();
    await eventually(() => expect(read(replicas, 'team.web')).rejects.toThrow('no hub has checked it'));
    expect(await custody.keep()).toEqual({ dropped: [], loss: undefined });
    expect((await read(replicas, 'team.web')).replica).toEqual(made);

    outside.marks = undefined;
    expect(await custody.keep()).toBeUndefined();
    await (
      await backUp()
    )();
    outside.marks = undefined;
    expect(await custody.keep()).toMatchObject({ dropped: ['team.web'] });
  });

  it("leaves another hub's database alone", async () => {
    const { custody, replicas, outside } = await openStore();
    await replicas.put(replica('a', 'team.web'));
    Object.assign(outside, { hub: 'theirs', marks: { a0: Number.MAX_SAFE_INTEGER } });
    await expect(custody.keep()).rejects.toThrow('belongs to another hub');
    expect((await read(replicas, 'team.web')).replica).toBeDefined();
  });
});

describe('members', () => {
  it('take one key for a token, none once it has expired, and a token before a rotation', async () => {
    const { members } = await openStore();
    await members.put(terms('a', { key: 'old', token: 'hash', tokenUntilMs: Date.now() + 3_600_000 }));
    await members.put(terms('late', { token: 'hash', tokenUntilMs: Date.now() - 1000 }));
    const propose = (key: string, by: string, cluster = 'a') => members.propose({ cluster, key, by });
    expect(await propose('first', 'hash', 'late')).toBe(false);
    expect(await propose('first', 'another hash')).toBe(false);
    expect(await propose('rotated', 'old')).toBe(true);
    expect(await Promise.all([propose('first', 'hash'), propose('second', 'hash')])).toEqual([true, false]);
    expect([await propose('first', 'hash'), await propose('rotated', 'old')]).toEqual([true, false]);
    await members.put(terms('a', { key: 'first', over: (await members.read('a')).version }));
    expect(await members.read('a')).toMatchObject({ key: 'first', token: null, proposedKey: null });
  });

  it('have one holder of their sign of life, whose proof keeps its own date', async () => {
    const { members, signs } = await openStore();
    await members.put(terms('a'));
    const renew = (sign, holder: string, atMs: number) => signs.renew({ cluster: 'a', sign, holder, atMs });
    expect(await renew({ instance: 'one', proof: 'p' }, 'one', 1)).toEqual({});
    expect(await renew({ instance: 'two' }, 'two', 2)).toEqual({ instance: 'one', proof: 'p' });
    await signs.contest('a', 'two');
    expect(await renew({ instance: 'one' }, 'one', 3)).toMatchObject({ rival: 'two' });
    const [{ sign, renewedMs, provenMs }] = await signs.readMany(['a']);
    expect([sign, renewedMs, provenMs]).toEqual([{ instance: 'one', proof: 'p' }, 3, 1]);
  });
});
