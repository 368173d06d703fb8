import { setTimeout as sleep } from 'node:timers/promises';
import { KINDS, replicaName, rolloutName, type Policy } from '#api';
import { isConflict, isNotFound } from '#kube';
import { healthyCluster } from '#sandbox';
import type { Fault as Reply } from '../support/fault-proxy.js';
import { eventually } from '../support/polling.js';
import { GATEWAY_FAULTS } from './gateway-faults.js';
import { LEASE_SECONDS, usesGateway, type Agent, type Member } from './rig.js';
import { expectRepair, PATIENCE_MS, type Kind, type Scene } from './scene.js';
import { DEADLINE_MS, EDITED, NAMESPACE, POLICIES } from './workload.js';

const HOUR_MS = 3_600_000;
/** Long enough for a hub's lock to run out, and for the other hub to notice. */
const PAST_LOCK_MS = 12_000;

function onHub(strike: (hub: Member, scene: Scene) => Promise<unknown>, part = ''): Kind {
  return (scene) => {
    const hub = scene.dice.pick(scene.rig.hubs);
    return { targets: [hub.name + part], strike: () => strike(hub, scene) };
  };
}

function onAgent(strike: (agent: Agent, scene: Scene) => Promise<unknown>, suits = (_: Agent) => true): Kind {
  return (scene) => {
    const agent = scene.dice.pick(scene.rig.agents.filter(suits));
    return { targets: [agent.name], strike: () => strike(agent, scene) };
  };
}

/** Half of a hub's requests get this reply. */
function hubAnswered(reply: Reply): Kind {
  return onHub(async ({ proxy }, { dice }) => {
    const forMs = dice.between(2000, 6000);
    const heal = proxy.inject(reply, { when: () => dice.between(0, 1) === 0 });
    await sleep(forMs);
    heal();
  }, ' network');
}

/** All of an agent's requests get this reply. It must repair drift meanwhile, after `during` too. */
function agentAnswered(reply: Reply, during?: (agent: Agent) => Promise<unknown>): Kind {
  const strike = async (agent: Agent, { rig, dice }: Scene) => {
    const heal = agent.proxy!.inject(reply);
    agent.proxy!.cut();
    // Now and then for long enough that the hub takes the cluster out of its placements.
    const held = sleep(dice.between(1, 8) === 1 ? 6 * LEASE_SECONDS * 1000 : dice.between(2000, 7000));
    try {
      await during?.(agent);
      await Promise.all([held, expectRepair(rig, agent)]);
    } finally {
      heal();
    }
  };
  return onAgent(strike, ({ proxy }) => proxy !== undefined);
}

/** The object may be missing from an earlier fault, so this waits for the hub to put it back. */
function byHand(
  kind: 'Policy' | 'PolicyRollout',
  harm: (found: Policy, scene: Scene) => Promise<unknown>,
): Kind {
  return (scene) => {
    const policy = scene.dice.pick(EDITED);
    const clusters = POLICIES[policy].waves.flat().filter((cluster) => !usesGateway(cluster));
    const ref =
      kind === 'Policy'
        ? { namespace: scene.dice.pick(clusters), name: replicaName(NAMESPACE, policy) }
        : { namespace: NAMESPACE, name: rolloutName('Policy', policy) };
    const attempt = async () => {
      const found = await scene.rig.witness.client.get<Policy>(KINDS[kind], ref);
      if (!found?.status) return false;
      return harm(found, scene).catch((error: unknown) => {
        if (isConflict(error) || isNotFound(error)) return false;
        throw error;
      });
    };
    const strike = () => eventually(attempt, { timeoutMs: PATIENCE_MS });
    return { targets: [`${ref.namespace}/${ref.name}`], strike };
  };
}

/** Outlasts both a deadline that is running and five periods of every lease. */
async function longOutage({ rig: { world, simulated }, workload }: Scene): Promise<void> {
  const timed = replicaName(NAMESPACE, 'timed');
  simulated.setScript((replica) => (replica.metadata.name === timed ? undefined : healthyCluster(replica)));
  await workload.edit('timed');
  await eventually(async () => (await workload.released('timed')).length > 0, { timeoutMs: PATIENCE_MS });
  await world.api.service.kill();
  simulated.setScript(healthyCluster);
  await sleep(Math.max(DEADLINE_MS, 5 * LEASE_SECONDS * 1000));
  await world.api.service.start();
  await eventually(() => workload.isCompliantEverywhere('timed'), { timeoutMs: PATIENCE_MS });
}

async function compact({ rig: { world, hubs } }: Scene): Promise<void> {
  const call = async (method: string, body: object) => {
    const reply = await fetch(`${world.etcd.endpoint}/v3/kv/${method}`, {
      method: 'POST',
      body: JSON.stringify(body),
    });
    if (!reply.ok) throw new Error(`etcd refused ${method}: ${await reply.text()}`);
    return ((await reply.json()) as { header: { revision: string } }).header.revision;
  };
  const revision = await call('range', { key: 'AA==' });
  // An API server that lagged behind the compaction would end its watches, the witness's among them.
  await sleep(2000);
  await call('compaction', { revision, physical: true });
  // The server's own cache hides a compaction from all but slow watchers, so the hubs are made such.
  const heals = hubs.map(({ proxy }) => proxy.inject('expired', { when: ({ watch }) => watch }));
  for (const { proxy } of hubs) proxy.cut();
  await sleep(1000);
  for (const heal of heals) heal();
}

export const LONG_OUTAGE = 'API server down for long';

export const FAULTS: Record<string, Kind> = {
  'hub killed': onHub(({ service }) => service.restart()),
  'hub frozen': onHub(async ({ service }, { dice }) => {
    service.signal('SIGSTOP');
    await sleep(PAST_LOCK_MS + dice.between(0, 3000));
    service.signal('SIGCONT');
  }),
  'Redis down, and back empty': ({ rig, dice }) => ({
    targets: ['Redis'],
    strike: async () => {
      await rig.redis.kill();
      await sleep(dice.between(500, 5000));
      await rig.redis.start();
    },
  }),
  'API server restarted': ({ rig }) => ({ targets: ['API'], strike: () => rig.world.api.service.restart() }),
  // A hub that was dead or frozen throughout an outage cannot know that there was one.
  [LONG_OUTAGE]: (scene) => ({
    targets: ['API', 'PostgreSQL', ...[...scene.rig.hubs, ...scene.rig.gateways].map(({ name }) => name)],
    strike: () => longOutage(scene),
  }),
  'etcd compacted': (scene) => ({ targets: ['etcd'], strike: () => compact(scene) }),
  'hub answered with 429': hubAnswered({ status: 429, retryAfterSeconds: 1 }),
  'hub answered with 500': hubAnswered({ status: 500 }),
  "hub's connections silent": onHub(async ({ proxy }, { dice }) => {
    const heal = proxy.inject('silent');
    proxy.silence();
    await sleep(dice.between(500, 3000));
    heal();
  }, ' network'),
  'agent killed': onAgent(({ service }) => service.restart()),
  'agent cut off': agentAnswered('cut'),
  'agent answered with 401': agentAnswered({ status: 401 }),
  'agent answered with 404': agentAnswered({ status: 404 }),
  'agent answered with 503': agentAnswered({ status: 503 }),
  'agent restarted while cut off': agentAnswered('cut', ({ service }) => service.restart()),
  "agent's clock an hour wrong": onAgent(({ service, setClockOffset }, { dice }) => {
    setClockOffset(dice.pick([HOUR_MS, -HOUR_MS]));
    return service.restart();
  }),
  'replica edited': byHand('Policy', ({ metadata, spec }, { rig, dice }) => {
    const remediationAction = spec.remediationAction === 'inform' ? 'enforce' : 'inform';
    const edit = dice.pick([
      { spec: { remediationAction } },
      { metadata: { annotations: { 'tranche.dev/revision': 'edited' } } },
      { metadata: { labels: { team: 'edited' } } },
    ]);
    return rig.witness.client.patch(KINDS.Policy, metadata, edit);
  }),
  'replica deleted': byHand('Policy', ({ metadata }, { rig, deletedByHand }) => {
    deletedByHand.add(metadata.uid!);
    return rig.witness.client.delete(KINDS.Policy, metadata, { preconditions: { uid: metadata.uid } });
  }),
  'PolicyRollout edited': byHand('PolicyRollout', ({ metadata }, { rig, dice }) => {
    const status = dice.pick([
      null,
      { waves: [] },
      { rolloutStatus: 'Succeeded' },
      { rolloutStatus: 'Failed' },
    ]);
    return rig.witness.client.patchStatus(KINDS.PolicyRollout, metadata, { status });
  }),
  'PolicyRollout deleted': byHand('PolicyRollout', ({ metadata }, { rig }) =>
    rig.witness.client.delete(KINDS.PolicyRollout, metadata),
  ),
  ...GATEWAY_FAULTS,
};
