import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { KINDS } from '#api';
import { consistently, eventually, mustHave, object, policy, useHub } from '../support/index.js';

const world = useHub();
const SERVICE = { apiVersion: 'v1', kind: 'Service', plural: 'services', namespaced: true };
const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments', namespaced: true };

let fleet;
let agent;
let managed;
let namespace;
beforeAll(async () => {
  [fleet, managed] = await Promise.all([world.fleet({ only: 1 }, { script: false }), world.managed()]);
  [agent, namespace] = await Promise.all([world.startAgent(fleet.all[0]), world.namespace(managed)]);
});

const deploy = (name, template) => fleet.deploy(policy(`${fleet.namespace}/${name}`, [template]));
const verdict = async (name) =>
  (await fleet.replica(name, fleet.all[0]))?.status?.details?.[0]?.history?.[0]?.message;

it('names the field manager that undoes every repair, and never stops repairing', async () => {
  const ref = { name: 'contested', namespace };
  const services = ['a', 'b', 'c', 'd', 'e'].map((name) =>
    object(SERVICE, `${namespace}/${name}`, { spec: { ports: [{ port: 80 }] } }),
  );
  const template = mustHave('fight', [
    object(KINDS.ConfigMap, `${namespace}/contested`, { data: { owner: 'policy' } }),
    ...services,
  ]);
  for (const entry of template.objectDefinition.spec['object-templates'].slice(1)) {
    entry.complianceType = 'mustonlyhave';
  }

  let repairs = 0;
  const rival = new AbortController();
  onTestFinished(() => rival.abort());
  const undo = ({ object: { data } }) => {
    if (data?.owner !== 'policy') return;
    repairs++;
    void managed.client.patch(KINDS.ConfigMap, ref, { data: { owner: 'rival' } }, { fieldManager: 'rival' });
  };
  const { resourceVersion } = (await managed.client.listPages(KINDS.ConfigMap, { namespace }).next()).value;
  const watch = { namespace, resourceVersion, timeoutSeconds: 120, signal: rival.signal, onEvent: undo };
  managed.client
    .watch(KINDS.ConfigMap, watch)
    .catch((error) => rival.signal.aborted || Promise.reject(error));

  // Its maker stays the manager of `data` itself, and has no part in the fight.
  const made = object(KINDS.ConfigMap, `${namespace}/contested`, { data: { owner: 'maker' } });
  await managed.client.create(KINDS.ConfigMap, made, { fieldManager: 'maker' });
  await deploy('fight', template);
  const lost = async () => expect(await verdict('fight')).toMatch(/^NonCompliant; .*field manager "rival"/);
  await eventually(() => expect(repairs).toBeGreaterThanOrEqual(10));
  await eventually(lost);
  await consistently(lost);

  rival.abort();
  await eventually(async () => expect(await verdict('fight')).toMatch(/^Compliant; /));
  expect((await managed.client.get(KINDS.ConfigMap, ref)).data.owner).toBe('policy');
});

it('carries a 64-bit integer to the cluster, and an edit of arguments past a restart of the agent', async () => {
  const web = (args, terminationGracePeriodSeconds) => {
    const pod = { terminationGracePeriodSeconds, containers: [{ name: 'web', image: 'web', args }] };
    const labels = { app: 'web' };
    const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } };
    return mustHave('web', [object(DEPLOYMENT, `${namespace}/web`, { spec })]);
  };
  const arrives = (args, terminationGracePeriodSeconds) =>
    eventually(async () => {
      const { spec } = await managed.client.get(DEPLOYMENT, { name: 'web', namespace });
      expect(spec.template.spec).toMatchObject({ terminationGracePeriodSeconds, containers: [{ args }] });
      const stored = await managed.client.get(KINDS.ConfigurationPolicy, {
        name: 'web',
        namespace: fleet.all[0],
      });
      expect(stored.status.precedents).toHaveLength(1);
    });
  await deploy('web', web(['--port', '80'], 2n ** 53n + 1n));
  await arrives(['--port', '80'], 2n ** 53n + 1n);

  await agent.stop();
  await deploy('web', web(['--port', '81'], 2n ** 53n));
  await eventually(async () => (await fleet.replica('web', fleet.all[0])).metadata.generation > 1);
  await agent.restart();
  await arrives(['--port', '81'], 2n ** 53n);
});
