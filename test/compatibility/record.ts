// Records a release's fixtures from a real hub, after `npm run build`: npx tsx test/compatibility/record.ts 0.1.0
import { mkdirSync, writeFileSync } from 'node:fs';
import { CUSTOM_KINDS, KINDS } from '#api';
import { healthyCluster, Sandbox, startCluster, startEtcd, startHub } from '#sandbox';
import { configMapPolicy, object, perGroup } from '../support/builders.js';
import { Fleet } from '../support/fleet.js';
import { consistently, eventually } from '../support/polling.js';
import { FIXTURES } from './fixtures.js';
import { currentSurface } from './surface.js';

const version = process.argv[2];
if (!version) throw new Error('give the version to record');

const sandbox = new Sandbox();
try {
  const api = await startCluster(sandbox, { name: 'hub', etcd: await startEtcd(sandbox) });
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
    return lists
      .flat()
      .map(({ metadata: { managedFields, ...metadata }, ...rest }) => ({ ...rest, metadata }));
  };
  const objects = await eventually(async () => {
    const first = await read();
    await consistently(async () => JSON.stringify(await read()) === JSON.stringify(first), { forMs: 3000 });
    return first;
  });

  const folder = new URL(`${version}/`, FIXTURES);
  mkdirSync(folder, { recursive: true });
  const lines = objects.map((each) => JSON.stringify(each)).join(',\n');
  writeFileSync(
    new URL('hub-objects.json', folder),
    `{"takenAt": "${new Date().toISOString()}", "objects": [\n${lines}\n]}\n`,
  );
  writeFileSync(new URL('surface.json', folder), `${JSON.stringify(await currentSurface())}\n`);
} finally {
  await sandbox.stop();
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
  for (const name of ['finished', 'kept', 'rolled-back']) await deploy(name, 'v1', {}, 'Succeeded');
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

  const rolloutStrategy = { type: 'Progressive', progressive: { minSuccessTime: '1h', maxConcurrency: 2 } };
  await fleet.apply(...['db', 'web'].map((name) => configMapPolicy(`${namespace}/${name}`, { value: 'v1' })));
  await fleet.deploy(
    object(KINDS.PolicySet, 'shop', {
      spec: { policies: ['db', 'web'], orderPolicies: true, rolloutStrategy },
    }),
  );
  await reaches('shop', 'Soaking', 'PolicySet');
}
