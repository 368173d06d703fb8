import { expect, it } from 'vitest';
import { KINDS } from '#api';
import { PODS, setPodFault } from '#sandbox';
import { eventually, object, useWorld } from '../support/index.js';

const resource = (apiVersion, kind) => ({
  apiVersion,
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: true,
});
const [DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS] = ['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) =>
  resource('apps/v1', kind),
);
const JOBS = resource('batch/v1', 'Job');

const world = useWorld({ workloads: true, crds: false });

it('runs workloads through the real controllers, and fails their Pods as a kubelet would', async () => {
  const namespace = await world.namespace();
  const workload = (kind, name, container, podSpec = {}) => {
    const containers = [{ name: 'main', image: 'app:1', ...container }];
    const template = { metadata: { labels: { app: name } }, spec: { containers, ...podSpec } };
    const rest = kind === JOBS ? { backoffLimit: 0 } : { selector: { matchLabels: { app: name } } };
    return object(kind, `${namespace}/${name}`, { spec: { template, ...rest } });
  };
  const reaches = (kind, name, status) =>
    eventually(async () =>
      expect(await world.client.get(kind, { namespace, name })).toMatchObject({ status }),
    );
  const hasContainer = (app, status) =>
    eventually(async () => {
      const pods = await world.client.list(PODS, { namespace, labelSelector: `app=${app}` });
      expect(pods.flatMap((pod) => pod.status.containerStatuses)).toContainEqual(
        expect.objectContaining(status),
      );
    });
  const waiting = (reason, message) => ({ state: { waiting: { reason, message } } });

  await world.apply(
    object(KINDS.ConfigMap, `${namespace}/settings`),
    workload(DEPLOYMENTS, 'web'),
    workload(DAEMON_SETS, 'logs'),
    workload(DEPLOYMENTS, 'elsewhere', {}, { nodeSelector: { disk: 'ssd' } }),
    workload(JOBS, 'good', {}, { restartPolicy: 'Never' }),
    workload(JOBS, 'bad', { image: 'app:crashing' }, { restartPolicy: 'Never' }),
    workload(STATEFUL_SETS, 'db', {
      env: [{ name: 'SIZE', valueFrom: { configMapKeyRef: { name: 'settings', key: 'size' } } }],
    }),
    workload(
      DEPLOYMENTS,
      'files',
      { volumeMounts: [{ name: 'keys', mountPath: '/keys' }] },
      { volumes: [{ name: 'keys', secret: { secretName: 'tls' } }] },
    ),
  );
  await reaches(DEPLOYMENTS, 'web', { availableReplicas: 1 });
  await reaches(DAEMON_SETS, 'logs', { numberAvailable: 1 });
  await reaches(JOBS, 'good', { succeeded: 1 });
  await reaches(JOBS, 'bad', { failed: 1 });
  await hasContainer(
    'db',
    waiting('CreateContainerConfigError', `couldn't find key size in ConfigMap ${namespace}/settings`),
  );
  await hasContainer('files', waiting('ContainerCreating'));
  expect(
    await world.client.list(KINDS.Event, { namespace, fieldSelector: 'reason=FailedMount' }),
  ).toMatchObject([{ message: 'MountVolume.SetUp failed for volume "keys" : secret "tls" not found' }]);
  expect(await world.client.list(PODS, { namespace, labelSelector: 'app=elsewhere' })).toMatchObject([
    { status: { conditions: [{ reason: 'Unschedulable' }] } },
  ]);

  await world.apply(
    workload(DEPLOYMENTS, 'web', { image: 'app:broken' }),
    object(KINDS.ConfigMap, `${namespace}/settings`, { data: { size: '1' } }),
  );
  await setPodFault(world.client, { namespace, labelSelector: 'app=logs' }, 'crash-once');
  await hasContainer('web', waiting('ImagePullBackOff', expect.stringContaining('app:broken')));
  await reaches(DEPLOYMENTS, 'web', { replicas: 2, updatedReplicas: 1, availableReplicas: 1 });
  await reaches(STATEFUL_SETS, 'db', { readyReplicas: 1 });
  await hasContainer('logs', { restartCount: 1, ready: true });

  await world.client.delete(DEPLOYMENTS, { namespace, name: 'web' });
  await eventually(async () =>
    expect(await world.client.list(PODS, { namespace, labelSelector: 'app=web' })).toEqual([]),
  );
});
