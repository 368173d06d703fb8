import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import {
  essenceOf,
  objectsOf,
  stories,
  SUBJECTS,
  templatesOf,
  WIDGET,
} from '../../apps/agent/test/undo-stories.js';
import { mustHave } from '../../apps/agent/test/scenario.js';
import { object, unique, useWorld } from '../support/index.js';
import { Spoke, SPOKE_USERS } from '../support/spoke.js';

const world = useWorld({ users: SPOKE_USERS });
let spoke: Spoke;

const kind = (apiVersion, name, plural, namespaced = true) => ({
  apiVersion,
  kind: name,
  plural,
  namespaced,
});
const BINDING = kind('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', 'clusterrolebindings', false);
const NETWORK_POLICY = kind('networking.k8s.io/v1', 'NetworkPolicy', 'networkpolicies');
const QUOTA = kind('v1', 'ResourceQuota', 'resourcequotas');
const JOB = kind('batch/v1', 'Job', 'jobs');
const SERVICE = kind('v1', 'Service', 'services');
const BACK = { revision: 'good', cause: 'Rollback', undo: ['bad'] };

beforeAll(async () => {
  spoke = await Spoke.register(world);
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  await spoke.cluster.apply([{ ...WIDGET.definition, spec: { ...WIDGET.definition.spec, versions } }]);
  await spoke.start();
});

const inApps = (resource, name, body) => object(resource, `${spoke.workloads}/${name}`, body);
const read = (resource, { metadata }) => spoke.cluster.client.get(resource, metadata);

// The rules are in apps/agent/src/scenarios/undo.test.ts.
describe('a rollback', () => {
  const admin = (name) =>
    object(BINDING, 'admins', {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ apiGroup: 'rbac.authorization.k8s.io', kind: 'Group', name }],
    });
  const ingress = (cidr) =>
    inApps(NETWORK_POLICY, 'in', { spec: { podSelector: {}, ingress: [{ from: [{ ipBlock: { cidr } }] }] } });
  const quota = (hard) => inApps(QUOTA, 'quota', { spec: { hard } });
  const settings = (colour, more?) => ({ ...spoke.configMap('settings', { colour }), ...more });
  const job = (image) =>
    inApps(JOB, 'job', {
      spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image }] } } },
    });
  const service = () => inApps(SERVICE, 'old', { spec: { ports: [{ port: 80 }] } });

  it.concurrent.each([
    ["a binding's subject", BINDING, () => [admin('ops'), admin('system:authenticated')]],
    ["a NetworkPolicy's range", NETWORK_POLICY, () => [ingress('10.0.0.0/8'), ingress('0.0.0.0/0')]],
    ["a quota's limit", QUOTA, () => [quota({ pods: '9' }), quota({ pods: '9', services: '0' })]],
    [
      'the sealing of a ConfigMap',
      KINDS.ConfigMap,
      () => [settings('blue'), settings('red', { immutable: true })],
    ],
  ])('takes back %s', async (_, resource, versions) => {
    const [[good, bad], name] = [versions(), unique('p')];
    await spoke.evaluate(name, [mustHave(name, [good])], { revision: 'good' });
    const before = essenceOf(await read(resource, good));
    await spoke.evaluate(name, [mustHave(name, [bad])], { revision: 'bad' });
    expect(essenceOf(await read(resource, good))).not.toEqual(before);

    const status = await spoke.evaluate(name, [mustHave(name, [good])], BACK);
    expect([status.rolloutStatus, status.leftovers]).toEqual(['Succeeded', undefined]);
    expect(essenceOf(await read(resource, good))).toEqual(before);
  });

  it('brings back a recreated Job and a deleted Service, across a crash', async () => {
    const [, { spec }] = await spoke.cluster.apply([job('one'), service()]);
    const bad = [
      mustHave('job', [job('two')], {}, { recreateOption: 'IfRequired' }),
      mustHave('ban', [service()], {}, { complianceType: 'mustnothave' }),
    ];
    expect(await spoke.evaluate('made', bad, { revision: 'bad' })).toMatchObject({ compliant: 'Compliant' });
    await spoke.agent.kill();
    const lastReplicated = await spoke.deliver('made', bad, { ...BACK, revision: 'bad', waiting: true });
    await spoke.agent.restart();
    expect((await spoke.reports('made', { lastReplicated })).leftovers).toBeUndefined();
    expect((await read(JOB, job('one'))).spec.template.spec.containers[0].image).toBe('one');
    expect((await read(SERVICE, service())).spec).toEqual(spec);
  });

  const runs = Number(process.env.UNDO_RUNS ?? 6);
  it.concurrent.each(fc.sample(stories, { seed: 15, numRuns: runs }))(
    'leaves generated objects as they were (%#)',
    async ({ found, good, failed }) => {
      const namespace = unique('story');
      const all = () =>
        Promise.all(
          SUBJECTS.map(async ({ resource, name }) =>
            essenceOf(await read(resource, { metadata: { namespace, name } })),
          ),
        );
      const release = (revision, terms) => spoke.evaluate(namespace, templatesOf(revision, namespace), terms);
      await spoke.cluster.apply([object(KINDS.Namespace, namespace), ...objectsOf(found, namespace)]);
      if (good) await release(good, { revision: 'good' });
      const before = await all();
      const undo: string[] = [];
      for (const { revision, undoes } of failed) {
        await release(revision, { revision: `bad-${undo.length}`, undo: undoes ? undo : undefined });
        undo.push(`bad-${undo.length}`);
      }
      const first = !good && { revision: 'bad-0', waiting: true };
      const { leftovers } = await release(good ?? failed[0].revision, { ...BACK, undo, ...first });
      expect([leftovers, await all()]).toEqual([undefined, before]);
    },
  );
});

it('pruneFieldBehavior takes away the item that an edit has replaced', async () => {
  const widget = (priority) =>
    inApps(WIDGET.resource, 'w', { spec: { recommend: [{ profile: 'fast', priority }] } });
  for (const priority of [19, 20]) {
    const template = mustHave('widget', [widget(priority)], { pruneFieldBehavior: 'DeleteIfAdded' });
    await spoke.evaluate('widget', [template], { revision: `r${priority}` });
  }
  expect((await read(WIDGET.resource, widget(20))).spec).toEqual(widget(20).spec);
});
