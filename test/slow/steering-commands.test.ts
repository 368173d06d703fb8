import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { KINDS } from '#api';
import { TRANCHE_BIN } from '#sandbox';
import {
  configMapPolicy,
  eventually,
  grant,
  healthyCluster,
  isWaiting,
  mustHave,
  object,
  perGroup,
  policy,
  resolveTool,
  run,
  tranche,
  useHub,
} from '../support/index.js';
import { completedBy } from '../support/shells.js';

const world = useHub({ users: { approver: [], pipeline: [], tenant: [] } });

/** Runs a command line, whose words hold no spaces, in a namespace of the hub. */
function commandsIn(namespace, user = 'admin') {
  return (line) =>
    tranche([...line.split(' '), '-n', namespace, '--kubeconfig', world.api.kubeconfig(user)], {
      env: { NO_COLOR: '1' },
    });
}
const reaches = (fleet, reason, name = 'web') =>
  eventually(async () => expect((await fleet.rollout(name)).status?.reason).toBe(reason));

describe('steering', () => {
  it('takes a rollout from its diff through approval to its history', async () => {
    const object = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'shop', name: 'web' };
    const diffs = (cluster) => [
      {
        object,
        reason: 'differs',
        diff: `-colour: ${cluster.endsWith('3') ? 'pink\u001b[2J' : 'red'}\n+colour: blue\n`,
      },
    ];
    const script = (replica, cluster) => ({
      ...healthyCluster(replica),
      diffs: isWaiting(replica) ? diffs(cluster) : [],
    });
    const fleet = await world.fleet({ canary: 1, prod: 3 }, { script });
    const { namespace, clusters } = fleet;
    await grant(world, 'approver', { verbs: ['patch'], namespace });
    const placing = [
      KINDS.Policy,
      KINDS.PolicySet,
      KINDS.PlacementBinding,
      KINDS.Placement,
      KINDS.PlacementDecision,
      KINDS.PlacementRule,
    ];
    await grant(world, 'tenant', {
      verbs: ['get', 'list'],
      on: [KINDS.PolicyRollout, ...placing],
      namespace,
    });
    const [cli, approver] = [commandsIn(namespace), commandsIn(namespace, 'approver')];
    await fleet.deployConfigMap('web', { colour: 'blue' }, perGroup({}, { requireApproval: ['prod'] }));
    await reaches(fleet, 'WaitingForApproval');
    await eventually(async () => (await fleet.root('web')).status.status.every(({ compliant }) => compliant));
    const { rolloutUID } = (await fleet.rollout('web')).status;
    const watching = cli('status web --watch');

    const [list, status, diff, explained, cluster, limited] = await Promise.all([
      cli('list'),
      cli('status web'),
      cli('diff web --wave prod'),
      cli('explain web'),
      cli(`explain cluster/${clusters.prod[0]}`),
      commandsIn(namespace, 'tenant')('explain web -o yaml'),
    ]);
    expect(list.stdout).toMatch(/^web +Progressing +███······· 1\/4 +WaitingForApproval/m);
    expect(status.stdout).toMatch(/^canary +Passed +█{24} 1\/1\nprod +Waiting +·{24} 0\/3 +needs approval$/m);
    expect(status.stdout).toContain(`tranche approve web prod --rollout-uid ${rolloutUID} -n ${namespace}`);
    expect(diff.stdout).toMatch(
      /^2 clusters: would change.*-colour: red.*\n1 cluster: would change.*pink\\u001b/s,
    );
    expect(explained.stdout).toMatch(
      /reaches 4 clusters, and is to enforce on 4\. It covers 4 objects.*waits for approval/s,
    );
    expect(cluster.stdout).toMatch(
      /Binding web binds it to Placement fleet.*wave prod, ToApply.*held at inform/s,
    );
    expect(parse(limited.stdout)).toMatchObject({
      clusters: 4,
      rollouts: [{ reason: 'WaitingForApproval' }],
    });
    expect(limited.stderr).toContain('objects are not counted');

    const refusals = await Promise.all([
      approver('approve web prod --rollout-uid earlier'),
      approver('approve web prd'),
      approver('pause db'),
      cli('status db'),
    ]);
    expect(refusals).toMatchObject([
      { code: 1, stderr: expect.stringContaining(rolloutUID) },
      { code: 2, stderr: expect.stringContaining('canary and prod') },
      { code: 2, stderr: expect.stringContaining('db has no rollout') },
      { code: 2, stderr: expect.stringContaining('db has no rollout') },
    ]);
    await eventually(() => watching.output.stdout.includes('WaitingForApproval'));
    expect(await approver('approve web prod')).toMatchObject({
      code: 0,
      stdout: 'web: Approved prod (3 clusters).\n',
    });
    await eventually(() => watching.output.stdout.includes(': Succeeded\n'));
    watching.child.kill();

    const [again, history] = await Promise.all([approver('approve web prod -o json'), cli('history web')]);
    expect(JSON.parse(again.stdout)).toMatchObject({ outcome: 'AlreadyStored', rolloutUID });
    expect(history.stdout).toMatch(/Approved +approver +Approved prod/);
  });

  it('says that KeepPrevious gives no preview', async () => {
    const fleet = await world.fleet({ canary: 1, prod: 1 });
    await fleet.deployConfigMap('web', { colour: 'blue' });
    await reaches(fleet, 'Succeeded');
    await fleet.deployConfigMap(
      'web',
      { colour: 'green' },
      perGroup({}, { requireApproval: ['prod'], waitingClusters: 'KeepPrevious' }),
    );
    await reaches(fleet, 'WaitingForApproval');
    expect((await commandsIn(fleet.namespace)('diff web')).stdout).toMatch(
      /^1 cluster: what would change is not known.*KeepPrevious/s,
    );
  });

  it('rolls a success back to a revision that it has listed, compared and rehearsed', async () => {
    const fleet = await world.fleet({ prod: 2 });
    const cli = commandsIn(fleet.namespace);
    for (const colour of ['blue', 'green']) {
      await fleet.deployConfigMap('web', { colour });
      expect((await cli('wait web')).code).toBe(0);
    }
    const good = (await fleet.rollout('web')).status.revisions[1].revision.slice(0, 8);
    const [list, diff, rehearsal, unknown] = await Promise.all(
      [
        'revisions web',
        'revisions web previous',
        'rollback web --to previous --dry-run',
        'rollback web --to yesterday',
      ].map(cli),
    );
    expect(list.stdout).toMatch(new RegExp(`current\\n${good} .* previous`));
    expect(diff.stdout).toMatch(/- +colour: blue\n +\+ +colour: green/);
    expect(rehearsal.stdout).toMatch(
      new RegExp(`2 clusters: would go to revision ${good}.*\\+ +colour: blue`, 's'),
    );
    expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining(good) });
    expect((await fleet.rollout('web')).spec?.rollback).toBeUndefined();

    expect((await cli(`rollback web --to ${good} --reason INC-1`)).code).toBe(0);
    await reaches(fleet, 'RolledBack');
    const [status, wait, leftovers] = await Promise.all(['status web', 'wait web', 'leftovers web'].map(cli));
    expect(status.stdout).toMatch(new RegExp(`Rolled back to revision ${good}.*by admin: INC-1`, 's'));
    expect([wait.code, leftovers.stdout]).toEqual([1, 'No cluster reports a leftover.\n']);
  });

  it("shows the fleet's rules where they hold, and gives an order to many", async () => {
    const fleet = await world.fleet({ canary: 1, prod: 2 });
    const { namespace, clusters } = fleet;
    const cli = commandsIn(namespace);
    const everywhere = (line) => tranche([...line.split(' '), '--kubeconfig', world.api.kubeconfig()]);
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
    const { rolloutStrategy } = perGroup(
      {},
      { requireApproval: ['prod'], groupSettings: [{ name: 'prod', approvals: 2 }] },
    );
    await world.apply(
      object(KINDS.FleetStrategy, namespace, {
        spec: { mode: 'Required', namespaceSelector, rolloutStrategy },
      }),
    );
    await grant(world, 'approver', { verbs: ['patch'], namespace });
    for (const name of ['web', 'db']) await fleet.deployConfigMap(name, { colour: 'blue' });
    for (const name of ['web', 'db']) await reaches(fleet, 'WaitingForApproval', name);
    await world.client.patch(
      KINDS.Policy,
      { namespace, name: 'web' },
      { metadata: { labels: { team: namespace } } },
    );
    await world.client.patch(
      KINDS.ManagedCluster,
      { name: clusters.prod[0] },
      { metadata: { labels: { frozen: namespace } } },
    );

    const [frozen, excepted, first, skipped, expedited] = await Promise.all([
      everywhere(`freeze sale -l frozen=${namespace} --until 1h --reason sale`),
      cli(`except web --cluster ${clusters.prod[1]} --until 1h --reason INC-2`),
      cli('approve web db prod'),
      cli(`skip db --cluster ${clusters.prod[1]} --reason dead`),
      commandsIn(namespace, 'approver')('expedite web --reason hurry'),
    ]);
    expect(frozen.stdout).toContain(`(now ${clusters.prod[0]})`);
    expect([excepted.code, skipped.code, expedited.code]).toEqual([0, 0, 2]);
    expect(first.stdout).toMatch(/^web: Approved.*one more person.\ndb: Approved/);
    await eventually(async () => (await fleet.rollout('web')).status.heldBy?.length === 2);
    const [web, db, again] = await Promise.all(
      ['status web', 'explain db', `approve -A -l team=${namespace} prod`].map(cli),
    );
    expect(web.stdout).toMatch(
      /1 of 2 approvals \(admin\).*ChangeFreeze sale +1 cluster .* sale.*INC-2.*requireApproval +FleetStrategy/s,
    );
    expect(db.stdout).toContain(`Skips ${clusters.prod[1]}, as ordered by admin: dead`);
    expect(again.stdout).toMatch(
      new RegExp(`^web in ${namespace}: You have already approved prod[^\\n]*\\n$`),
    );

    await Promise.all([commandsIn(namespace, 'approver')('approve web prod'), everywhere('unfreeze sale')]);
    await reaches(fleet, 'Succeeded');
  });

  it('runs as a kubectl plugin', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'tranche-plugin-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    symlinkSync(TRANCHE_BIN, join(folder, 'kubectl-tranche'));
    const env = {
      PATH: [folder, dirname(process.execPath)].join(delimiter),
      KUBECONFIG: world.api.kubeconfig(),
    };
    expect(await run(await resolveTool('kubectl'), ['tranche', 'list'], { env })).toMatchObject({
      code: 0,
      stdout: 'No rollouts in namespace default.\n',
    });
  });

  it('completes names from the hub in bash, zsh and fish', async () => {
    const fleet = await world.fleet({ canary: 1, prod: 1 });
    const { namespace, clusters } = fleet;
    await fleet.deployConfigMap('web', { colour: 'blue' }, perGroup());
    await fleet.apply(object(KINDS.PolicySet, 'base', { spec: { policies: [] } }));
    await reaches(fleet, 'Succeeded');
    const completions = [
      [`status -n ${namespace} policys`, 'policyset/base'],
      [`approve web --namespace=${namespace} pr`, 'prod'],
      ['list --namespace=kube-pu', '--namespace=kube-public'],
      [`skip web --cluster a,${namespace}-c`, `a,${clusters.canary[0]}`],
      ['plan -f examples/fleet.y', 'examples/fleet.yaml'],
    ];
    for (const shell of ['bash', 'zsh', 'fish']) {
      const lines = completions.map(([typed]) => `tranche ${typed}`);
      const words = await completedBy(shell, lines, world.api.kubeconfig());
      expect(words, shell).toEqual(completions.map(([, word]) => word));
    }
  });
});

describe('wait', () => {
  it('follows a policy from before it exists, through a halt, a retry and an annotation', async () => {
    const fleet = await world.fleet(
      { canary: 1, prod: 1 },
      { script: () => ({ compliant: 'NonCompliant' }) },
    );
    await grant(world, 'pipeline', {
      verbs: ['get'],
      on: [KINDS.Policy, KINDS.PolicyRollout],
      namespace: fleet.namespace,
    });
    const [cli, pipeline] = [commandsIn(fleet.namespace), commandsIn(fleet.namespace, 'pipeline')];
    const early = pipeline('wait web');
    await eventually(() => early.output.stderr.includes('does not exist yet'));
    await fleet.deployConfigMap('web', { colour: 'blue' }, perGroup({ progressDeadline: '1s' }));
    expect(await early).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/tranche: web: Halted.*canary/),
    });

    fleet.agents.setScript(healthyCluster);
    await world.client.patch(
      KINDS.Policy,
      { namespace: fleet.namespace, name: 'web' },
      { spec: { rolloutStrategy: { progressivePerGroup: { progressDeadline: '10m' } } } },
    );
    expect((await cli('retry web')).code).toBe(0);
    expect(await pipeline('wait web')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('may not list PolicyOverride'),
    });

    fleet.agents.disconnect(fleet.clusters.prod[0]);
    await world.client.patch(
      KINDS.Policy,
      { namespace: fleet.namespace, name: 'web' },
      { metadata: { annotations: { 'change-id': 'CHG-1' } } },
    );
    const echo = 'wait web --annotation change-id=CHG-1';
    expect(await cli(`${echo} --timeout 1s`)).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('not every cluster echoes'),
    });
    fleet.agents.connect(fleet.clusters.prod[0]);
    expect((await cli(echo)).code).toBe(0);
  });

  it('takes no earlier success for that of a change which the hub has yet to see', async () => {
    const fleet = await world.fleet({ prod: 1 });
    const cli = commandsIn(fleet.namespace);
    const input = (colour) => fleet.apply(object(KINDS.ConfigMap, 'input', { data: { colour } }));
    await input('blue');
    await fleet.deployConfigMap('edited', { colour: 'blue' });
    await fleet.apply(
      configMapPolicy(`${fleet.namespace}/reading`, {
        colour: '{{hub fromConfigMap "" "input" "colour" hub}}',
      }),
    );
    await fleet.deploy(object(KINDS.PolicySet, 'base', { spec: { policies: ['reading'], ...perGroup() } }));
    const waitForAll = async (flags = '') =>
      (
        await Promise.all(['edited', 'reading', 'policyset/base'].map((name) => cli(`wait ${name}${flags}`)))
      ).map(({ code }) => code);
    expect(await waitForAll()).toEqual([0, 0, 0]);

    world.hub.service.signal('SIGSTOP');
    try {
      await Promise.all([fleet.deployConfigMap('edited', { colour: 'green' }), input('green')]);
      expect(await waitForAll(' --timeout 0')).toEqual([3, 3, 3]);
    } finally {
      world.hub.service.signal('SIGCONT');
    }
    expect(await waitForAll()).toEqual([0, 0, 0]);
  });

  it('refuses bad flags and a missing right at once', async () => {
    const cli = commandsIn('default');
    const outcomes = await Promise.all([
      cli('wait web --timeout 5'),
      cli('wait web --annotation change-id'),
      commandsIn('default', 'approver')('wait web'),
    ]);
    expect(outcomes).toMatchObject(
      [/--timeout/, /--annotation/, /forbidden/].map((text) => ({
        code: 2,
        stderr: expect.stringMatching(text),
      })),
    );
  });
});

it("explains an object with only its own cluster's kubeconfig, conflicts included", async () => {
  const fleet = await world.fleet({ prod: 1 }, { script: false });
  const { namespace } = fleet;
  const managed = await world.managed();
  await world.startAgent(fleet.all[0]);
  await fleet.deployConfigMap('web', { colour: 'blue', home: '{{ .ObjectNamespace }}' });
  const green = object(KINDS.ConfigMap, `${namespace}/web`, { data: { colour: 'green' } });
  await fleet.deploy(
    policy('green', [mustHave('green', [green])], perGroup({}, { requireApproval: ['prod'] })),
  );
  await reaches(fleet, 'Succeeded');
  await eventually(async () => (await fleet.root('green')).status?.compliant === 'NonCompliant');

  const explain = (what) =>
    tranche(['explain', what, '-n', namespace, '--kubeconfig', managed.kubeconfig()], {
      env: { NO_COLOR: '1' },
    });
  const [web, other, unknown] = await Promise.all(['cm/web', 'configmap/other', 'widget/web'].map(explain));
  expect(web.stdout).toMatch(/\/green +green +inform until its turn +musthave +NonCompliant/);
  expect(web.stdout).toMatch(new RegExp(`^data.home +"${namespace}" +${namespace}/web`, 'm'));
  expect(web.stdout).toMatch(/^Conflict: .*\/green .* and .*\/web .* disagree on data\.colour\./m);
  expect(other.stdout).toContain('is managed by no policy');
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('no type "widget"') });
});

it("explains which templates and overrides change a cluster's copy", async () => {
  const fleet = await world.fleet({ prod: 1 });
  const patch = [{ op: 'add', path: '/metadata/labels', value: { tier: 'prod' } }];
  await fleet.apply(object(KINDS.PolicyOverride, 'label', { spec: { executionTier: 2, patch } }));
  await fleet.deployConfigMap('web', { home: '{{hub .ManagedClusterName hub}}' });
  const { stdout } = await commandsIn(fleet.namespace)(`explain cluster/${fleet.all[0]}`);
  expect(stdout).toMatch(/^ +Copy +Changed by hub templates, then override label \(tier 2\)$/m);
});

it('waits through an outage of the API server', async () => {
  const fleet = await world.fleet({ prod: 1 }, { script: () => undefined });
  await fleet.deployConfigMap('web', { colour: 'blue' });
  await reaches(fleet, 'WaitingForClusters');
  const waiting = commandsIn(fleet.namespace)('wait web');
  await eventually(() => waiting.output.stderr.includes('web:'));
  await world.api.service.kill();
  await eventually(() => waiting.output.stderr.includes('trying again'));
  await world.api.service.restart();
  fleet.agents.setScript(healthyCluster);
  expect((await waiting).code).toBe(0);
});

it("gates a cluster that runs OCM's agent, names that agent, and shows no token", async () => {
  const fleet = await world.fleet({ canary: 1, prod: 1 }, { script: false });
  const [canary, prod] = fleet.all;
  const cli = commandsIn(fleet.namespace);
  /** As OCM's framework add-on reports. Gives the message. */
  const answer = async (cluster) => {
    const { metadata, spec } = await fleet.replica('web', cluster);
    const plain = 'Compliant; notification - configmaps [web] found as specified';
    const custom = spec['policy-templates'][0].objectDefinition.spec.customMessage?.compliant;
    const message = custom ? `Compliant; ${custom.replace('{{ .DefaultMessage }}', plain)}` : plain;
    const details = [{ compliant: 'Compliant', history: [{ message }], templateMeta: { name: 'web' } }];
    await world.client.patchStatus(KINDS.Policy, metadata, { status: { compliant: 'Compliant', details } });
    return message;
  };
  await fleet.deployConfigMap('web', { colour: 'blue' }, perGroup());
  await eventually(async () => expect(await answer(canary)).toContain('[tranche '));
  await eventually(async () => expect(isWaiting(await fleet.replica('web', prod))).toBe(false));

  const named = `OCM's agent runs on ${canary}: it prunes`;
  await eventually(async () => expect(JSON.stringify((await fleet.root('web')).status)).toContain(named));
  const [replicas, ...told] = await Promise.all([
    ...['get replicas web -o json', 'status web', 'list'].map(cli),
    tranche(['doctor', '--kubeconfig', world.api.kubeconfig()]),
  ]);
  for (const { stdout } of told) expect(stdout).toContain(named);
  expect(replicas.stdout).toContain('found as specified');
  expect(replicas.stdout).not.toContain('[tranche ');
});
