import fc from 'fast-check';
import { beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { directCluster } from '#agent';
import { KINDS, stringifyJson } from '#api';
import { BUILT_IN_KINDS, duePruning, evaluate } from '#compliance';
import { parseYaml as y } from '#templates/yaml';
import { eventually, object, tranche, unique, useWorld } from '../support/index.js';

const world = useWorld();
const kind = (apiVersion, name, plural) => ({ apiVersion, kind: name, plural, namespaced: true });
const [POD, SERVICE] = [kind('v1', 'Pod', 'pods'), kind('v1', 'Service', 'services')];
const DEPLOYMENT = kind('apps/v1', 'Deployment', 'deployments');
const JOB = kind('batch/v1', 'Job', 'jobs');
const BINDING = kind('rbac.authorization.k8s.io/v1', 'RoleBinding', 'rolebindings');
const WIDGET = kind('test.example/v1', 'Widget', 'widgets');
const ONLY = { complianceType: 'mustonlyhave' };
const NOT = { complianceType: 'mustnothave' };

let port;
let namespace;
beforeAll(async () => {
  port = directCluster(world.client);
  await world.apply(`
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.test.example}
    spec:
      group: test.example
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions:
        - {name: v1, served: true, storage: true, subresources: {status: {}},
           schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`);
  await eventually(() => world.client.list(WIDGET));
});
beforeEach(async () => {
  namespace = await world.namespace();
});

const define = (resource, name, body = '{}') =>
  object(resource, `${namespace}/${name}`, typeof body === 'string' ? y(body) : body);
const create = (resource, name, body) => world.client.create(resource, define(resource, name, body));
const read = (resource, name) => port.get(resource, name, namespace);
const entry = (objectDefinition, fields = {}) => ({
  complianceType: 'musthave',
  objectDefinition,
  ...fields,
});
const pod = (spec = '', rest = '') => `{spec: {containers: [{name: app, image: app}], ${spec}}, ${rest}}`;
const deployment = (app, spec = '', container = '') => `{spec: {
  selector: {matchLabels: {app: ${app}}},
  template: {metadata: {labels: {app: ${app}}}, spec: {containers: [{name: app, image: app, ${container}}], ${spec}}}}}`;

function policy(remediationAction, entries, status?) {
  return object(KINDS.ConfigurationPolicy, 'p', {
    spec: { remediationAction, 'object-templates': entries },
    status,
  });
}

async function run(action, entries, { status = undefined, precedents = [], through = port } = {}) {
  const options = { now: () => new Date(), sleep: async () => undefined, precedents };
  const result = await evaluate(policy(action, entries, status), through, options);
  if (result.outcome === 'interrupted') throw result.error;
  const verbs = result.writes.map(({ verb }) => verb);
  return { ...result, verbs, message: result.messages.at(-1), row: result.status.relatedObjects[0] };
}

/** Enforces, and shows that this settled it. */
async function enforce(entries, options = {}) {
  const first = await run('enforce', entries, options);
  expect(first.message).toMatch(/^Compliant; /);
  const second = await run('enforce', entries, { status: first.status, precedents: first.precedents });
  expect([second.compliant, second.writes]).toEqual(['Compliant', []]);
  return { ...first, row: second.row };
}

describe('for any definition and live object', () => {
  const { map } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom('x', 'y', '', '1Gi', '1024Mi', 0, 1, true, false),
      tie('map'),
      fc.array(tie('value'), { maxLength: 3 }),
    ),
    map: fc.dictionary(fc.constantFrom('a', 'b', 'name'), tie('value'), { noNullPrototype: true }),
  }));
  const labels = fc.dictionary(fc.constantFrom('k', 'l'), fc.constantFrom('v', 'w'), {
    noNullPrototype: true,
  });
  const body = fc.record({ spec: map, metadata: fc.record({ labels }) });
  const type = fc.constantFrom('musthave', 'musthave', 'mustonlyhave', 'mustnothave');

  const hasAllKeys = (before, after) => Object.keys(before ?? {}).every((key) => Object.hasOwn(after, key));

  it('inform writes nothing, one enforce is enough, and musthave removes no field', async () => {
    const property = fc.asyncProperty(type, body, fc.option(body), async (complianceType, wanted, live) => {
      const name = unique('w');
      const before = live ? await create(WIDGET, name, live) : undefined;
      const entries = [entry(define(WIDGET, name, wanted), { complianceType, recreateOption: 'IfRequired' })];

      const informed = await run('inform', entries);
      expect((await read(WIDGET, name))?.metadata.resourceVersion).toBe(before?.metadata.resourceVersion);

      const { writes } = await enforce(entries);
      expect(writes).toHaveLength(informed.compliant === 'Compliant' ? 0 : 1);
      if (complianceType !== 'musthave' || !before) return;
      const after = await read(WIDGET, name);
      expect(
        hasAllKeys(before.spec, after.spec) && hasAllKeys(before.metadata.labels, after.metadata.labels),
      ).toBe(true);
    });
    await fc.assert(property, { seed: 11, numRuns: 80 });
  });
});

describe('for any Deployment and any musthave on it', () => {
  const some = (key, keys, rest) =>
    fc.uniqueArray(fc.record({ [key]: fc.constantFrom(...keys), ...rest }), {
      selector: (item) => item[key],
    });
  const text = fc.constantFrom('4.2', '4.20', '1Gi', '1024Mi');
  const container = {
    image: fc.constantFrom('a:1', 'a:2'),
    args: fc.array(fc.constantFrom('-a', '-b', '1'), { maxLength: 3 }),
    env: some('name', ['A', 'B', 'C'], { value: text }),
    volumeMounts: some('mountPath', ['/a', '/b', '/c'], { name: fc.constantFrom('v', 'w') }),
  };
  const podSpec = fc.record({
    initContainers: some('name', ['a', 'b', 'c'], container),
    tolerations: some('key', ['a', 'b', 'c'], { value: text }),
    nodeSelector: fc.dictionary(fc.constantFrom('a', 'b'), text, { noNullPrototype: true }),
  });
  const KEYS = { initContainers: 'name', env: 'name', volumeMounts: 'mountPath' };

  /** The rules of docs/policies.md for these few fields, in code that shares nothing with the product's. */
  function expected(live, wanted, key = '') {
    if (wanted === undefined) return live;
    if (typeof wanted !== 'object') return wanted;
    if (!Array.isArray(wanted)) {
      return {
        ...live,
        ...Object.fromEntries(Object.keys(wanted).map((k) => [k, expected(live?.[k], wanted[k], k)])),
      };
    }
    const identity = (item) => item[KEYS[key]] ?? item.key?.concat(item.value) ?? item;
    const unused = [...wanted];
    const kept = (live ?? []).map((item) => {
      const index = unused.findIndex((ours) => identity(ours) === identity(item));
      return index < 0 ? item : expected(item, unused.splice(index, 1)[0]);
    });
    return [...kept, ...unused];
  }

  it('an enforce changes only what is named, keeps the order of the rest, and is not needed again', async () => {
    const rest = 'volumes: [{name: v}, {name: w}], terminationGracePeriodSeconds: 9007199254740993';
    const base = y(deployment('web', rest));
    const property = fc.asyncProperty(podSpec, podSpec, async (live, wanted) => {
      const name = unique('d');
      const before = await create(DEPLOYMENT, name, expected(base, { spec: { template: { spec: live } } }));
      const body = { spec: { template: { spec: wanted } } };
      // The dry run only adds the server's defaults.
      const right = await port.dryRunUpdate(DEPLOYMENT, expected(before, body));
      await enforce([entry(define(DEPLOYMENT, name, body))]);
      expect(await read(DEPLOYMENT, name)).toEqual({
        ...right,
        metadata: { ...right.metadata, resourceVersion: expect.any(String) },
      });
      expect(right.spec.template.spec.terminationGracePeriodSeconds).toBe(9007199254740993n);
    });
    await fc.assert(property, { seed: 11, numRuns: 60 });
  });
});

describe('a list', () => {
  const appOf = async () => (await read(DEPLOYMENT, 'web')).spec.template.spec.containers[0];
  const withArgs = (args) => [entry(define(DEPLOYMENT, 'web', deployment('web', '', `args: ${args}`)))];

  it('keeps a subject that shares a name', async () => {
    const bound = (where) =>
      `{roleRef: {kind: Role, name: view}, subjects: [{kind: ServiceAccount, name: ci, namespace: ${where}}]}`;
    await create(BINDING, 'view', bound('one'));
    await enforce([entry(define(BINDING, 'view', bound('two')))]);
    expect((await read(BINDING, 'view')).subjects.map((subject) => subject.namespace)).toEqual([
      'one',
      'two',
    ]);
  });

  it("of arguments is replaced if it is the last revision's, even across a refused one", async () => {
    let last = await enforce(withArgs('[--port, "80", --debug]'));
    last = await run('enforce', withArgs('[--port, 81]'), last);
    expect(last.cannotBeApplied).toBe(true);
    for (const args of [['--port', '82', '--debug'], ['--debug', '--port', '82'], ['--debug']]) {
      last = await enforce(withArgs(JSON.stringify(args)), last);
      expect((await appOf()).args).toEqual(args);
    }
  });

  it('of arguments is replaced again after a rollback, but only added to once it has a stranger', async () => {
    const setArgs = (args) =>
      world.client.patch(DEPLOYMENT, { name: 'web', namespace }, [
        { op: 'replace', path: '/spec/template/spec/containers/0/args', value: args },
      ]);
    const second = await enforce(withArgs('[new]'), await enforce(withArgs('[old]')));
    await setArgs(['old']);
    await enforce(withArgs('[new]'), second);
    expect((await appOf()).args).toEqual(['new']);
    await setArgs(['old', 'theirs']);
    await enforce(withArgs('[new]'), second);
    expect((await appOf()).args).toEqual(['old', 'theirs', 'new']);
  });

  it('has an order under mustonlyhave once an edit has changed it', async () => {
    const rules = (list) => [entry(define(WIDGET, 'wall', `{spec: {rules: ${list}}}`), ONLY)];
    await create(WIDGET, 'wall', '{spec: {rules: [deny, allow]}}');
    expect((await enforce(rules('[deny, allow]'))).verbs).toEqual([]);
    const first = await enforce(rules('[allow, deny]'));
    expect(first.verbs).toEqual([]);

    await world.client.patch(WIDGET, { name: 'wall', namespace }, { spec: { rules: ['allow', 'deny'] } });
    const second = await enforce(rules('[deny, allow]'), first);
    expect((await read(WIDGET, 'wall')).spec.rules).toEqual(['deny', 'allow']);
    await world.client.patch(WIDGET, { name: 'wall', namespace }, { spec: { rules: ['allow', 'deny'] } });
    expect((await run('inform', rules('[deny, allow]'), second)).compliant).toBe('NonCompliant');
  });
});

describe('two entries on one object', () => {
  const map = (body, fields = {}) => entry(define(KINDS.ConfigMap, 'app', body), fields);

  it.each([
    ['want two values', () => [map('{data: {a: one}}'), map('{data: {a: two}}')]],
    ['want and forbid a key', () => [map('{data: {a: one}}', ONLY), map('{data: {b: two}}')]],
    ['want and forbid it', () => [map('{}'), map('{}', NOT)]],
    ['forbid and want it', () => [map('{}', NOT), map('{}')]],
  ])('that %s are both named, and stop writing', async (_, entries) => {
    const message = expect.stringMatching(
      /^NonCompliant; .*both object-templates\[0].* and object-templates\[1]/,
    );
    expect(await run('enforce', entries())).toMatchObject({ message });
    expect(await run('enforce', entries())).toMatchObject({ message, verbs: [] });
  });

  it('that can both hold are both enforced', async () => {
    const entries = [map('{data: {a: one}}'), map('{data: {b: two}}')];
    expect((await enforce(entries)).verbs).toEqual(['create', 'update']);
  });
});

describe('enforce', () => {
  it('is not Compliant if a write is undone while a later one is made', async () => {
    const undoing = async (resource, made) => {
      const ref = { name: 'first', namespace };
      if (made.metadata.name === 'second')
        await world.client.patch(KINDS.ConfigMap, ref, { data: { a: 'theirs' } }, { fieldManager: 'rival' });
      return port.create(resource, made);
    };
    const entries = ['first', 'second'].map((name) =>
      entry(define(KINDS.ConfigMap, name, '{data: {a: ours}}')),
    );
    expect(await run('enforce', entries, { through: { ...port, create: undoing } })).toMatchObject({
      unsettled: true,
      message: expect.stringMatching(/^NonCompliant; .*\[first].* undone by field manager "rival"/),
    });
  });

  it('is not Compliant until a deleted object is gone', async () => {
    await create(KINDS.ConfigMap, 'app', '{metadata: {finalizers: [test.example/hold]}}');
    const entries = [entry(define(KINDS.ConfigMap, 'app'), NOT)];
    const message = expect.stringMatching(/^NonCompliant; .*still terminating.*test.example\/hold/);
    expect(await run('enforce', entries)).toMatchObject({
      message,
      verbs: ['delete'],
      cannotBeApplied: false,
    });
    expect(await run('enforce', entries)).toMatchObject({ message, verbs: [] });
    await world.client.patch(KINDS.ConfigMap, { name: 'app', namespace }, { metadata: { finalizers: null } });
    await enforce(entries);
  });

  it('logs the violation and then the success, and remembers what it created', async () => {
    const { messages, row, status } = await enforce([
      entry(define(KINDS.ConfigMap, 'app', '{data: {a: b}}')),
    ]);
    expect(messages).toEqual([
      `NonCompliant; violation - configmaps [app] not found in namespace ${namespace}`,
      `Compliant; notification - configmaps [app] was created successfully in namespace ${namespace}`,
    ]);
    expect(status.history.map(({ message }) => message)).toEqual(messages.toReversed());
    expect(row.properties).toEqual({
      createdByPolicy: true,
      uid: (await read(KINDS.ConfigMap, 'app')).metadata.uid,
    });
  });

  it('keeps a change that someone makes between its read and its write', async () => {
    const stale = await create(KINDS.ConfigMap, 'app', '{data: {a: old}}');
    await world.client.update(KINDS.ConfigMap, { ...stale, data: { a: 'old', theirs: 'kept' } });
    const get = (resource, name, where, options) =>
      options?.fresh ? read(resource, name) : Promise.resolve(stale);
    const through = Object.assign(directCluster(world.client), { get });
    await enforce([entry(define(KINDS.ConfigMap, 'app', '{data: {a: new}}'))], { through });
    expect((await read(KINDS.ConfigMap, 'app')).data).toEqual({ a: 'new', theirs: 'kept' });
  });

  it('hands back what it created before the server stopped answering', async () => {
    const through = Object.assign(directCluster(world.client), {
      list: () => Promise.reject(new Error('gone')),
    });
    const entries = [entry(define(KINDS.ConfigMap, 'app')), entry(define(POD, ''))];
    const result = await evaluate(policy('enforce', entries), through, { now: () => new Date() });
    expect(result.outcome).toBe('interrupted');
    expect(duePruning('DeleteIfCreated', result.relatedObjects)).toMatchObject([{ name: 'app' }]);
  });

  it('creates no namespace, prunes nothing after the refusal, and logs it once', async () => {
    const { status } = await enforce([entry(define(KINDS.ConfigMap, 'old'))]);
    const entries = [entry(object(KINDS.ConfigMap, 'absent/new'))];
    const refused = await run('enforce', entries, { status });
    expect(refused).toMatchObject({
      cannotBeApplied: true,
      dropped: [],
      message: expect.stringContaining(
        'is missing, and cannot be created, reason: `namespaces "absent" not found`',
      ),
    });
    expect((await run('enforce', entries, { status: refused.status })).status.history).toEqual(
      refused.status.history,
    );
  });

  it('compares status, but never writes it', async () => {
    const entries = [entry(define(WIDGET, 'db', '{spec: {size: 1}, status: {ready: true}}'))];
    expect(await run('enforce', entries)).toMatchObject({ compliant: 'NonCompliant', verbs: ['create'] });
    expect(await run('enforce', entries)).toMatchObject({
      compliant: 'NonCompliant',
      verbs: [],
      cannotBeApplied: false,
    });
    await world.client.updateStatus(WIDGET, { ...(await read(WIDGET, 'db')), status: { ready: true } });
    expect((await enforce(entries)).verbs).toEqual([]);
  });

  it('takes no status that was written for an earlier generation', async () => {
    const sized = (size) => [
      entry(define(WIDGET, 'cache', `{spec: {size: ${size}}, status: {ready: true}}`)),
    ];
    const observe = async (observedGeneration) =>
      world.client.updateStatus(WIDGET, {
        ...(await read(WIDGET, 'cache')),
        status: { ready: true, observedGeneration },
      });
    await run('enforce', sized(1));
    await observe(1);
    expect(await run('enforce', sized(2))).toMatchObject({ compliant: 'NonCompliant', verbs: ['update'] });
    expect((await run('inform', sized(2))).messages.at(-1)).toContain('for an earlier generation');
    await observe(2);
    expect(await run('enforce', sized(2))).toMatchObject({ compliant: 'Compliant', verbs: [] });
  });
});

describe('the dry run', () => {
  it.each([
    ["the server's defaults under mustonlyhave", deployment('web'), ONLY],
    [
      'zero values that the server drops',
      deployment('web', 'hostNetwork: false, hostname: "", volumes: []'),
      {},
    ],
    [
      'a list item that the server rewrites',
      deployment('web', 'tolerations: [{key: "", operator: Exists}]'),
      {},
    ],
  ])('excuses %s', async (_, body, fields) => {
    const { row } = await enforce([entry(define(DEPLOYMENT, 'web', body), fields)]);
    expect(row.properties.matchesAfterDryRun).toBe(true);
  });

  it('is not needed for a quantity that the server respells', async () => {
    const { row } = await enforce([
      entry(define(DEPLOYMENT, 'web', deployment('web', '', 'resources: {limits: {memory: 1024Mi}}'))),
    ]);
    expect(row.properties.matchesAfterDryRun).toBeUndefined();
  });

  it('catches a false that differs from no value', async () => {
    await create(KINDS.ServiceAccount, 'app');
    const { row } = await run('inform', [
      entry(define(KINDS.ServiceAccount, 'app', '{automountServiceAccountToken: false}')),
    ]);
    expect(row.properties.diff).toContain('\n+automountServiceAccountToken: false\n');
  });

  it('reports an unknown field', async () => {
    await create(KINDS.ConfigMap, 'app');
    expect((await run('inform', [entry(define(KINDS.ConfigMap, 'app', '{date: {a: b}}'))])).row.reason).toBe(
      'K8s update template error',
    );
  });
});

it('edits the last of two variables of one name, which is the one that the container gets', async () => {
  const env = (...values) => values.map((value) => ({ name: 'MODE', value }));
  const web = (...values) => deployment('web', '', `env: ${JSON.stringify(env(...values))}`);
  await create(DEPLOYMENT, 'web', web('safe', 'open'));
  for (const value of ['safe', 'strict']) {
    await enforce([entry(define(DEPLOYMENT, 'web', web(value)))]);
    expect((await read(DEPLOYMENT, 'web')).spec.template.spec.containers[0].env).toEqual(env('safe', value));
  }
  expect((await enforce([entry(define(DEPLOYMENT, 'web', web('safe', 'strict')))])).verbs).toEqual([]);
});

describe('an immutable field', () => {
  const change = (recreateOption, body = deployment('new')) => [
    entry(define(DEPLOYMENT, 'web', body), { recreateOption }),
  ];

  it('is reported, and the object left, with no recreateOption', async () => {
    await create(DEPLOYMENT, 'web', deployment('old'));
    expect(await run('enforce', change('None'))).toMatchObject({
      verbs: [],
      cannotBeApplied: true,
      message: expect.stringMatching(/you may set .*recreateOption.*spec\.selector: .*field is immutable/),
    });
  });

  it('is changed by a recreate, which keeps createdByPolicy as it was', async () => {
    await create(DEPLOYMENT, 'web', deployment('old'));
    expect(await enforce(change('IfRequired'))).toMatchObject({
      verbs: ['delete', 'create'],
      row: { properties: { createdByPolicy: false } },
    });
    await enforce([entry(define(DEPLOYMENT, 'web'), NOT)]);
    const { status } = await enforce(change('None', deployment('old')));
    expect((await enforce(change('IfRequired'), { status })).row.properties.createdByPolicy).toBe(true);
  });

  it('costs no object whose replacement would be refused', async () => {
    const { metadata } = await create(DEPLOYMENT, 'web', deployment('old'));
    const result = await run('enforce', change('IfRequired', '{spec: {selector: {matchLabels: {a: b}}}}'));
    expect(result.message).toContain('was left as it is, because its replacement could not be created');
    expect((await read(DEPLOYMENT, 'web')).metadata.uid).toBe(metadata.uid);
  });

  it('is not supposed in any other refusal, whose reason and remedy are told', async () => {
    const { metadata } = await create(DEPLOYMENT, 'web', deployment('old'));
    const strategy = (text) => {
      const { spec } = y(deployment('old'));
      return change('IfRequired', { spec: { ...spec, strategy: y(text) } });
    };
    expect(await run('enforce', strategy('{type: Recreate}'))).toMatchObject({
      verbs: [],
      message: expect.stringMatching(
        /remove spec.strategy.rollingUpdate, set it to null.*may not be specified when/,
      ),
    });
    await enforce(strategy('{type: Recreate, rollingUpdate: null}'));
    expect((await read(DEPLOYMENT, 'web')).metadata.uid).toBe(metadata.uid);
  });

  it.each([
    [SERVICE, '{spec: {ports: [{port: 80}]}}', '{spec: {ports: [{port: 80}], clusterIP: None}}'],
    [BINDING, '{roleRef: {kind: Role, name: a}}', '{roleRef: {kind: Role, name: b}}'],
    [KINDS.Secret, '{immutable: true, stringData: {a: b}}', '{immutable: true, stringData: {a: c}}'],
    [POD, pod(), pod('hostPID: true')],
  ])("is known in the server's words for a $kind", async (resource, before, after) => {
    await create(resource, 'x', before);
    const { verbs } = await enforce([entry(define(resource, 'x', after), { recreateOption: 'IfRequired' })]);
    expect(verbs).toEqual(['delete', 'create']);
  });

  it("that the server filled in is no reason to recreate, as the policy's own edit is", async () => {
    const job = (container) => {
      const template = `{spec: {restartPolicy: Never, containers: [{name: a, image: a, ${container}}]}}`;
      return [
        entry(define(JOB, 'once', `{spec: {template: ${template}}}`), {
          ...ONLY,
          recreateOption: 'IfRequired',
        }),
      ];
    };
    expect((await enforce(job('env: [{name: A}]'))).verbs).toEqual(['create']);
    expect((await enforce(job(''))).verbs).toEqual(['delete', 'create']);
  });

  describe('that mustonlyhave leaves out', () => {
    const CLAIM = kind('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims');
    const claim = (rest) =>
      `{spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, ${rest}}}`;
    const only = (rest) => [
      entry(define(CLAIM, 'data', claim(rest)), { ...ONLY, recreateOption: 'IfRequired' }),
    ];
    const createAs = (fieldManager) =>
      world.client.create(CLAIM, define(CLAIM, 'data', claim('storageClassName: fast')), { fieldManager });

    it('costs no object if another client set it, until the policy names it', async () => {
      await createAs('helm');
      expect(await run('enforce', only(''))).toMatchObject({
        verbs: [],
        message: expect.stringMatching(/leaves out a field that another client set.*spec is immutable/),
      });
      expect((await run('enforce', only('storageClassName: slow'))).verbs).toContain('delete');
    });

    it('is a reason to recreate if a policy set it', async () => {
      await createAs('tranche');
      expect((await run('enforce', only(''))).verbs).toContain('delete');
    });
  });

  it('that the server alters in every new object costs one recreation at most', async () => {
    await world.apply(`
      apiVersion: node.k8s.io/v1
      kind: RuntimeClass
      metadata: {name: boxed}
      handler: boxed
      scheduling: {nodeSelector: {boxed: "true"}}`);
    const boxed = pod('runtimeClassName: boxed, nodeSelector: {zone: a}');
    const entries = [entry(define(POD, 'x', boxed), { ...ONLY, recreateOption: 'IfRequired' })];
    const made = await run('enforce', entries);
    const again = await run('enforce', entries, made);
    expect(again).toMatchObject({ verbs: [], message: expect.stringContaining('is not recreated again') });
    expect((await run('enforce', entries, again)).verbs).toEqual([]);
  });

  it('is not needed for Always, even where the old object holds a port', async () => {
    const service = (port) =>
      `{spec: {type: NodePort, ports: [{name: web, port: ${port}, nodePort: 31234}]}}`;
    await create(SERVICE, 'web', service(80));
    const { verbs } = await enforce([
      entry(define(SERVICE, 'web', service(81)), { recreateOption: 'Always' }),
    ]);
    expect(verbs).toEqual(['delete', 'create']);
  });

  it('waits for a finalizer without calling the policy unfit', async () => {
    await create(KINDS.ConfigMap, 'app', '{metadata: {finalizers: [test.example/hold]}}');
    const entries = [entry(define(KINDS.ConfigMap, 'app', '{data: {a: b}}'), { recreateOption: 'Always' })];
    expect(await run('enforce', entries)).toMatchObject({
      compliant: 'NonCompliant',
      cannotBeApplied: false,
      verbs: ['delete'],
      message: expect.stringContaining('is still terminating, held by the finalizers [test.example/hold]'),
    });
  });
});

describe('a Secret', () => {
  it.each([
    ['musthave', { a: 'bmV3', b: 'a2VwdA==' }],
    ['mustonlyhave', { a: 'bmV3' }],
  ])('takes stringData under %s', async (complianceType, data) => {
    await create(KINDS.Secret, 'vault', '{stringData: {a: old, b: kept}}');
    await enforce([entry(define(KINDS.Secret, 'vault', '{stringData: {a: new}}'), { complianceType })]);
    expect((await read(KINDS.Secret, 'vault')).data).toEqual(data);
  });

  it("is not quoted through the server's refusal", async () => {
    await create(KINDS.Secret, 'vault', '{stringData: {a: marker is no label}}');
    const labels = { a: `{{ fromSecret "${namespace}" "vault" "a" | base64dec }}` };
    const result = await run('enforce', [entry(define(KINDS.ConfigMap, 'app', { metadata: { labels } }))]);
    expect(result.message).toContain('metadata.labels: Invalid value');
    expect(JSON.stringify(result)).not.toContain('marker');
  });
});

describe('selectors', () => {
  const names = async () => (await port.list(POD, namespace)).map(({ metadata }) => metadata.name);

  it('delete only what is selected and matches, and a search deletes nothing', async () => {
    await create(POD, 'both', pod('hostPID: true', 'metadata: {labels: {app: web}}'));
    await create(POD, 'selected', pod('', 'metadata: {labels: {app: web}}'));
    await create(POD, 'matching', pod('hostPID: true'));
    const definition = define(POD, '', '{spec: {hostPID: true}}');
    expect(await run('enforce', [entry(definition, NOT)])).toMatchObject({
      compliant: 'NonCompliant',
      verbs: [],
    });
    await enforce([entry(definition, { ...NOT, objectSelector: { matchLabels: { app: 'web' } } })]);
    expect(await names()).toEqual(['matching', 'selected']);
  });

  it('spare an object that lost its label after it was listed', async () => {
    const stale = await create(POD, 'web', pod('', 'metadata: {labels: {app: web}}'));
    await world.client.update(POD, { ...stale, metadata: { ...stale.metadata, labels: {} } });
    const through = Object.assign(directCluster(world.client), { list: async () => [stale] });
    const entries = [
      entry(define(POD, '', '{metadata: {labels: {a: b}}}'), {
        objectSelector: { matchLabels: { app: 'web' } },
      }),
    ];
    expect(await run('enforce', entries, { through })).toMatchObject({ compliant: 'Compliant', verbs: [] });
  });

  it("follow a service account's labels", async () => {
    const account = await create(KINDS.ServiceAccount, 'ci');
    await create(POD, 'runner', pod('serviceAccountName: ci'));
    await create(POD, 'spoof', pod('', 'metadata: {labels: {trust: low}}'));
    const serviceAccountSelector = { namespace, labelSelector: { matchLabels: { trust: 'low' } } };
    const entries = [entry({ apiVersion: 'v1', kind: 'Pod' }, { ...NOT, serviceAccountSelector })];
    expect((await enforce(entries)).verbs).toEqual([]);
    await world.client.update(KINDS.ServiceAccount, {
      ...account,
      metadata: { ...account.metadata, labels: { trust: 'low' } },
    });
    await enforce(entries);
    expect(await names()).toEqual(['spoof']);
  });
});

describe('tranche check', () => {
  it('knows the built-in kinds as a server does', async () => {
    const served = await Promise.all(
      BUILT_IN_KINDS.map((known) => port.resolve(known.apiVersion, known.kind)),
    );
    expect(served).toMatchObject(BUILT_IN_KINDS);
  });

  it('changes nothing on a live cluster, whatever the policy says', async () => {
    const before = await create(DEPLOYMENT, 'web', deployment('web'));
    const entries = [
      entry(
        define(
          DEPLOYMENT,
          'web',
          '{spec: {replicas: 3, template: {spec: {terminationGracePeriodSeconds: 9007199254740993}}}}',
        ),
      ),
      entry(define(KINDS.ConfigMap, 'app')),
    ];
    const stdin = stringifyJson(policy('enforce', entries));
    const { code, stdout } = await tranche(['check', '-f', '-', '--kubeconfig', world.api.kubeconfig()], {
      stdin,
    });
    expect([code, stdout]).toEqual([1, expect.stringContaining('+  replicas: 3')]);
    expect(stdout).toContain('terminationGracePeriodSeconds: 9007199254740993');
    expect((await read(DEPLOYMENT, 'web')).metadata.resourceVersion).toBe(before.metadata.resourceVersion);
    expect(await read(KINDS.ConfigMap, 'app')).toBeUndefined();
  });
});
