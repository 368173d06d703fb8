import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { KINDS, POLICY_GROUP, ROLLOUT_MARK_ANNOTATION, STAGED_REMOVAL_FINALIZER } from '#api';
import { install, runPod } from '../support/charts.js';
import { binding, configMapPolicy, eventually, isWaiting, kubectl, object } from '../support/index.js';
import { placement, REPOSITORY, useWorld } from '../support/index.js';

const ROLES = { author: 'author', ann: 'approver', bob: 'approver', oncall: 'responder', lead: 'strategist' };
const ALL = { rolloutStrategy: { type: 'All' } };
const LATER = '2999-01-01T00:00:00Z';

const world = useWorld({ users: Object.fromEntries(Object.keys(ROLES).map((user) => [user, []])) });
let fleet, canary, prod;

const as = (user) => world.client.withToken(world.api.token(user));
const named = (name) => ({ namespace: fleet.namespace, name });
const inTeam = (kind, name, body) => object(kind, `${fleet.namespace}/${name}`, body);
const on = (environment) => ({ matchLabels: { environment } });
const forbidden = (call, message = /forbidden/) =>
  expect(call).rejects.toMatchObject({ status: 403, message: expect.stringMatching(message) });

/** As a person would, or a GitOps controller with that person's role. */
function send(user, args, ...items) {
  const stdin = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  return kubectl(world.api, [...args, '--token', world.api.token(user), '-f', '-'], { stdin });
}

async function apply(user, ...items) {
  expect(await send(user, ['apply'], ...items)).toMatchObject({ code: 0 });
}

function root(name, version, spec?) {
  const policy = configMapPolicy(`${fleet.namespace}/${name}`, { version }, spec);
  policy.spec['policy-templates'][0].objectDefinition.spec.pruneObjectBehavior = 'DeleteAll';
  return policy;
}

const company = (spec = {}) =>
  object(KINDS.FleetStrategy, 'company', {
    spec: {
      mode: 'Required',
      stages: ['canary', 'prod'].map((name) => ({ name, clusterSelector: on(name) })),
      rolloutStrategy: { type: 'ProgressivePerGroup', groupSettings: [{ name: 'prod', approvals: 2 }] },
      ...spec,
    },
  });

/** The version that each cluster is to enforce. */
function versions(name) {
  return Promise.all(
    fleet.all.map(async (cluster) => {
      const replica = await fleet.replica(name, cluster);
      return replica && !isWaiting(replica)
        ? /"version":"(.*?)"/.exec(JSON.stringify(replica.spec))?.[1]
        : 'none';
    }),
  );
}

const reaches = (name, reason, expected, set?) =>
  eventually(async () => {
    const { status } = await (set ? fleet.rollout(set, 'PolicySet') : fleet.rollout(name));
    expect([status.reason, await versions(name)], status.message).toEqual([reason, expected]);
    return status;
  });

async function order(user, name, specOf) {
  const { spec = {}, status } = await fleet.rollout(name);
  const given = { rolloutUID: status.rolloutUID, by: user, at: new Date().toISOString(), reason: 'a test' };
  return as(user).patch(KINDS.PolicyRollout, named(`policy-${name}`), { spec: specOf(given, spec) });
}

const approve = (user, name, more?) =>
  order(user, name, (given, { approvals = [] }) => ({
    approvals: [...approvals, { ...given, group: 'prod', ...more }],
  }));

const POLICIES = ['web', 'ruled', 'moved', 'grouped', 'overridden', 'remade', 'dependent', 'frozen'];
let replicasBefore;
const replicas = async () =>
  (await world.client.list(KINDS.Policy))
    .filter(({ metadata }) => metadata.namespace !== fleet.namespace)
    .map(({ metadata: { uid, generation, annotations } }) => ({ uid, generation, annotations }));

beforeAll(async () => {
  await install(world.api, 'tranche-hub', { redis: { mode: 'none' }, extraArgs: ['--removal-grace=1s'] });
  await runPod(world, world.api, 'tranche-hub');
  fleet = await world.fleet({ canary: 1, prod: 2 });
  [canary, prod] = fleet.all;
  await world.apply(
    ...Object.entries(ROLES).map(([name, role]) =>
      // Cluster-wide, so that no refusal below is only for want of a binding there.
      object(KINDS.ClusterRoleBinding, name, {
        roleRef: { kind: 'ClusterRole', name: `tranche:${role}` },
        subjects: [{ kind: 'User', name }],
      }),
    ),
    inTeam(KINDS.PlacementRule, 'rule', { spec: { clusterSelector: {} } }),
  );
  const placementRef = { apiGroup: 'apps.open-cluster-management.io', kind: 'PlacementRule', name: 'rule' };
  await apply(
    'author',
    ...POLICIES.flatMap((name) => {
      const policy = root(name, 'v1');
      return [policy, binding(policy, 'fleet', name === 'ruled' ? { placementRef } : {})];
    }),
  );
  for (const name of POLICIES) await reaches(name, 'Succeeded', ['v1', 'v1', 'v1']);
  replicasBefore = await replicas();
  await apply('lead', company());
  for (const name of POLICIES)
    await eventually(async () =>
      expect((await fleet.root(name)).metadata.finalizers).toEqual([STAGED_REMOVAL_FINALIZER]),
    );
});

it("one FleetStrategy puts existing policies into waves, a PlacementRule's too, and rewrites no replica", async () => {
  for (const name of POLICIES) {
    const { fleetStrategy } = await reaches(name, 'Succeeded', ['v1', 'v1', 'v1']);
    expect(fleetStrategy.name).toBe('company');
  }
  expect(await replicas()).toEqual(replicasBefore);
  await apply('author', root('ruled', 'v2'));
  await reaches('ruled', 'WaitingForApproval', ['v2', 'v1', 'v1']);
});

describe('orders', () => {
  it('two approvals take two people, and nobody signs for another', async () => {
    await approve('ann', 'ruled');
    await approve('ann', 'ruled');
    await approve('ann', 'ruled', { by: undefined });
    await forbidden(approve('ann', 'ruled', { by: 'bob' }), /by: ann/);
    await forbidden(
      order('ann', 'ruled', (given) => ({ skips: [{ ...given, by: 'bob', clusters: [canary] }] })),
      /by: ann/,
    );
    await forbidden(
      order('oncall', 'ruled', (given) => ({ expedite: { ...given, by: 'bob' } })),
      /by: oncall/,
    );
    await eventually(async () => {
      const { metadata, status } = await fleet.rollout('ruled');
      return status.observedGeneration === metadata.generation;
    });
    await reaches('ruled', 'WaitingForApproval', ['v2', 'v1', 'v1']);
    await approve('bob', 'ruled');
    await reaches('ruled', 'Succeeded', ['v2', 'v2', 'v2']);
  });

  it('expedite takes its own verb, also to point an old order at a new rollout', async () => {
    const old = (given) => ({ expedite: { ...given, by: undefined, rolloutUID: 'earlier' } });
    await apply('author', root('ruled', 'v3'));
    await reaches('ruled', 'WaitingForApproval', ['v3', 'v2', 'v2']);
    await forbidden(
      order('ann', 'ruled', (expedite) => ({ expedite })),
      /verb expedite/,
    );
    await order('oncall', 'ruled', old);
    await forbidden(
      order('ann', 'ruled', ({ rolloutUID }) => ({ expedite: { rolloutUID } })),
      /verb expedite/,
    );
    await approve('ann', 'ruled');
    await order('oncall', 'ruled', (expedite) => ({ expedite }));
    await reaches('ruled', 'Succeeded', ['v3', 'v3', 'v3']);
  });
});

describe('an author gets no change to prod', () => {
  const held = (name) => reaches(name, 'WaitingForApproval', ['v2', 'v1', 'v1']);
  const onlyProd = (name) =>
    placement(`${fleet.namespace}/${name}`, [], {
      predicates: [{ requiredClusterSelector: { labelSelector: on('prod') } }],
    });

  it('by a strategy, or by labels', async () => {
    const policy = root('web', 'v2', ALL);
    await apply('author', { ...policy, metadata: { ...policy.metadata, labels: { environment: 'canary' } } });
    await held('web');
  });

  it('by a binding to groups that call prod the canary', async () => {
    const decisionGroups = [{ groupName: 'canary', groupClusterSelector: { labelSelector: on('prod') } }];
    const swapped = inTeam(KINDS.Placement, 'swapped', {
      spec: { decisionStrategy: { groupStrategy: { decisionGroups } } },
    });
    const manualPerGroup = { mandatoryDecisionGroups: [{ groupName: 'canary' }] };
    const policy = root('grouped', 'v2', { rolloutStrategy: { type: 'ManualPerGroup', manualPerGroup } });
    await apply('author', swapped, binding(policy, 'swapped'), policy);
    await eventually(async () => {
      const { status } = await fleet.rollout('grouped');
      expect([status.reason, status.waves.map(({ group }) => group)]).toEqual([
        'WaitingForApproval',
        ['canary', 'prod'],
      ]);
    });
    expect((await versions('grouped')).slice(1)).toEqual(['v1', 'v1']);
  });

  it('by a set of its own for prod', async () => {
    const set = inTeam(KINDS.PolicySet, 'moved-set', { spec: { policies: ['moved'], ...ALL } });
    await apply('author', onlyProd('prod'), set, binding(set, 'prod'), root('moved', 'v2'));
    await reaches('moved', 'WaitingForApproval', ['v2', 'v1', 'v1'], 'moved-set');
  });

  it('by an override for prod alone', async () => {
    const patch = [{ op: 'add', path: '/metadata/labels', value: { overridden: 'yes' } }];
    const spec = { policies: ['overridden'], clusterSelector: on('prod'), patch };
    await apply('author', inTeam(KINDS.PolicyOverride, 'prod', { spec }));
    const { message } = await reaches('overridden', 'WaitingForApproval', ['v1', 'v1', 'v1']);
    expect(message).toContain('prod');
    expect(JSON.stringify((await fleet.replica('overridden', prod)).spec)).not.toContain(
      '"overridden":"yes"',
    );
  });

  it('by a dependency that lets the canary off', async () => {
    const dependencies = [
      { apiVersion: `${POLICY_GROUP}/v1`, kind: 'Policy', name: 'absent', compliance: 'Compliant' },
    ];
    const policy = root('dependent', 'v2', { dependencies });
    policy.spec['policy-templates'][0].ignorePending = true;
    await apply('author', policy);
    await held('dependent');
  });

  it('by deleting the policy and making it again', async () => {
    await as('author').delete(KINDS.Policy, named('remade'));
    await reaches('remade', 'WaitingForApproval', [undefined, 'v1', 'v1']);
    await forbidden(
      as('author').patch(KINDS.Policy, named('remade'), { metadata: { finalizers: null } }),
      /finalizer/,
    );
    await expect(as('author').create(KINDS.Policy, root('remade', 'v2', ALL))).rejects.toMatchObject({
      status: 409,
    });

    for (const user of ['ann', 'bob']) await approve(user, 'remade');
    await eventually(async () => !(await world.client.get(KINDS.Policy, named('remade'))));
    await apply('author', root('remade', 'v2', ALL));
    await reaches('remade', 'WaitingForApproval', ['v2', 'none', 'none']);
  });

  it('by writing a status, a decision, an order or one of the rules', async () => {
    const author = as('author');
    const [decision] = await author.list(KINDS.PlacementDecision, { namespace: fleet.namespace });
    for (const [kind, name] of [
      [KINDS.Policy, named('web')],
      [KINDS.Policy, { namespace: canary, name: `${fleet.namespace}.web` }],
      [KINDS.Placement, named('fleet')],
      [KINDS.PlacementDecision, decision.metadata],
      [KINDS.PolicyRollout, named('policy-web')],
    ])
      await forbidden(author.patchStatus(kind, name, {}));
    for (const [kind, name] of [
      [KINDS.PlacementDecision, decision.metadata],
      [KINDS.PolicyRollout, named('policy-web')],
      [KINDS.FleetStrategy, { name: 'company' }],
      [KINDS.ChangeFreeze, { name: 'any' }],
      [KINDS.PolicyException, named('any')],
      [KINDS.ManagedCluster, { name: prod }],
      [KINDS.Namespace, { name: fleet.namespace }],
    ]) {
      await forbidden(author.patch(kind, name, {}));
      await forbidden(author.delete(kind, name));
      await forbidden(author.create(kind, object(kind, kind.namespaced ? `${fleet.namespace}/new` : 'new')));
    }
  });
});

describe("the hub's mark and finalizer", () => {
  const mark = (value) =>
    as('author').patch(KINDS.Policy, named('web'), {
      metadata: { annotations: { [ROLLOUT_MARK_ANNOTATION]: value } },
    });

  it('are not for an author to take off or forge', async () => {
    for (const value of [null, '{}', JSON.stringify({ of: `${fleet.namespace}/web`, hasHad: 'Gates' })])
      await forbidden(mark(value), /only the hub changes/);
    await forbidden(
      as('author').patch(KINDS.Policy, named('web'), { metadata: { finalizers: [] } }),
      /only the hub takes/,
    );
  });

  it('let a server-side apply through, and an export that is older than the rollout', async () => {
    const { metadata, spec } = await fleet.root('ruled');
    const exported = {
      ...root('ruled', 'v4'),
      metadata: { ...metadata, resourceVersion: undefined, managedFields: undefined },
    };
    const flags = ['apply', '--server-side', '--force-conflicts', '--field-manager=gitops'];
    expect(await send('author', flags, root('ruled', 'v4'))).toMatchObject({ code: 0 });
    await reaches('ruled', 'WaitingForApproval', ['v4', 'v3', 'v3']);
    expect((await fleet.root('ruled')).metadata.annotations[ROLLOUT_MARK_ANNOTATION]).toContain('held');
    expect(await send('author', ['replace'], { ...exported, spec })).toMatchObject({ code: 0, stderr: '' });
    await reaches('ruled', 'Succeeded', ['v3', 'v3', 'v3']);
  });
});

it('an exception has a cluster only inform, and a freeze keeps a deleted policy where it is, in sight', async () => {
  const spec = { policies: ['ruled'], clusters: [prod], action: 'Inform', until: LATER, reason: 'a repair' };
  await apply('oncall', inTeam(KINDS.PolicyException, 'repair', { spec }));
  await reaches('ruled', 'Succeeded', ['v3', 'none', 'v3']);
  await eventually(async () =>
    expect((await fleet.rollout('ruled')).status.message).toContain(
      `PolicyException repair has ${prod} only inform until ${LATER} (a repair)`,
    ),
  );

  await apply('oncall', object(KINDS.ChangeFreeze, 'sale', { spec: { until: LATER, reason: 'the sale' } }));
  await as('author').delete(KINDS.Policy, named('frozen'));
  await eventually(async () =>
    expect((await fleet.root('frozen')).status.conditions[0].message).toContain('ChangeFreeze sale holds'),
  );
  expect(await versions('frozen')).toEqual(['v1', 'v1', 'v1']);
  await as('oncall').delete(KINDS.ChangeFreeze, { name: 'sale' });
  await reaches('frozen', 'WaitingForApproval', [undefined, 'v1', 'v1']);
});

describe('at apply time', () => {
  const stage = (name, more?) => ({ name, clusterSelector: on(name), ...more });
  const strategy = (more) => company({ rolloutStrategy: { type: 'Progressive', ...more } });
  const freeze = (spec) => object(KINDS.ChangeFreeze, 'bad', { spec });
  const exception = (spec) =>
    object(KINDS.PolicyException, 'default/bad', {
      spec: { policies: ['web'], clusters: ['c'], action: 'Hold', until: LATER, reason: 'why', ...spec },
    });
  const badSelector = { matchExpressions: [{ key: 'a', operator: 'Is' }] };

  it.each([
    ['spec.mode', company({ mode: 'required' })],
    ['spec.stages', company({ stages: [stage('prod'), stage('prod')] })],
    ['spec.stages', company({ stages: [stage('prod'), stage('others')] })],
    ['spec.stages[0].clusterSelector', company({ stages: [{ name: 'prod' }] })],
    ['spec.stages[0].waveSizes[0]', company({ stages: [stage('prod', { waveSizes: [0] })] })],
    ['spec.stages[0].waveSizes[1]', company({ stages: [stage('prod', { waveSizes: [1, '150%'] })] })],
    ['spec.namespaceSelector', company({ namespaceSelector: badSelector })],
    [
      'spec.policySelector',
      company({ policySelector: { matchExpressions: [{ key: 'a', operator: 'In' }] } }),
    ],
    ['spec.rolloutStrategy.type', strategy({ type: 'All' })],
    ['spec.rolloutStrategy.requireApproval', strategy({ requireApproval: ['prd'] })],
    ['spec.rolloutStrategy.groupSettings', strategy({ groupSettings: [{ name: 'prd' }] })],
    ['spec.rolloutStrategy.groupSettings', strategy({ groupSettings: [{ name: 'prod' }, { name: 'prod' }] })],
    ['groupSettings[0].approvals', strategy({ groupSettings: [{ name: 'prod', approvals: 0 }] })],
    [
      'groupSettings[0].minSuccessTime',
      strategy({ groupSettings: [{ name: 'prod', minSuccessTime: '1d' }] }),
    ],
    [
      'progressive.mandatoryDecisionGroups',
      strategy({ progressive: { mandatoryDecisionGroups: [{ groupName: 'x' }] } }),
    ],
    [
      'spec.rolloutStrategy.windows',
      strategy({ windows: [{ schedule: '0 9 * * *', duration: '1h', groups: ['prd'] }] }),
    ],
    ['spec.until', freeze({ until: 'Friday' })],
    ['spec.until', freeze({ from: LATER, until: '2998-01-01T00:00:00Z' })],
    ['spec.clusterSelector', freeze({ clusterSelector: badSelector })],
    ['spec.until', exception({ until: undefined })],
    ['spec.reason', exception({ reason: '' })],
    ['spec.action', exception({ action: 'Skip' })],
    ['spec.clusters', exception({ clusterSelector: on('prod') })],
    ['spec.clusters', exception({ clusters: undefined })],
  ])('a bad %s is refused (%#)', (field, item) =>
    expect(world.client.create(KINDS[item.kind], item, { dryRun: true })).rejects.toMatchObject({
      status: 422,
      message: expect.stringContaining(field),
    }),
  );

  it('a Required FleetStrategy that leaves authors a way around it gets a warning', async () => {
    const tried = (spec) => send('lead', ['apply', '--dry-run=server'], company(spec));
    const loose = { policySelector: on('x'), stages: undefined };
    expect(await tried(loose)).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/Warning.*spec.policySelector[^]*spec.stages/),
    });
    expect(await tried({ ...loose, mode: 'Default' })).toMatchObject({ code: 0, stderr: '' });
    expect(await tried({ policySelector: {} })).toMatchObject({ code: 0, stderr: '' });
  });

  it("the chart's FleetStrategy is the example's, and is accepted", async () => {
    const example = parse(readFileSync(join(REPOSITORY, 'examples/fleet-rules/recommended.yaml'), 'utf8'));
    await install(world.api, 'tranche-hub', { redis: { mode: 'none' }, fleetStrategy: { enabled: true } });
    expect(await world.client.get(KINDS.FleetStrategy, example.metadata)).toMatchObject(example);
  });
});
