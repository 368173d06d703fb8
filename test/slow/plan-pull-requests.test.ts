import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { subscribed } from '../../apps/agent/test/olm-stand-in.js';
import {
  binding,
  grant,
  mustHave,
  object,
  perGroup,
  placement,
  policy,
  resolveTool,
  tranche,
  useHub,
} from '../support/index.js';

const scratch = mkdtempSync(join(tmpdir(), 'tranche-plan-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const documents = (objects) => objects.map((each) => JSON.stringify(each)).join('\n---\n');
function folder(files) {
  const path = mkdtempSync(join(scratch, 'tree-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), Array.isArray(content) ? documents(content) : content, { mode: 0o755 });
  }
  return path;
}
const tree = (...objects) => folder({ 'all.yaml': objects.flat() });

const cluster = (name, labels = {}) =>
  object(KINDS.ManagedCluster, name, {
    metadata: { labels: { environment: name.split('-')[0], ...labels } },
    spec: { hubAcceptsClient: true },
  });
const CLUSTERS = ['canary-1', 'prod-1', 'prod-2', 'prod-3'].map((name) => cluster(name));
const PROD = ['prod-1', 'prod-2', 'prod-3'];
const FLEET = [
  object(KINDS.ManagedClusterSetBinding, 'team/global', { spec: { clusterSet: 'global' } }),
  placement('team/fleet', ['canary', 'prod']),
];
const GUARDED = perGroup({ mandatoryDecisionGroups: [{ groupName: 'canary' }], progressDeadline: '5m' });
const PRUNING = { pruneObjectBehavior: 'DeleteAll' };

const map = (name, value = 'v1') => object(KINDS.ConfigMap, `shop/${name}`, { data: { value } });
function bound(name, templates, spec = GUARDED, to = 'fleet') {
  const root = policy(`team/${name}`, templates, spec);
  return [root, binding(root, to)];
}
const simple = (name, objects = [map(name)], spec = GUARDED) => bound(name, [mustHave(name, objects)], spec);
const raw = (name, text) =>
  bound(name, [
    { objectDefinition: object(KINDS.ConfigurationPolicy, name, { spec: { 'object-templates-raw': text } }) },
  ]);

async function planned(args, options) {
  const start = ['--start', '2026-03-02T10:00:00Z'];
  const { code, stdout, stderr } = await tranche(['plan', ...args, ...start, '-o', 'json'], options);
  expect(stdout, stderr).not.toBe('');
  const report = JSON.parse(stdout);
  const byName = Object.fromEntries(report.rollouts.map((rollout) => [rollout.owner.name, rollout]));
  return { code, stdout, report, byName };
}
const findingsBy = (byName) =>
  Object.fromEntries(
    Object.entries(byName).map(([name, { warnings }]) => [
      name,
      warnings.map(({ severity, code, message }) => `${severity} ${code}: ${message}`).join('\n'),
    ]),
  );

describe('--strict', () => {
  it('fails on each kind of mistake, which without it keep the exit code 0', async () => {
    const misspelt = JSON.parse(JSON.stringify(simple('type')).replace('musthave', 'musthav'));
    const files = tree(
      CLUSTERS,
      FLEET,
      simple('group', [map('a')], perGroup({ mandatoryDecisionGroups: [{ groupName: 'canry' }] })),
      bound('placement', [mustHave('b', [map('b')])], {}, 'flete'),
      simple('hub', [map('c', '{{hub fromConfigMap "" "absent" "key" hub}}')]),
      misspelt,
      simple('function', [map('d', '{{ fromSecrt "a" "b" "c" }}')]),
      simple('one', [map('e', '{{hub if eq .ManagedClusterName "prod-3" hub}}{{ nope }}{{hub end hub}}')]),
      raw(
        'raw-type',
        '{{ range until 2 }}\n- complianceType: musthav\n  objectDefinition: {kind: X}\n{{ end }}',
      ),
      raw('raw-function', '{{ nope }}'),
      raw('raw-sound', '- complianceType: {{ "musthave" }}\n  objectDefinition: {kind: X}'),
      bound('bare', [{ objectDefinition: map('f') }]),
    );
    const { code, byName } = await planned(['-f', files, '--strict']);
    const matching = (pattern) => expect.stringMatching(pattern);
    expect(findingsBy(byName)).toEqual({
      group: matching(/^error Blocked: Mandatory group canry is unknown/),
      placement: matching(/^error Blocked: Placement flete is bound but does not exist/),
      hub: matching(/^error CannotRender: .* canary-1, prod-1, prod-2 and 1 more/),
      type: matching(
        /^error InvalidTemplate: .*object-templates\[0\].complianceType: .*did you mean "musthave"/i,
      ),
      function: matching(/^error InvalidTemplate: .*fromSecrt/),
      one: matching(/^error InvalidTemplate: .*nope/),
      'raw-type': matching(/^error InvalidTemplate: .*object-templates-raw\[0\].complianceType/),
      'raw-function': matching(/^error InvalidTemplate: .*nope/),
      'raw-sound': '',
      bare: matching(/^error InvalidTemplate: .*is not a kind of policy/),
    });
    expect([code, (await planned(['-f', files])).code]).toEqual([1, 0]);
  });

  it('passes with warnings', async () => {
    const deployment = object(KINDS.Deployment, 'shop/web');
    const strategy = (more) => ({ rolloutStrategy: { ...GUARDED.rolloutStrategy, ...more } });
    const pruning = [mustHave('p', [map('p')], PRUNING)];
    const files = tree(
      CLUSTERS,
      FLEET,
      simple('judged', [deployment]),
      simple('unjudged', [deployment], strategy({ health: { mode: 'None' } })),
      bound('sudden', pruning),
      bound('staged', pruning, strategy({ removal: 'Staged' })),
      bound('informs', pruning, { remediationAction: 'inform' }),
      simple(
        'ignored',
        [map('i')],
        strategy({ ignoreClusterRolloutStatus: { matchLabels: { environment: 'canary' } } }),
      ),
      simple('off', [map('o')], { disabled: true }),
      bound('unpinned', [subscribed('db')]),
      bound('pinned', [subscribed('mq', { versions: ['mq.v1'] })]),
    );
    const { code, byName } = await planned(['-f', files, '--strict']);
    const codes = Object.entries(byName).map(([name, { warnings }]) => [
      name,
      warnings.map((each) => each.code),
    ]);
    expect([code, Object.fromEntries(codes)]).toEqual([
      0,
      {
        judged: [],
        unjudged: ['HealthOff'],
        sudden: ['ImmediateRemoval'],
        staged: [],
        informs: [],
        ignored: ['CanaryBypassed'],
        off: ['Blocked'],
        unpinned: ['UngatedUpgrades'],
        pinned: [],
      },
    ]);
  });

  it('fails when there are no clusters to check against', async () => {
    expect((await planned(['-f', tree(FLEET, simple('web', undefined, {})), '--strict'])).code).toBe(1);
  });
});

it('folds a repository into a few lines', async () => {
  const many = Array.from({ length: 40 }, (_, index) =>
    simple(`p${index}`, undefined, index % 2 ? {} : GUARDED),
  );
  const { stdout } = await tranche(['plan', '-f', tree(CLUSTERS, FLEET, ...many)]);
  expect(stdout.trimEnd().split('\n')).toEqual([
    expect.stringMatching(/^ROLLOUTS +STRATEGY/),
    expect.stringMatching(
      /^team\/p0, team\/p10 and 18 more +ProgressivePerGroup +4 +canary \(1\), prod \(3\)/,
    ),
    expect.stringMatching(/^team\/p1, team\/p11 and 18 more +All/),
    '',
    expect.stringMatching(/^warning: Policy team\/p1: No canary.* and 16 more$/),
    '',
    '40 rollouts. 0 errors, 20 warnings. Add --details to see each rollout.',
  ]);
});

describe('rules for the whole fleet', () => {
  const stage = (name, more) => ({ name, clusterSelector: { matchLabels: { environment: name } }, ...more });
  const COMPANY = object(KINDS.FleetStrategy, 'company', {
    spec: {
      mode: 'Required',
      namespaceSelector: { matchLabels: { tier: 'shop' } },
      stages: [stage('canary'), stage('prod')],
      rolloutStrategy: {
        ...perGroup({ minSuccessTime: '10m', progressDeadline: '2h' }).rolloutStrategy,
        onFailure: 'Rollback',
        groupSettings: [{ name: 'prod', minSuccessTime: '1h', approvals: 2 }],
      },
    },
  });
  const TEAM = object(KINDS.Namespace, 'team', { metadata: { labels: { tier: 'shop' } } });
  const WEB = simple('web', undefined, { rolloutStrategy: { type: 'All' } });

  it('take the waves from the strategy in effect, and the play agrees', async () => {
    const { byName } = await planned(['-f', tree(CLUSTERS, FLEET, COMPANY, TEAM, WEB), '--timeline']);
    expect(byName.web).toMatchObject({
      fleetStrategy: { name: 'company', mode: 'Required' },
      waves: [
        { name: 'canary', soakSeconds: 600, gates: [] },
        { name: 'prod', soakSeconds: 3600, gates: ['2 approvals'], clusters: PROD },
      ],
      shortestSeconds: 4200,
      warnings: [],
      outcome: { reason: 'Succeeded', afterSeconds: 4200 },
    });
  });

  it('send one cluster alone when an exception takes the canary, and show what is held', async () => {
    const until = '2026-03-09T00:00:00Z';
    const exception = object(KINDS.PolicyException, 'team/repair', {
      spec: { policies: ['web'], clusters: ['canary-1'], action: 'Hold', until, reason: 'Disk' },
    });
    const files = tree(CLUSTERS, FLEET, COMPANY, TEAM, WEB, exception);
    const { byName } = await planned(['-f', files, '--fail', 'prod-1']);
    expect(byName.web).toMatchObject({
      alone: 'prod-1',
      shortestSeconds: 7200,
      warnings: [{ code: 'CanaryBypassed' }],
      outcome: { reached: ['prod-1'] },
    });
    const freeze = object(KINDS.ChangeFreeze, 'sale', {
      spec: {
        from: '2026-03-02T10:30:00Z',
        until,
        reason: 'Sale',
        clusterSelector: stage('prod').clusterSelector,
      },
    });
    const { stdout } = await tranche(['plan', '-f', files, tree(freeze), '--start', '2026-03-02T10:00:00Z']);
    expect(stdout).toContain('The strategy comes from FleetStrategy company (Required)');
    expect(stdout).toContain('Its own type: All is overruled');
    expect(stdout).toContain(`PolicyException repair holds canary-1 until ${until} (Disk)`);
    expect(stdout).toContain('ChangeFreeze sale holds prod-1, prod-2 and prod-3 from 2026-03-02T10:30');
  });

  it('say so when they select by the labels of a namespace that is not in the files', async () => {
    const { byName } = await planned(['-f', tree(CLUSTERS, FLEET, COMPANY, WEB)]);
    expect(byName.web.warnings.map(({ code }) => code)).toEqual(['UnknownNamespace', 'NoCanary']);
  });
});

describe('--base', () => {
  it('shows only what differs, and no values', async () => {
    const secret = object(KINDS.Secret, 'team/db', { stringData: { password: 'hunter2' } });
    const copied = (name) => map(name, '{{hub fromSecret "" "db" "password" hub}}');
    const sized = simple('sized', [
      map('sized', '{{hub fromConfigMap "" "sizes" .ManagedClusterLabels.environment hub}}'),
    ]);
    const sizes = (prod) => object(KINDS.ConfigMap, 'team/sizes', { data: { canary: '1', prod } });
    const approved = { rolloutStrategy: { ...GUARDED.rolloutStrategy, requireApproval: ['prod'] } };
    const same = [...FLEET, secret, ...simple('same'), ...sized];
    const base = tree(
      same,
      sizes('2'),
      bound('web', [mustHave('web', [map('a'), map('old'), map('handed'), copied('secret')], PRUNING)]),
      simple('gone'),
      simple('gate', undefined, approved),
    );
    const head = tree(
      same,
      sizes('3'),
      bound('web', [mustHave('web', [map('a', 'v2'), map('new'), copied('secret')], PRUNING)]),
      simple('heir', [map('handed')]),
      simple('gate'),
    );
    const { byName, report, stdout } = await planned(['-f', head, tree(CLUSTERS), '--base', base]);
    const objects = (name) => byName[name].change.objects.map(({ change, object }) => `${change} ${object}`);
    expect([Object.keys(byName), report.unchanged]).toEqual([['gate', 'gone', 'heir', 'sized', 'web'], 1]);
    expect(objects('web')).toEqual([
      'Changed ConfigMap shop/a',
      'Added ConfigMap shop/new',
      'Pruned ConfigMap shop/old',
      'Abandoned ConfigMap shop/handed',
    ]);
    expect(objects('gone')).toEqual(['Abandoned ConfigMap shop/gone']);
    expect(byName).toMatchObject({
      gate: {
        waves: [],
        change: { startsRollout: false, settings: [{ name: 'requireApproval', before: '["prod"]' }] },
      },
      gone: { change: { type: 'Removed', leaving: ['canary-1', ...PROD] } },
      heir: { change: { type: 'Added', startsRollout: true } },
      sized: {
        waves: [{ name: 'prod', clusters: PROD }],
        warnings: [{ code: 'CanaryBypassed' }],
        change: { startsRollout: true, updated: PROD },
      },
    });
    expect(stdout).not.toMatch(/hunter2|aHVudGVyMg|v2/);
  });

  it('shows the waves of a staged removal', async () => {
    const staged = perGroup({}, { removal: 'Staged', requireApproval: ['prod'] });
    const pruning = (name, spec) => bound(name, [mustHave(name, [map(name)], PRUNING)], spec);
    const [root, rootBinding] = pruning('staged', staged);
    const base = tree(CLUSTERS, FLEET, root, rootBinding, pruning('sudden', GUARDED));
    const args = ['-f', tree(CLUSTERS, FLEET, root), '--base', base];
    const { byName } = await planned(args);
    expect(byName.sudden.removalWaves).toBeUndefined();
    expect(byName.staged.removalWaves).toMatchObject([
      { name: 'canary', clusters: ['canary-1'] },
      { name: 'prod', clusters: PROD, gates: ['approval'] },
    ]);
    expect((await tranche(['plan', ...args])).stdout).toMatch(/REMOVAL WAVE.*\n.*canary.*\n.*prod.*approval/);
  });

  it('tells of clusters that join, leave and move, which start no rollout', async () => {
    const after = [
      cluster('canary-1'),
      cluster('prod-1', { environment: 'canary' }),
      cluster('prod-2'),
      cluster('prod-4'),
    ];
    const args = [
      'plan',
      '-f',
      tree(after, FLEET, simple('web')),
      '--base',
      tree(CLUSTERS, FLEET, simple('web')),
    ];
    const { stdout } = await tranche(args);
    expect(stdout).toContain('Joining: prod-4\n  Leaving: prod-3\n  Moving: prod-1 (prod to canary)');
    expect(stdout).toContain('1 changed, 0 unchanged; 0 rollouts would start');
  });

  it('fails --strict on an error that the base has too', async () => {
    const files = tree(CLUSTERS, FLEET, simple('web', [map('a', '{{ nope }}')]));
    const { code, report } = await planned(['-f', files, '--base', files, '--strict']);
    expect([code, report.unchanged, report.rollouts[0].change]).toEqual([1, 1, undefined]);
  });

  it("writes a comment of bounded length, in which users' text is only code", async () => {
    const name = '@everyone | `x` </details>\n```\n# [a](b)';
    const objects = [
      object(KINDS.ConfigMap, 'a', { metadata: { name } }),
      ...Array.from({ length: 99 }, (_, n) => map(`m${n}`)),
    ];
    const many = Array.from({ length: 40 }, (_, index) => simple(`p${index}`, objects));
    const groups = [FLEET[0], placement('team/fleet', ['canary'])];
    const head = tree(CLUSTERS, groups, ...many, policy('team/a', [], {}));
    const args = ['plan', '-f', head, '--base', tree(FLEET), '-o', 'markdown'];
    const { stdout } = await tranche(args, { env: { FORCE_COLOR: '1' } });
    expect(Buffer.byteLength(stdout)).toBeLessThan(61_000);
    expect(stdout).toContain(
      '| `Policy team/p0` | new, starts a rollout | 4 | `canary (1), ungrouped (3)` |',
    );
    expect(stdout).toMatch(/The details of \d+ more rollouts do not fit/);
    expect(stdout).toContain('@everyone');
    expect(stdout.replace(/^```text\n[^]*?^```$/gm, '')).not.toMatch(/@everyone|```|\[a\]/);
    expect(stdout).not.toContain('\u001b');
  });
});

describe('-k', () => {
  const withKustomize = async (env = {}) => ({
    env: { PATH: `${dirname(await resolveTool('kustomize'))}:${process.env.PATH}`, ...env },
  });
  const GENERATOR = {
    apiVersion: KINDS.Policy.apiVersion,
    kind: 'PolicyGenerator',
    metadata: { name: 'web' },
  };
  const generated = () =>
    folder({
      'kustomization.yaml': 'resources: [fleet.yaml]\ngenerators: [generator.yaml]',
      'fleet.yaml': [...CLUSTERS, ...FLEET],
      'generator.yaml': [GENERATOR],
    });

  it('builds both sides with the real kustomize', async () => {
    const side = (more) =>
      folder({
        'kustomization.yaml': `resources: [all.yaml]\n${more}`,
        'all.yaml': [...FLEET, ...simple('web')],
      });
    const patch = [{ op: 'replace', path: '/spec/remediationAction', value: 'inform' }];
    const patches = JSON.stringify([{ target: { kind: 'Policy' }, patch: JSON.stringify(patch) }]);
    const args = ['-k', side(''), '-f', tree(CLUSTERS), '--base', side(`patches: ${patches}`)];
    const { byName } = await planned(args, await withKustomize());
    expect(byName.web.change.objects).toMatchObject([{ object: 'ConfigMap shop/web', note: 'now enforced' }]);
  });

  it('runs plug-ins only when asked', async () => {
    // A stand-in for the PolicyGenerator, where kustomize looks for that.
    const script = `#!/bin/sh\ncat <<'END'\n${documents(simple('web'))}\nEND\n`;
    const home = folder({ [`${GENERATOR.apiVersion}/policygenerator/PolicyGenerator`]: script });
    const options = await withKustomize({ KUSTOMIZE_PLUGIN_HOME: home });
    const refused = await tranche(['plan', '-k', generated()], options);
    expect([refused.code, refused.stderr]).toEqual([
      2,
      expect.stringContaining('Add --enable-alpha-plugins'),
    ]);
    const { byName } = await planned(['-k', generated(), '--enable-alpha-plugins'], options);
    expect(byName.web.waves).toHaveLength(2);
  });

  it('is named when -f is given what kustomize should read, and names kustomize if that is missing', async () => {
    const path = generated();
    const { code, stderr } = await tranche(['plan', '-f', path, '--strict']);
    expect([code, ...stderr.trimEnd().split('\n')]).toEqual([
      2,
      expect.stringContaining(
        `PolicyGenerator's config, which -f does not build; run "tranche plan -k ${path} --enable-alpha-plugins"`,
      ),
      expect.stringContaining(`kustomization, which -f does not build; run "tranche plan -k ${path}"`),
    ]);
    const typed = 'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization';
    const plain = folder({ 'kustomization.yaml': typed, 'all.yaml': simple('web') });
    expect(await tranche(['plan', '-f', plain])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('plan -k'),
    });
    const missing = await tranche(['plan', '-k', path], { env: { PATH: scratch } });
    expect([missing.code, missing.stderr]).toEqual([2, expect.stringContaining('needs kustomize')]);
  });
});

describe('files over a live hub', () => {
  const world = useHub({ users: { reader: ['system:masters'], author: [] }, audit: true });

  it('take clusters, placements, rules and look-ups from it, and write nothing', async () => {
    const fleet = await world.fleet({ canary: 1, prod: 2 });
    const { namespace, clusters } = fleet;
    await fleet.deployConfigMap('web', { version: 'v1' }, perGroup());
    await fleet.deployConfigMap('other', { version: 'v1' }, perGroup());
    const until = '2100-01-01T00:00:00Z';
    const spec = { policies: ['web'], clusters: clusters.canary, action: 'Hold', until, reason: 'Disk' };
    await world.api.client.create(
      KINDS.PolicyException,
      object(KINDS.PolicyException, `${namespace}/repair`, { spec }),
    );
    await world.api.client.create(
      KINDS.ConfigMap,
      object(KINDS.ConfigMap, `${namespace}/release`, { data: { tag: '1' } }),
    );
    const web = (value) => policy(`${namespace}/web`, [mustHave('web', [map('web', value)])], perGroup());
    const head = tree(web('{{hub fromConfigMap "" "release" "tag" hub}}'));
    const hub = ['--kubeconfig', world.api.kubeconfig('reader'), '--strict'];

    const { code, byName } = await planned(['-f', head, ...hub]);
    expect([code, Object.keys(byName)]).toEqual([0, ['web']]);
    expect(byName.web).toMatchObject({
      waves: [{ clusters: clusters.canary }, { clusters: clusters.prod }],
      heldBy: [{ name: 'repair', clusters: clusters.canary }],
    });

    // The files' look-up goes before the hub's, and a policy that only the base has is removed.
    const other = policy(`${namespace}/other`, [], perGroup());
    const release = (tag) => tree(object(KINDS.ConfigMap, `${namespace}/release`, { data: { tag } }));
    const compared = await planned([
      '-f',
      head,
      release('3'),
      '--base',
      head,
      release('2'),
      tree(other),
      ...hub,
    ]);
    expect(compared.byName).toMatchObject({
      web: { change: { startsRollout: true, objects: [{ change: 'Changed' }] } },
      other: { change: { type: 'Removed' } },
    });
    expect(world.api.audit.writesBy('reader')).toEqual([]);
  });

  it("use the hub's decisions for someone with rights in one namespace, and say what was not read", async () => {
    const fleet = await world.fleet({ canary: 1, prod: 1 });
    const { namespace, clusters, placementName } = fleet;
    await fleet.placed();
    await grant(world, 'author', { verbs: ['list'], on: Object.values(KINDS), namespace });
    const root = policy(`${namespace}/web`, [], perGroup());
    const files = (groups) =>
      tree(root, binding(root, placementName), placement(`${namespace}/${placementName}`, groups));
    const hub = ['--kubeconfig', world.api.kubeconfig('author'), '--strict'];

    const { code, report, byName } = await planned(['-f', files(['canary', 'prod']), ...hub]);
    expect(byName.web.waves).toMatchObject([{ clusters: clusters.canary }, { clusters: clusters.prod }]);
    expect([code, ...report.warnings.map(({ message }) => message)]).toEqual([
      1,
      expect.stringContaining('may not list changefreezes'),
      expect.stringContaining('may not list fleetstrategies'),
    ]);
    const { stderr } = await tranche(['plan', '-f', files(['prod', 'canary']), ...hub]);
    expect(stderr).toContain('you may not list managedclusters');
  });
});
