import { beforeAll, describe, expect, it } from 'vitest';
import { ANNOTATIONS, KINDS, LABELS } from '#api';
import { binding, configMapPolicy, consistently, eventually, healthyCluster } from '../support/index.js';
import { isWaiting, object, perGroup, stampOf, useHub } from '../support/index.js';
import { NEVER, secret, startReceiver } from '../support/receiver.js';
import { stage, versionOf } from '../support/stage.js';

const world = useHub({ redis: true, audit: true, hub: { args: ['--allow-host', '127.0.0.1'] } });

const ANSIBLE = {
  automationDef: { name: 'Open a ticket', secret: 'tower', extra_vars: { team: 'shop', policy_name: 'x' } },
};
const INFORM = { remediationAction: 'inform' };
const STEPS = ['Started', 'WaveReleased', 'Succeeded'];

const automate = (fleet, spec, name = 'on.web') =>
  fleet.apply(object(KINDS.PolicyAutomation, name, { spec: { policyRef: 'web', ...spec } }));
const automation = (fleet, name = 'on.web') => fleet.get(KINDS.PolicyAutomation, name);
const patch = ({ namespace }, changes) =>
  world.client.patch(KINDS.PolicyAutomation, { namespace, name: 'on.web' }, changes);
const isReady = (fleet, expected) =>
  eventually(async () => {
    const { status } = await automation(fleet);
    expect(status.conditions[0]).toMatchObject(expected);
    return status;
  });
const jobs = ({ namespace }) => world.client.list(KINDS.AnsibleJob, { namespace });
const hasJobs = (fleet, count) =>
  eventually(async () => {
    const found = await jobs(fleet);
    expect(found).toHaveLength(count);
    return found;
  });
const failing =
  (...clusters) =>
  (_replica, cluster) =>
    clusters.includes(cluster)
      ? { compliant: 'NonCompliant', message: 'it differs' }
      : { compliant: 'Compliant' };
const reported = (fleet, ...states) =>
  eventually(async () =>
    expect((await fleet.root('web')).status.status.map((row) => row.compliant)).toEqual(states),
  );
/** A receiver tells repeats by their id. */
const heard = ({ accepted }) => [...new Map(accepted.map(({ id, data }) => [id, data])).values()];
const hears = (receiver, events) =>
  eventually(() => expect(heard(receiver).map(({ event }) => event)).toEqual(events));

it('keeps a run until AnsibleJobs are served', async (context) => {
  const fleet = await stage(world, context, { prod: 1 }, { script: () => ({ compliant: 'NonCompliant' }) });
  await automate(fleet, { mode: 'everyEvent', ...ANSIBLE });
  await isReady(fleet, { status: 'False', message: 'Policy web does not exist in this namespace' });
  await fleet.deployConfigMap('web', {}, INFORM);
  await isReady(fleet, { reason: 'DeliveryFailed', message: expect.stringContaining("install Ansible's") });
  await serveAnsibleJobs();
  await hasJobs(fleet, 1);
  await isReady(fleet, { status: 'True' });
});

async function serveAnsibleJobs() {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const spec = {
    group: 'tower.ansible.com',
    scope: 'Namespaced',
    names: { kind: 'AnsibleJob', plural: 'ansiblejobs' },
    versions: [{ name: 'v1alpha1', served: true, storage: true, schema }],
  };
  await world.apply(object(KINDS.CustomResourceDefinition, 'ansiblejobs.tower.ansible.com', { spec }));
  await eventually(() => world.client.list(KINDS.AnsibleJob));
}

describe.concurrent('automations', () => {
  beforeAll(serveAnsibleJobs);

  it('follow every policy that a selector matches, with a run for each that is violated', async (context) => {
    const fleet = await stage(world, context, { prod: 1 }, { script: () => ({ compliant: 'NonCompliant' }) });
    const receiver = await startReceiver(context);
    const selecting = { policyRef: undefined, policySelector: { matchLabels: { tier: 'gold' } } };
    const label = (name) =>
      world.client.patch(
        KINDS.Policy,
        { namespace: fleet.namespace, name },
        { metadata: { labels: { tier: 'gold' } } },
      );
    await automate(fleet, { ...selecting, mode: 'everyEvent', ...ANSIBLE });
    await automate(fleet, { ...selecting, webhook: { url: receiver.url, events: ['Paused'] } }, 'steps');
    await isReady(fleet, { status: 'False', message: expect.stringContaining('selects no Policy') });
    for (const name of ['web', 'db', 'other']) await fleet.deployConfigMap(name, {}, INFORM);
    await label('web');
    await hasJobs(fleet, 1);
    await label('db');
    const runs = (await hasJobs(fleet, 2)).map(({ spec }) => spec.extra_vars);
    expect(runs.map((run) => `${run.policy_name} ${run.target_clusters}`).sort()).toEqual(
      ['db', 'web'].map((name) => `${name} ${fleet.all[0]}`),
    );
    await eventually(async () => (await automation(fleet, 'steps')).status.cursors.length === 2);
    for (const name of ['other', 'web', 'db']) {
      const rollout = { namespace: fleet.namespace, name: `policy-${name}` };
      await eventually(() => world.client.patch(KINDS.PolicyRollout, rollout, { spec: { paused: true } }));
    }
    await eventually(() =>
      expect(
        heard(receiver)
          .map(({ rollout }) => rollout)
          .sort(),
      ).toEqual(['policy-db', 'policy-web']),
    );
    expect((await automation(fleet)).metadata.ownerReferences).toBeUndefined();
  });

  it('run once for all violating clusters, disable themselves, and rerun when asked', async (context) => {
    const fleet = await stage(world, context, { prod: 3 });
    const [a, b] = fleet.all;
    fleet.agents.setScript((replica, cluster) =>
      cluster === fleet.all[2] ? { compliant: 'Pending' } : failing(a, b)(replica, cluster),
    );
    await fleet.deployConfigMap('web', {}, INFORM);
    await reported(fleet, 'NonCompliant', 'NonCompliant', 'Pending');
    await automate(fleet, {
      mode: 'once',
      automationDef: { ...ANSIBLE.automationDef, policyViolationsLimit: 1 },
    });

    const [job] = await hasJobs(fleet, 1);
    const { metadata, spec } = await automation(fleet);
    expect(spec.mode).toBe('disabled');
    expect(metadata.ownerReferences).toMatchObject([
      { kind: 'Policy', uid: (await fleet.root('web')).metadata.uid },
    ]);
    expect(job.metadata).toMatchObject({
      name: expect.stringMatching(/^on-web-once-\w+$/),
      labels: { [LABELS.automationName]: 'on.web' },
      ownerReferences: [{ uid: metadata.uid }],
    });
    const message = 'NonCompliant; it differs';
    expect(job.spec).toEqual({
      job_template_name: 'Open a ticket',
      tower_auth_secret: 'tower',
      job_ttl: 86400,
      extra_vars: {
        team: 'shop',
        target_clusters: [a, b],
        policy_name: 'web',
        policy_namespace: fleet.namespace,
        policy_sets: [],
        hub_cluster: '',
        policy_violations: {
          [a]: {
            compliant: 'NonCompliant',
            violation_message: message,
            details: [{ compliant: 'NonCompliant', history: [{ message }] }],
          },
        },
      },
    });

    await fleet.deployConfigMap('web', {}, { ...INFORM, disabled: true });
    await fleet.reaches('Disabled');
    for (const count of [2, 3]) {
      await patch(fleet, { metadata: { annotations: { [ANNOTATIONS.rerun]: 'true' } } });
      await hasJobs(fleet, count);
      expect((await automation(fleet)).metadata.annotations).not.toHaveProperty([ANNOTATIONS.rerun]);
    }
    const manual = (await jobs(fleet)).filter((each) => each.metadata.generateName === 'on-web-manual-');
    expect(manual.map((each) => each.spec.extra_vars.target_clusters)).toEqual([[], []]);
  });

  it('run each time that a cluster starts violating, every one of them that names the policy', async (context) => {
    const fleet = await stage(world, context, { prod: 2 });
    const [a, b] = fleet.all;
    const receiver = await startReceiver(context);
    await fleet.deployConfigMap('web', { version: 'v1' }, INFORM);
    await automate(fleet, { mode: 'everyEvent', webhook: { url: receiver.url } });
    await automate(fleet, { mode: 'everyEvent', ...ANSIBLE }, 'ticket');
    const covers = async (...clusters) => {
      for (const name of ['on.web', 'ticket']) {
        await eventually(async () => {
          const { status } = await automation(fleet, name);
          expect([Object.keys(status.clustersWithEvent ?? {}), status.pendingRun]).toEqual([
            clusters,
            undefined,
          ]);
        });
      }
    };

    for (const clusters of [[a], [a, b], [b], [a, b]]) {
      fleet.agents.setScript(failing(...clusters));
      await covers(...clusters);
    }
    await fleet.deployConfigMap('web', { version: 'v2' }, INFORM);
    await fleet.reaches('Succeeded');
    await consistently(() =>
      expect(heard(receiver).map(({ clusters }) => clusters)).toEqual([[a], [b], [a]]),
    );
    expect(heard(receiver)[0]).toMatchObject({
      trigger: 'everyEvent',
      violations: { [a]: 'NonCompliant; it differs' },
    });
    await hasJobs(fleet, 3);
  });

  it("ignore waiting clusters' previews unless told otherwise", async (context) => {
    const fleet = await stage(world, context, { canary: 1, prod: 1 });
    await automate(fleet, { mode: 'everyEvent', ...ANSIBLE });
    await fleet.deployConfigMap('web', {}, perGroup({}, { requireApproval: ['prod'] }));
    await reported(fleet, 'Compliant', 'NonCompliant');
    await consistently(async () => expect(await jobs(fleet)).toEqual([]), { forMs: 2000 });

    await patch(fleet, { spec: { ignorePendingRollout: false } });
    expect((await hasJobs(fleet, 1))[0].spec.extra_vars.target_clusters).toEqual(fleet.clusters.prod);
  });

  it('run once for a halt, for the clusters that failed, though a rollback has mended them', async (context) => {
    const fleet = await stage(world, context, { canary: 3, prod: 1 });
    const [a, b] = fleet.all;
    await automate(fleet, { mode: 'everyRollout', ...ANSIBLE });
    await fleet.deployConfigMap('web', { version: 'v1' });
    await fleet.reaches('Succeeded');
    fleet.agents.setScript((replica, cluster) =>
      JSON.stringify(replica.spec).includes('"v2"') && !isWaiting(replica)
        ? failing(a, b)(replica, cluster)
        : healthyCluster(replica),
    );
    const setDeadline = (progressDeadline) =>
      fleet.deployConfigMap(
        'web',
        { version: 'v2' },
        perGroup({ progressDeadline }, { onFailure: 'Rollback' }),
      );
    await setDeadline('10m');
    await eventually(async () => {
      for (const cluster of fleet.clusters.canary) {
        const replica = await fleet.replica('web', cluster);
        expect([versionOf(replica), replica.status.lastReplicated]).toEqual(['v2', stampOf(replica)]);
      }
    });
    await setDeadline('1s');
    await fleet.reaches('RolledBack');

    const [job] = await hasJobs(fleet, 1);
    const { rolloutUID } = (await fleet.rollout('web')).status;
    expect(job.spec.extra_vars).toMatchObject({ target_clusters: [a, b], rollout_uid: rolloutUID });
    await consistently(async () => expect(await jobs(fleet)).toHaveLength(1));
  });

  it("follow a set's rollout, for the set and for its members", async (context) => {
    const fleet = await stage(world, context, { canary: 1, prod: 1 });
    const [ofSet, ofMember] = [await startReceiver(context), await startReceiver(context)];
    const events = ['WaveReleased', 'Succeeded'];
    await automate(fleet, { webhook: { url: ofMember.url, events } });
    await automate(
      fleet,
      { policyRef: undefined, policySetRef: 'shop', webhook: { url: ofSet.url, events } },
      'set',
    );
    const set = object(KINDS.PolicySet, `${fleet.namespace}/shop`, {
      spec: { policies: ['web'], ...perGroup() },
    });
    await fleet.apply(configMapPolicy(`${fleet.namespace}/web`, {}), set, binding(set, fleet.placementName));

    for (const receiver of [ofSet, ofMember]) {
      await hears(receiver, ['WaveReleased', 'WaveReleased', 'Succeeded']);
      expect(receiver.accepted[0]).toMatchObject({
        specversion: '1.0',
        type: 'dev.tranche.rollout.wave-released',
        data: { rollout: 'policyset-shop', wave: 'canary' },
      });
    }
  });

  it('keep a URL from a Secret out of statuses and logs', async (context) => {
    const fleet = await stage(world, context, { prod: 1 });
    const slack = await startReceiver(context);
    const url = `${slack.url}/services/hush-hush`;
    await fleet.apply(secret('slack', { url: url.replace('127.0.0.1', 'localhost') }));
    await automate(fleet, { webhook: { secretName: 'slack', format: 'Slack', events: ['Succeeded'] } });
    await fleet.deployConfigMap('web', {});
    const message = "the host in the Secret's url is not allowed; add it to the hub's --allow-host";
    await isReady(fleet, { reason: 'DeliveryFailed', message });
    expect(slack.requests).toEqual([]);

    await fleet.apply(secret('slack', { url: `${url}\n` }));
    expect(await isReady(fleet, { status: 'True' })).toMatchObject({ lastFailure: { message } });
    expect(slack.requests[0]).toMatchObject({
      path: '/services/hush-hush',
      json: { text: expect.stringContaining(`${fleet.namespace}/policy-web: `) },
    });
    expect(JSON.stringify(await automation(fleet)) + world.hub.service.logs()).not.toContain('hush');
  });

  it('let a silent receiver delay neither the rollout nor another automation', async (context) => {
    const fleet = await stage(world, context, { canary: 1, prod: 1 });
    const [silent, quick] = [await startReceiver(context), await startReceiver(context)];
    silent.answer = () => NEVER;
    await automate(fleet, { webhook: { url: silent.url, events: STEPS } });
    await automate(fleet, { webhook: { url: quick.url, events: STEPS } }, 'quick');
    await fleet.deployConfigMap('web', {}, perGroup());

    await hears(quick, ['Started', 'WaveReleased', 'WaveReleased', 'Succeeded']);
    await eventually(() =>
      expect([...new Set(silent.requests.map(({ json }) => json.data.event))]).toEqual(['Started']),
    );
  });
});

it('delivers in order and under the same ids after losing both Redis and the hub, and then rests', async (context) => {
  const fleet = await stage(world, context, { prod: 1 });
  const receiver = await startReceiver(context);
  receiver.answer = () => 503;
  await automate(fleet, { mode: 'everyEvent', webhook: { url: receiver.url, events: STEPS } });
  await fleet.deployConfigMap('web', {});
  await fleet.reaches('Succeeded');
  await isReady(fleet, { status: 'False', message: 'the receiver answered HTTP 503' });

  await world.hub.service.kill();
  await (await world.redis()).service.restart();
  receiver.answer = () => 200;
  await world.hub.service.start();
  await hears(receiver, STEPS);
  expect(receiver.requests[0].status).toBe(503);
  expect(receiver.accepted[0]).toEqual(receiver.requests[0].json);

  const { id } = receiver.accepted.at(-1);
  await eventually(async () => (await automation(fleet)).status.lastDelivery?.id === id);
  const writes = () =>
    world.api.audit
      .writesBy('hub')
      .filter(
        ({ objectRef }) =>
          objectRef?.resource === 'policyautomations' && objectRef.namespace === fleet.namespace,
      );
  await patch(fleet, { metadata: { labels: { looked: 'again' } } });
  const before = writes().length;
  expect(before).toBeGreaterThan(0);
  await consistently(() => expect(writes()).toHaveLength(before));
});
