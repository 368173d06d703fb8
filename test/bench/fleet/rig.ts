import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { KINDS, LABELS, POLICY_GROUP, stampOf } from '#api';
import { addSimulatedClusters, healthyCluster, Sandbox, SimulatedAgents } from '#sandbox';
import { startCluster, startEtcd, startHub, startRedis } from '#sandbox';
import { binding, configMapPolicy, object } from '../../support/builders.js';
import { eventually } from '../../support/polling.js';
import { callEtcd, etcdPrefix } from './etcd.js';

export const NAMESPACE = 'bench';
/** Long enough that no renewal falls into a timed run. The idle figure renews them all on purpose. */
export const LEASE_SECONDS = 86_400;
const TICKS_PER_SECOND = 100;

/** One API server, etcd and Redis, a growing fleet of scripted agents, and the hub when it is wanted. */
export class Rig {
  readonly sandbox = new Sandbox();
  readonly names: string[] = [];
  /** Hears of every change of a replica, as the agents do. */
  onReplica = (_replica, _reported: boolean) => undefined;
  etcd;
  api;
  redis;
  agents;
  hub;

  async start() {
    this.etcd = await startEtcd(this.sandbox);
    this.api = await startCluster(this.sandbox, { name: 'hub', etcd: this.etcd });
    this.redis = await startRedis(this.sandbox);
    this.agents = new SimulatedAgents(this.api.client, {
      script: (replica) => {
        this.onReplica(replica, replica.status?.lastReplicated === stampOf(replica));
        return healthyCluster(replica);
      },
    });
    this.sandbox.defer(() => this.agents.stop());
    await this.api.apply([
      object(KINDS.Namespace, NAMESPACE),
      object(KINDS.ManagedClusterSetBinding, `${NAMESPACE}/global`, { spec: { clusterSet: 'global' } }),
      placement('fleet', { decisionStrategy: { groupStrategy: { clustersPerDecisionGroup: '10%' } } }),
    ]);
  }

  async grow(size: number) {
    const names = Array.from({ length: size }, (_, index) => `cluster-${String(index).padStart(5, '0')}`);
    const added = names.slice(this.names.length);
    this.names.push(...added);
    const clusters = added.map((name) => ({ name, labels: { name }, leaseDurationSeconds: LEASE_SECONDS }));
    await addSimulatedClusters(this.api.client, clusters, { agents: this.agents });
    await this.withHub(() => undefined);
  }

  /** Runs `work` with a new hub process that has come to rest. */
  async withHub(work) {
    const startedMs = performance.now();
    this.hub = await startHub(this.sandbox, {
      kubeconfig: this.api.kubeconfig('hub'),
      redisUrl: this.redis.url,
    });
    const readySeconds = (performance.now() - startedMs) / 1000;
    await this.rest();
    try {
      return await work({ readySeconds });
    } finally {
      await this.hub.service.stop();
    }
  }

  /** Waits until the hub and the API server have been all but idle for a second. */
  async rest() {
    const busy = () =>
      cpuSeconds(this.api.service.pid) + (this.hub?.service.pid ? cpuSeconds(this.hub.service.pid) : 0);
    for (let before = -Infinity; busy() - before > 0.15;) {
      before = busy();
      await sleep(1000);
    }
  }

  /**
   * Gives each run the same start. Every policy and record is deleted in etcd itself, which takes a second where
   * the API would take a minute. The history that etcd and the API server keep would slow each run more than the
   * last, so one is compacted and the other restarted.
   */
  async wipe() {
    await this.api.service.kill();
    const post = (verb, body) => callEtcd(this.etcd, verb, body);
    const prefix = await etcdPrefix(this.etcd);
    for (const kind of [`${POLICY_GROUP}/policies`, 'tranche.dev/policyrollouts'])
      await post('kv/deleterange', {
        key: btoa(`${prefix}/${kind}/`),
        range_end: btoa(`${prefix}/${kind}0`),
      });
    const { header } = await post('maintenance/status', {});
    await post('kv/compaction', { revision: header.revision, physical: true });
    await post('maintenance/defragment', {});
    await this.api.service.start();
    await this.#agentsAreBack();
    await this.rest();
  }

  async #agentsAreBack() {
    const probe = configMapPolicy(`${this.names[0]}/${NAMESPACE}.probe`, {});
    probe.metadata.labels = { [LABELS.rootPolicy]: probe.metadata.name };
    const seen = new Promise((resolve) => {
      this.onReplica = ({ metadata }) => void (metadata.name === probe.metadata.name && resolve(undefined));
    });
    await eventually(() => this.api.apply([probe]));
    await seen;
    await this.api.client.delete(KINDS.Policy, probe.metadata);
  }

  /** Every write that the hub has tried, of any kind, by resource where it was accepted. */
  async hubWrites() {
    const text = await (await fetch(`${this.hub.url}/metrics`)).text();
    const sum = (pattern) =>
      [...text.matchAll(pattern)].reduce((total, [, count]) => total + Number(count), 0);
    return {
      all: sum(/^tranche_api_requests_total\{verb="(?:create|update|patch|delete)".* (\d+)$/gm),
      leases: sum(/^tranche_api_writes_total\{resource="leases"\} (\d+)$/gm),
    };
  }
}

export function placement(name: string, spec: object) {
  return object(KINDS.Placement, `${NAMESPACE}/${name}`, { spec });
}

/** A policy of about 1.5 KB, and its binding. */
export function benchPolicy(name: string, staged: boolean, placementName = 'fleet') {
  const data = Object.fromEntries(
    Array.from({ length: 12 }, (_, index) => [`setting-${index}`, 'x'.repeat(55)]),
  );
  const spec = staged ? { rolloutStrategy: { type: 'ProgressivePerGroup' as const } } : {};
  const policy = configMapPolicy(`${NAMESPACE}/${name}`, data, spec);
  return { policy, binding: binding(policy, placementName) };
}

export function cpuSeconds(pid: number, of: 'itself' | 'ended children' = 'itself') {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  const user = of === 'itself' ? 11 : 13;
  return (Number(fields[user]) + Number(fields[user + 1])) / TICKS_PER_SECOND;
}

export function peakMebibytes(pid: number) {
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}
