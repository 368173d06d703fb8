// Records a release's fixtures from a real hub, after `npm run build`: npx tsx test/compatibility/record.ts VERSION
import { mkdirSync, writeFileSync } from 'node:fs';
import { CUSTOM_KINDS, KINDS } from '#api';
import { healthyCluster, Sandbox, startAgent, startCluster, startEtcd, startHub } from '#sandbox';
import { configMapPolicy, mustHave, object, perGroup, policy } from '../support/builders.js';
import { Fleet } from '../support/fleet.js';
import { consistently, eventually } from '../support/polling.js';
import { FIXTURES } from './fixtures.js';
import { currentSurface } from './surface.js';

const version = process.argv[2];
if (!version) throw new Error('give the version to record');

const sandbox = new Sandbox();
try {
  const etcd = await startEtcd(sandbox);
  const api = await startCluster(sandbox, { name: 'hub', etcd });
  await startHub(sandbox, { kubeconfig: api.kubeconfig('hub') });
  const script = (replica) =>
    JSON.stringify(replica.spec).includes('"bad"') ? { compliant: 'NonCompliant' } : healthyCluster(replica);
  const fleet = new Fleet(api, { script });
  sandbox.defer(() => fleet.agents.stop());
  await fleet.create({ canary: 1, prod: 2 });
  await stageRollouts(fleet, api.client);

  const read = async () => {
    const inNamespace = [KINDS.ControllerRevision, KINDS.ConfigMap].map((kind) =>
      api.client.list(kind, { namespace: fleet.namespace }),
    );
    const lists = await Promise.all([
      ...Object.values(CUSTOM_KINDS).map((kind) => api.client.list(kind)),
      ...inNamespace,
    ]);
    return lists.flat();
  };
  const objects = await eventually(async () => {
    const first = await read();
    await consistently(async () => JSON.stringify(await read()) === JSON.stringify(first), { forMs: 3000 });
    return first;
  });

  const folder = new URL(`${version}/`, FIXTURES);
  mkdirSync(folder, { recursive: true });
  save(new URL('hub-objects.json', folder), objects);
  save(new URL('agent-objects.json', folder), await stageAgent(api, etcd));
  writeFileSync(new URL('surface.json', folder), `${JSON.stringify(await currentSurface())}\n`);
} finally {
  await sandbox.stop();
}

function save(file, objects) {
  const lines = objects.map(({ metadata: { managedFields, ...metadata }, ...rest }) =>
    JSON.stringify({ ...rest, metadata }),
  );
  writeFileSync(file, `{"takenAt": "${new Date().toISOString()}", "objects": [\n${lines.join(',\n')}\n]}\n`);
}

/** What a real agent keeps on its cluster while a second revision of a pruning policy waits. */
async function stageAgent(api, etcd) {
  const managed = await startCluster(sandbox, { name: 'managed', etcd });
  const fleet = new Fleet(api, { script: false });
  sandbox.defer(() => fleet.agents.stop());
  await fleet.create({ prod: 1 });
  const [clusterName] = fleet.all;
  await startAgent(sandbox, {
    clusterName,
    hubKubeconfig: api.kubeconfig('agent'),
    kubeconfig: managed.kubeconfig('agent'),
  });
  for (const [name, spec] of [
    ['old', {}],
    ['new', perGroup({}, { requireApproval: ['prod'] })],
  ]) {
    const template = mustHave('web', [object(KINDS.ConfigMap, `default/${name}`)], {
      pruneObjectBehavior: 'DeleteIfCreated',
    });
    await fleet.deploy(policy('web', [template], spec));
    await eventually(async () =>
      JSON.stringify((await fleet.replica('web', clusterName))?.status).includes(`[${name}]`),
    );
    if (name === 'old')
      await eventually(async () => (await fleet.rollout('web')).status?.reason === 'Succeeded');
  }
  const kinds = [KINDS.Policy, KINDS.ConfigurationPolicy, KINDS.Secret];
  return (
    await Promise.all(kinds.map((kind) => managed.client.list(kind, { namespace: clusterName })))
  ).flat();
}

/** Leaves one rollout in each state that an upgrade might find. */
async function stageRollouts(fleet, client) {
  const { namespace } = fleet;
  const reaches = (name, reason, kind = 'Policy') =>
    eventually(async () => (await fleet.rollout(name, kind)).status?.reason === reason);
  const deploy = async (name, value, spec, reason) => {
    await fleet.deployConfigMap(name, { value }, spec);
    await reaches(name, reason);
  };
  await fleet.apply(
    object(KINDS.ConfigMap, 'settings', { data: { colour: 'blue' } }),
    object(KINDS.PolicyAutomation, 'pager', {
      spec: { policyRef: 'soaking', webhook: { url: 'https://pager.example.com', events: ['Halted'] } },
    }),
    object(KINDS.PolicyOverride, 'prod-label', {
      spec: {
        policies: ['soaking'],
        clusterSelector: { matchLabels: { environment: 'prod' } },
        patch: [{ op: 'add', path: '/metadata/labels', value: { tier: 'prod' } }],
      },
    }),
  );
  const templated = '{{hub fromConfigMap "" "settings" "colour" hub}}-{{hub .ManagedClusterName hub}}';
  await deploy('soaking', templated, perGroup({ minSuccessTime: '1h', progressDeadline: '2h' }), 'Soaking');
  await deploy('halted', 'bad', perGroup({ progressDeadline: '3s' }), 'Halted');
  for (const name of ['finished', 'kept', 'rolled-back', 'previewed'])
    await deploy(name, 'v1', {}, 'Succeeded');
  await deploy(
    'rolled-back',
    'bad',
    perGroup({ progressDeadline: '3s' }, { onFailure: 'Rollback' }),
    'RolledBack',
  );
  await deploy(
    'kept',
    'v2',
    perGroup({}, { waitingClusters: 'KeepPrevious', requireApproval: ['prod'] }),
    'WaitingForApproval',
  );
  await client.patch(KINDS.PolicyRollout, { namespace, name: 'policy-kept' }, { spec: { paused: true } });
  await reaches('kept', 'Paused');

  const previewing = perGroup({}, { waitingClusters: 'Preview', requireApproval: ['prod'] });
  await deploy('previewed', 'v2', previewing, 'WaitingForApproval');
  await stageFleetRules(fleet);
  await reaches('governed', 'WaitingForApproval');

  const rolloutStrategy = { type: 'Progressive', progressive: { minSuccessTime: '1h', maxConcurrency: 2 } };
  await fleet.apply(...['db', 'web'].map((name) => configMapPolicy(`${namespace}/${name}`, { value: 'v1' })));
  await fleet.deploy(
    object(KINDS.PolicySet, 'shop', {
      spec: { policies: ['db', 'web'], orderPolicies: true, rolloutStrategy },
    }),
  );
  await reaches('shop', 'Soaking', 'PolicySet');
}

/** One policy under a FleetStrategy, with a cluster excepted and a freeze to come. */
async function stageFleetRules(fleet) {
  const labels = { governed: 'yes' };
  const stages = ['canary', 'prod'].map((name) => ({
    name,
    clusterSelector: { matchLabels: { environment: name } },
  }));
  const { rolloutStrategy } = perGroup({}, { requireApproval: ['prod'] });
  const until = '2999-01-02T00:00:00Z';
  const excepted = { policies: ['governed'], clusters: [fleet.clusters.prod[0]], action: 'Inform' };
  await fleet.apply(
    object(KINDS.FleetStrategy, 'company', {
      spec: { mode: 'Required', policySelector: { matchLabels: labels }, stages, rolloutStrategy },
    }),
    object(KINDS.ChangeFreeze, 'sale', { spec: { from: '2999-01-01T00:00:00Z', until, reason: 'A sale' } }),
    object(KINDS.PolicyException, 'repair', { spec: { ...excepted, until, reason: 'A repair' } }),
  );
  const root = configMapPolicy(`${fleet.namespace}/governed`, { value: 'v1' });
  await fleet.deploy({ ...root, metadata: { ...root.metadata, labels } });
}
