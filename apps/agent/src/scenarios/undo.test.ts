import { randomBytes } from 'node:crypto';
import { beforeEach, describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { KubeError } from '#kube';
import { leftoversOf, Releases } from '../../test/releases.js';
import {
  configMap,
  crd,
  message,
  mustHave,
  needs,
  object,
  painted,
  pruning,
  Scenario,
} from '../../test/scenario.js';

let s: Scenario;
let web: Releases;
beforeEach(async () => {
  s = await Scenario.start();
  web = new Releases(s);
});

const having = (data, spec?, entry?) => [mustHave('web', [configMap('web', data)], spec, entry)];
const making = (...objects) => [mustHave('web', [configMap('web'), ...objects])];
const forbidding = (target) => [
  ...making(),
  mustHave('ban', [target], {}, { complianceType: 'mustnothave' }),
];
const data = (name = 'web') => s.live(name)?.data;
const edit = (name, change) => s.cluster.mergePatch(KINDS.ConfigMap, { namespace: 'apps', name }, change);
const noise = (bytes) => randomBytes(bytes).toString('base64');
const INFORM = { spec: { remediationAction: 'inform' } };
const NO_UNDO = { spec: { rolloutStrategy: { undo: 'None' } } };

function requests(matches = (_) => true) {
  const made = [];
  s.cluster.intercept = (request) => void (matches(request) && made.push(`${request.verb} ${request.kind}`));
  return made;
}

describe('a rollback', () => {
  it('restores fields, deletes what was created and brings back what was deleted, before it reports', async () => {
    s.cluster.put(configMap('theirs', { size: 'small' }));
    s.cluster.put(configMap('banned', { precious: 'yes' }));
    await web.release('v1', making());
    await web.release('v2', [
      mustHave('web', [
        configMap('web', { extra: '1' }),
        configMap('theirs', { size: 'big' }),
        configMap('new'),
      ]),
      mustHave('ban', [configMap('banned')], {}, { complianceType: 'mustnothave' }),
    ]);
    expect(['theirs', 'banned'].map(data)).toEqual([{ size: 'big' }, undefined]);
    let atReport;
    s.hub.onReport = (_, report) => {
      s.reports.push(report);
      atReport ??= ['web', 'theirs', 'new', 'banned'].map(data);
    };
    expect(await web.rollBack('v1', ['v2'])).toMatchObject({
      rolloutStatus: 'Succeeded',
      leftovers: undefined,
    });
    expect(atReport).toEqual([{ colour: 'blue' }, { size: 'small' }, undefined, { precious: 'yes' }]);
  });

  it('undoes nothing without leave, and goes back past revisions that succeeded and wrote nothing', async () => {
    s.cluster.put(configMap('web', { a: '1' }));
    await web.release('v1', having({ a: '1' }));
    await web.release('v2', having({ b: '2' }));
    await web.release('v3', having({ c: '3' }));
    expect(data()).toEqual({ a: '1', b: '2', c: '3' });
    await s.restart();
    await web.rollBack('v1');
    expect(data()).toEqual({ a: '1' });
  });

  it('of a first rollout takes it all away, once, and then only informs', async () => {
    await web.release('v1', [pruning('web', ['web'])]);
    expect(await web.rollBackFirst('v1')).toMatchObject({ compliant: 'NonCompliant', leftovers: undefined });
    expect([s.live('web'), s.template('web').status.inventory.objects]).toEqual([undefined, []]);
    await s.paint('web', 'red');
    await (await s.restart()).wait();
    expect(s.colour('web')).toBe('red');
  });

  it('of a first rollout disarms a template of another kind, and lists it', async () => {
    const { resource, definition } = crd('constraints.gatekeeper.sh', 'Ban', {}, 'Cluster');
    s.cluster.put(definition);
    await web.release('v1', [{ objectDefinition: object(resource, 'all', { spec: {} }) }]);
    expect(leftoversOf(await web.rollBackFirst('v1'))).toEqual([
      expect.stringMatching(/^all: .*only informs/),
    ]);
    expect(s.cluster.get(resource, { name: 'all' }).spec.enforcementAction).toBe('warn');
  });

  it('goes on after a restart while cut off from the hub', async () => {
    await web.release('v1', making());
    await web.release('v2', making(configMap('new')));
    s.cluster.intercept = ({ name }) => void (name === 'new' && s.agent.kill());
    s.assign('web', making(), { revision: 'v1', cause: 'Rollback', undo: { abandoned: ['v2'] } });
    await s.wait(0);
    [s.cluster.intercept, s.agent.cut] = [undefined, true];
    expect(s.live('new')).toBeDefined();
    await (await s.restart()).wait();
    expect(s.live('new')).toBeUndefined();
  });

  it('waits for a deleted object to go before it brings it back', async () => {
    s.cluster.put({
      ...configMap('slow'),
      metadata: { namespace: 'apps', name: 'slow', finalizers: ['a/b'] },
    });
    await web.release('v1', making());
    await web.release('v2', forbidding(configMap('slow')));
    s.clock.after(5000, () => edit('slow', { metadata: { finalizers: null } }));
    expect(leftoversOf(await web.rollBack('v1', ['v2']))).toEqual([]);
    expect(s.live('slow').metadata).toMatchObject({ finalizers: ['a/b'] });
    expect(s.live('slow').metadata.deletionTimestamp).toBeUndefined();
  });
});

describe('a fix after a failed revision', () => {
  it('keeps what it asks for, in one write, and can be undone in its turn', async () => {
    await web.release('v1', making());
    await web.release('v2', making(configMap('new', { good: '1', bad: '1', size: '2' })));
    const uid = s.uid('new');
    const writes = requests(({ name, verb }) => name === 'new' && !['get', 'dry-run'].includes(verb));
    expect(
      leftoversOf(await web.fix('v3', making(configMap('new', { good: '1', size: '3' })), ['v2'])),
    ).toEqual([]);
    expect([data('new'), s.uid('new'), writes]).toEqual([
      { good: '1', size: '3' },
      uid,
      ['update ConfigMap'],
    ]);
    expect(leftoversOf(await web.rollBack('v1', ['v2', 'v3']))).toEqual([]);
    expect(s.live('new')).toBeUndefined();
  });

  it('writes nothing new for a template that waits for a dependency', async () => {
    await web.release('v1', having({ a: '1' }));
    await web.release('v2', having({ a: '2', b: '2' }));
    const [template] = having({ a: '3' });
    await web.fix('v3', [{ ...template, extraDependencies: needs('absent') }], ['v2']);
    expect(data()).toEqual({ a: '1' });
  });

  it('replaces the arguments of the last good revision, and does not add to them', async () => {
    const pod = (...args) => object(KINDS.Pod, 'apps/p', { spec: { containers: [{ name: 'main', args }] } });
    await web.release('v1', making(pod('--one')));
    await web.release('v2', making(pod('--two')));
    await web.fix('v3', making(pod('--three')), ['v2']);
    expect(s.cluster.get(KINDS.Pod, pod().metadata).spec).toEqual(pod('--three').spec);
  });

  it.each([
    ['lets go of it too', {}, undefined],
    ['no longer prunes', { pruneObjectBehavior: 'None' }, 'blue'],
  ])('brings back what was pruned unless it %s', async (_, spec, colour) => {
    await web.release('v1', [pruning('web', ['web', 'old'])]);
    await web.release('v2', [pruning('web', ['web'])]);
    await web.fix('v3', [pruning('web', ['web'], spec)], ['v2']);
    expect(s.colour('old')).toBe(colour);
  });
});

describe('an undo leaves alone, and lists,', () => {
  beforeEach(() => web.release('v1', making()));

  it('a field that someone has changed since, while it reverses the others', async () => {
    await web.release(
      'v2',
      having({ mine: '1', theirs: '1' }, { evaluationInterval: { compliant: 'never' } }),
    );
    edit('web', { data: { theirs: 'edited', other: 'new' } });
    const report = await web.rollBack('v1', ['v2']);
    expect(data()).toEqual({ colour: 'blue', theirs: 'edited', other: 'new' });
    expect(leftoversOf(report)).toEqual([
      expect.stringMatching(/^web: Someone else has changed data.theirs since/),
    ]);
    await (await s.restart()).wait();
    expect(s.report('web').leftovers).toEqual(report.leftovers);
    expect((await web.release('v3', making())).leftovers).toBeUndefined();
  });

  it.each([
    ['someone has added to', () => edit('new', { data: { theirs: '1' } }), /someone else has changed it/],
    ['another policy wants', () => s.evaluate('other', [painted('new', 'blue')]), /another policy wants it/],
    ['is reserved', () => undefined, /another policy wants it/, ['/ConfigMap/apps/new']],
    [
      'it may not delete',
      () => s.forbid(({ verb, name }) => verb === 'delete' && name === 'new'),
      /refused: delete is forbidden here/,
    ],
  ])('a created object that %s, and does not prune it either', async (_, happen, reason, reserved?) => {
    await web.release('v2', [...making(), pruning('more', ['new'])]);
    await happen();
    expect(leftoversOf(await web.rollBack('v1', ['v2'], { reserved }))).toEqual([
      expect.stringMatching(reason),
    ]);
    s.cluster.intercept = undefined;
    await s.wait();
    expect(s.live('new')).toBeDefined();
  });

  it('an edit of a recreated object, which otherwise gets its old content', async () => {
    s.cluster.put(configMap('made', { old: '1' }));
    await web.release('v2', [
      mustHave('web', [configMap('made', { new: '1' })], {}, { recreateOption: 'Always' }),
    ]);
    edit('made', { data: { theirs: '1' } });
    expect(leftoversOf(await web.rollBack('v1', ['v2']))).toEqual([
      expect.stringMatching(/changed data.theirs/),
    ]);
    expect(data('made')).toEqual({ old: '1', theirs: '1' });
  });

  it('a Namespace, a CRD and a claim, and reverses only their labels', async () => {
    const claim = object({ apiVersion: 'v1', kind: 'PersistentVolumeClaim' }, 'apps/disk');
    const made = [object(KINDS.Namespace, 'shop'), crd('example.com', 'Widget').definition, claim];
    const labelled = object(KINDS.Namespace, 'apps', { metadata: { labels: { level: 'privileged' } } });
    await web.release('v2', [mustHave('web', [...made, labelled], { pruneObjectBehavior: 'DeleteAll' })]);
    const report = await web.rollBack('v1', ['v2']);
    await s.remove('web');
    expect(report.leftovers.map(({ reason }) => reason)).toEqual(
      made.map(() => expect.stringMatching(/may hold data/)),
    );
    expect(made.filter((each) => !s.cluster.get(each, each.metadata))).toEqual([]);
    expect(s.cluster.get(KINDS.Namespace, { name: 'apps' }).metadata.labels).toBeUndefined();
  });

  it('a deleted Namespace, whose contents it cannot bring back', async () => {
    s.cluster.put(object(KINDS.Namespace, 'shop'));
    await web.release('v2', forbidding(object(KINDS.Namespace, 'shop')));
    expect(leftoversOf(await web.rollBack('v1', ['v2']))).toEqual([expect.stringMatching(/^shop: .*backup/)]);
  });

  it('an object that is too big for the journal, and undoes the rest', async () => {
    s.cluster.put(configMap('huge', { blob: noise(1_000_000) }));
    await web.release('v2', [...forbidding(configMap('huge')), painted('new', 'red')]);
    expect(leftoversOf(await web.rollBack('v1', ['v2']))).toEqual([
      expect.stringMatching(/^huge: .*too big/),
    ]);
    expect(s.live('new')).toBeUndefined();
  });

  it('a revision that newer ones have pushed out of the journal', async () => {
    for (const revision of ['v2', 'v3']) {
      s.cluster.put(configMap(revision, { blob: noise(500_000) }));
      await web.release(revision, forbidding(configMap(revision)));
    }
    expect(leftoversOf(await web.rollBack('v1'))).toEqual([expect.stringMatching(/too old or too big/)]);
    expect(['v2', 'v3'].map((name) => Boolean(s.live(name)))).toEqual([false, true]);
  });

  it.each([
    ['is lost', () => s.cluster.delete(KINDS.Secret, web.journal.metadata)],
    ['is garbled', () => s.cluster.put({ ...web.journal, data: { 'journal.v1': 'AAAA' } })],
  ])('all that it no longer knows of, when the journal %s', async (_, accident) => {
    await web.release('v2', making(configMap('new')));
    accident();
    await (await s.restart()).wait();
    expect(leftoversOf(await web.rollBack('v1', ['v2']))).toEqual([
      expect.stringMatching(/too old or too big/),
      expect.stringMatching(/does not reach back.*journal was lost/),
    ]);
    expect(s.live('new')).toBeDefined();
  });
});

describe('a return to a revision that an earlier undo took back', () => {
  it('leaves nothing after a switch to inform and back', async () => {
    const bad = making(configMap('new'));
    await web.release('v1', making());
    await web.release('v2', bad);
    await web.release('stopped', bad, INFORM);
    await web.fix('v2', bad, []);
    expect(leftoversOf(await web.rollBack('stopped', ['v2'], INFORM))).toEqual([]);
    expect(s.live('new')).toBeUndefined();
  });

  it('reverses what came since, also after several rollbacks and a restart', async () => {
    for (const revision of ['v1', 'v2', 'v3']) await web.release(revision, making(configMap(revision)));
    await web.rollBack('v2');
    await web.rollBack('v1');
    await web.release('v4', making(configMap('v4')));
    await (await s.restart()).wait();
    expect(leftoversOf(await web.rollBack('v3'))).toEqual([]);
    expect(['v1', 'v3', 'v4'].map((name) => Boolean(s.live(name)))).toEqual([true, true, false]);
  });

  it('reverses nothing at an ordinary edit', async () => {
    for (const revision of ['v1', 'v2']) await web.release(revision, making(configMap(revision)));
    await web.rollBack('v1');
    await web.release('v3', making(configMap('v3')));
    await web.fix('v2', making(configMap('v2')), []);
    expect(s.live('v3')).toBeDefined();
  });
});

describe('pruning after an undo', () => {
  it('spares what the abandoned revision had only adopted', async () => {
    s.cluster.put(configMap('theirs'));
    await web.release('v1', making());
    await web.release('v2', [...making(), pruning('more', ['theirs'], { pruneObjectBehavior: 'DeleteAll' })]);
    await web.rollBack('v1', ['v2']);
    await s.wait();
    expect([s.colour('theirs'), s.template('more')]).toEqual(['blue', undefined]);
  });

  it('still takes what the policy had created, and an undo brought back', async () => {
    await web.release('v1', [pruning('web', ['web', 'old'])]);
    edit('old', { data: { theirs: '1' } });
    await web.release('v2', [pruning('web', ['web'])]);
    await web.rollBack('v1', ['v2']);
    expect(data('old')).toEqual({ colour: 'blue', theirs: '1' });
    await s.remove('web');
    expect([s.live('old'), web.journal]).toEqual([undefined, undefined]);
  });
});

describe('the journal', () => {
  it('takes a release in a few writes, nothing for a repair, and no request while idle', async () => {
    const names = Array.from({ length: 30 }, (_, index) => `c${index}`);
    s.cluster.put(configMap('right'));
    s.cluster.put(configMap('wrong', { colour: 'green' }));
    let made = requests(({ kind, verb }) => kind === 'Secret' && verb !== 'get');
    await web.release('v1', [pruning('web', [...names, 'right', 'wrong'])]);
    expect(made).toHaveLength(3);
    made = requests(({ kind }) => kind === 'Secret');
    for (const name of ['c0', 'right', 'wrong']) expect(await s.repairs(name)).toBe(true);
    await s.wait();
    expect(made).toEqual([]);
    await web.rollBackFirst('v1');
    expect(['c0', 'right', 'wrong'].map((name) => s.colour(name))).toEqual([undefined, 'blue', 'green']);
  });

  it('stays small through any number of revisions', async () => {
    for (let index = 0; index < 80; index++) await web.release(`v${index}`, having({ at: noise(300) }));
    expect(web.journal.data['journal.v1'].length).toBeLessThan(25_000);
    expect(leftoversOf(await web.rollBack('v60'))).toEqual([]);
    expect(leftoversOf(await web.rollBack('v1'))).toEqual([expect.stringMatching(/too old/)]);
  });

  it('is not kept under undo: None', async () => {
    await web.release('v1', making());
    expect(web.journal).toBeDefined();
    await web.release('v2', making(configMap('new')), NO_UNDO);
    expect([s.colour('new'), web.journal]).toEqual(['blue', undefined]);
  });

  it('fails a release that it cannot record, and writes nothing', async () => {
    await web.release('v1', having({ a: '1' }));
    s.forbid(({ kind }) => kind === 'Secret');
    const report = await web.release('v2', having({ a: '2' }));
    expect([report.rolloutStatus, data()]).toEqual(['Failed', { a: '1' }]);
    expect(message(report)).toContain('the undo journal cannot be stored in Secret c1/tranche-journal-');
  });

  it('is kept in memory by an agent that has never had the right to store it', async () => {
    s.forbid(({ kind, verb }) => kind === 'Secret' && verb !== 'create');
    await web.release('v1', making());
    await web.release('v2', making(configMap('new')));
    await web.rollBack('v1', ['v2']);
    expect([s.live('new'), web.journal]).toEqual([undefined, undefined]);
    expect(s.logs.filter((line) => line.includes('in memory only'))).toHaveLength(1);
  });

  it('lets no old value of a Secret into a report, a log or a status', async () => {
    const old = btoa('hunter2');
    const secret = (value) => object(KINDS.Secret, 'apps/login', { data: { value } });
    s.cluster.put(secret(old));
    await web.release('v1', making());
    await web.release('v2', making(secret(btoa('new'))));
    s.cluster.intercept = ({ name, object: sent }) => {
      if (name === 'login' && sent) throw new KubeError(`denied: ${sent.data.value}`, 400, 'BadRequest');
    };
    expect(leftoversOf(await web.rollBack('v1', ['v2']))).toEqual([
      expect.stringMatching(/^login: .*withheld/),
    ]);
    expect(JSON.stringify([s.reports, s.logs, s.localCopy('web'), s.template('web')])).not.toContain(old);
  });
});

describe('a preview', () => {
  async function preview(templates, abandoned?) {
    const onRelease = { remediationAction: 'enforce', undo: abandoned && { abandoned } };
    const { preview } = await web.release('next', templates, { waiting: true, onRelease });
    return preview.forecasts.map(({ effect, object, reason }) => `${effect} ${object?.name}: ${reason}`);
  }

  it("lists the writes and the leftovers of the release's undo, and makes none", async () => {
    await web.release('v1', making());
    const made = [configMap('web', { extra: '1' }), configMap('new'), object(KINDS.Namespace, 'shop')];
    await web.release('v2', [mustHave('web', made, { pruneObjectBehavior: 'DeleteAll' })]);
    const journal = web.journal;
    const rows = await preview([pruning('web', ['web'])], ['v2']);
    expect(rows.slice(0, 2)).toEqual([
      'Delete new: would be deleted, to undo an abandoned revision',
      'Update web: would be changed, to undo an abandoned revision',
    ]);
    expect(rows).toContainEqual(expect.stringMatching(/^Stays shop: would be a leftover: .*may hold data/));
    expect([data(), s.colour('new'), web.journal]).toEqual([{ colour: 'blue', extra: '1' }, 'blue', journal]);
  });

  it('lists what pruneFieldBehavior would take away', async () => {
    await web.release('v1', having({ a: '1', b: '1' }));
    const rows = await preview(having({ a: '1' }, { pruneFieldBehavior: 'DeleteIfAdded' }));
    expect([rows, data()]).toEqual([['Update web: would be changed'], { a: '1', b: '1' }]);
  });

  it.each([
    [1_000_000, /^Irreversible next: its change is too big for the journal/],
    [
      500_000,
      /^Irreversible team.web: the journal would be full, and 1 of the earlier releases could no longer/,
    ],
  ])('says that %d more bytes would not fit in the journal', async (bytes, warning) => {
    s.cluster.put(configMap('first', { blob: noise(500_000) }));
    s.cluster.put(configMap('next', { blob: noise(bytes) }));
    await web.release('v1', forbidding(configMap('first')));
    expect((await preview(forbidding(configMap('next'))))[0]).toMatch(warning);
  });
});

describe('pruneFieldBehavior', () => {
  const PRUNES = { pruneFieldBehavior: 'DeleteIfAdded' };
  const { resource, definition } = crd('example.com', 'Widget');
  const widget = (...priorities) =>
    object(resource, 'apps/w', {
      spec: { recommend: priorities.map((priority) => ({ profile: 'fast', priority })) },
    });

  it.each([
    ['None', {}, {}, [19, 20]],
    ['DeleteIfAdded', PRUNES, {}, [20]],
    ['DeleteIfAdded under undo: None', PRUNES, NO_UNDO, [20]],
  ])('%s, on an edited list item', async (_, spec, terms, priorities) => {
    s.cluster.put(definition);
    await web.release('v1', [mustHave('web', [widget(19)], spec)], terms);
    await s.restart();
    await web.release('v2', [mustHave('web', [widget(20)], spec)], terms);
    expect(s.cluster.get(resource, widget().metadata).spec).toEqual(widget(...priorities).spec);
  });

  it("gives back old values, spares what is someone else's, and is undone like any write", async () => {
    s.cluster.put(configMap('web', { old: 'before', same: '1' }));
    await web.release(
      'v1',
      having(
        { old: 'after', same: '1', added: '1', edited: '1', kept: '1' },
        { evaluationInterval: { compliant: 'never' } },
      ),
    );
    const { data: released } = edit('web', { data: { edited: 'theirs' } });
    await web.release('v2', having({ kept: '1' }, PRUNES), { waiting: true });
    expect(data()).toEqual(released);
    await web.release('v2', having({ kept: '1' }, PRUNES));
    expect(data()).toEqual({ old: 'before', same: '1', edited: 'theirs', kept: '1' });
    await web.fix('v3', having({ kept: '1' }), ['v2']);
    expect(data()).toEqual(released);
  });

  it('fails the template if the server refuses', async () => {
    await web.release('v1', having({ a: '1', b: '1' }, PRUNES));
    s.forbid(({ verb, kind }) => verb === 'update' && kind === 'ConfigMap');
    const report = await web.release('v2', having({ a: '1' }, PRUNES));
    expect([report.rolloutStatus, message(report)]).toEqual([
      'Failed',
      expect.stringContaining('cannot be pruned'),
    ]);
    s.cluster.intercept = undefined;
    await s.wait();
    expect([s.report('web').rolloutStatus, data()]).toEqual(['Succeeded', { a: '1' }]);
  });
});
