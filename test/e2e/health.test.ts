import { beforeAll, expect, it } from 'vitest';
import { KINDS } from '#api';
import { setPodFault } from '#sandbox';
import { AGENT_NAMESPACE, install } from '../support/charts.js';
import { eventually, isWaiting, mustHave, object, perGroup, policy, useHub } from '../support/index.js';

const world = useHub();
let fleet, managed, canary, prod;

// The canary is a real agent with the chart's narrowest rights. Prod reports success, whatever it is given.
beforeAll(async () => {
  [fleet, managed] = await Promise.all([
    world.fleet({ canary: 1, prod: 1 }),
    world.managed('canary', { workloads: true }),
  ]);
  [canary, prod] = fleet.all;
  await fleet.agents.disconnect(canary);
  await managed.apply([object(KINDS.Namespace, canary)]);
  const verbs = ['get', 'list', 'watch', 'create', 'update'];
  const rules = [{ apiGroups: ['', 'apps'], resources: ['configmaps', 'deployments'], verbs }];
  await install(managed, 'tranche-agent', { clusterName: canary, rbac: { clusterAdmin: false, rules } });
  const token = await managed.serviceAccountToken(AGENT_NAMESPACE, 'tranche-agent');
  await world.startAgent(canary, { kubeconfig: managed.kubeconfigWithToken(token) });
});

function deployment(namespace, container = {}) {
  const labels = { app: 'web' };
  const containers = [{ name: 'main', image: 'web:1', ...container }];
  const spec = {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers } },
  };
  return object(KINDS.Deployment, `${namespace}/web`, { spec });
}

const deploy = (name, wanted, spec) => fleet.deploy(policy(name, [mustHave(name, [wanted])], spec));
const reaches = (name, status) =>
  eventually(async () => expect((await fleet.rollout(name)).status).toMatchObject(status));
const canaryReports = (name, status) =>
  eventually(async () => expect((await fleet.replica(name, canary)).status).toMatchObject(status));
const saying = (pattern) => expect.stringMatching(pattern);

it('stops a broken image at the canary, though its old pod is available, and goes on with the fix', async () => {
  const namespace = await world.namespace(managed);
  const release = (image) => deploy('image', deployment(namespace, { image }), perGroup());
  await release('web:1');
  await reaches('image', { rolloutStatus: 'Succeeded' });

  await release('web:broken');
  const cause = /template image: Deployment \S+\/web .*pod web-\S+ has container main in ImagePullBackOff/;
  await reaches('image', { rolloutStatus: 'Failed', health: { degraded: 1, message: saying(cause) } });
  await canaryReports('image', { compliant: 'Compliant', health: 'Degraded' });
  const { status } = await managed.client.get(KINDS.Deployment, { namespace, name: 'web' });
  expect(status.availableReplicas).toBe(1);
  expect(isWaiting(await fleet.replica('image', prod))).toBe(true);

  await release('web:2');
  await reaches('image', { rolloutStatus: 'Succeeded' });
});

it("halts a ConfigMap that breaks someone else's workload", async () => {
  const namespace = await world.namespace(managed);
  const settings = (data) => object(KINDS.ConfigMap, `${namespace}/settings`, { data });
  const env = [{ name: 'SIZE', valueFrom: { configMapKeyRef: { name: 'settings', key: 'size' } } }];
  await managed.apply([settings({ size: '1' }), deployment(namespace, { env })]);
  await eventually(async () => {
    const { status } = await managed.client.get(KINDS.Deployment, { namespace, name: 'web' });
    expect(status.availableReplicas).toBe(1);
  });

  const template = mustHave('settings', [settings({ Size: '1' })]);
  template.objectDefinition.spec['object-templates'][0].complianceType = 'mustonlyhave';
  const release = (progressDeadline) => {
    const strategy = perGroup(
      { minSuccessTime: '1h', progressDeadline },
      { health: { watch: [{ namespace }] } },
    );
    return fleet.deploy(policy('settings', [template], strategy));
  };
  await release('10m');
  await reaches('settings', { reason: 'Soaking' });
  // A pod reads its environment when it starts, so the harm shows once one is replaced.
  const [pod] = await managed.client.list(KINDS.Pod, { namespace });
  await managed.client.delete(KINDS.Pod, pod.metadata);
  const cause = /watched Deployment \S+\/web .*CreateContainerConfigError: couldn't find key size/;
  await reaches('settings', { rolloutStatus: 'Failed', health: { message: saying(cause) } });

  await release('1s');
  await reaches('settings', { halt: expect.anything() });
  expect(isWaiting(await fleet.replica('settings', prod))).toBe(true);
});

it('breaks a soak when a container crashes once', async () => {
  const namespace = await world.namespace(managed);
  await deploy('soak', deployment(namespace), perGroup({ minSuccessTime: '1h' }));
  await reaches('soak', { reason: 'Soaking' });
  expect((await fleet.replica('soak', canary)).status.breaks).toBeUndefined();

  await setPodFault(managed.client, { namespace }, 'crash-once');
  await canaryReports('soak', { breaks: 1 });
  expect(isWaiting(await fleet.replica('soak', prod))).toBe(true);
});
