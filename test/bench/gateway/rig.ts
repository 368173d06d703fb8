import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { KINDS } from '#api';
import { Database } from '#database';
import { DiallingAgent, diallingAnnotations, healthyCluster, registerCluster, Sandbox } from '#sandbox';
import { startCluster, startEtcd, startGateway, startHub, startPostgres } from '#sandbox';
import { object } from '../../support/builders.js';
import { eventually } from '../../support/polling.js';
import { GATED_CLUSTERS } from '../fleet/gates.js';
import { cpuSeconds, NAMESPACE, placement } from '../fleet/rig.js';
import { cloneCluster } from './clones.js';

/** Under the 20,000 files that a process may usually open. */
const SOCKETS_PER_PROCESS = 15_000;
/** As the manual advises for a large fleet. */
const NODE_OPTIONS = '--max-semi-space-size=64';
export const PATIENCE = { timeoutMs: 3_600_000 };

/** A hub, PostgreSQL, and as many gateways and processes of agents as the fleet takes. */
export class GatewayRig {
  readonly sandbox = new Sandbox();
  readonly names: string[] = [];
  readonly gateways = [];
  readonly loads: ChildProcess[] = [];
  /** The first few agents run in this process, so that gates can be timed. */
  readonly #near: DiallingAgent[] = [];
  onReplica = (_replica, _reported: boolean) => undefined;
  etcd;
  api;
  postgres;
  database: Database;
  hub;

  constructor(private readonly leaseDurationSeconds: number) {}

  async start() {
    const { sandbox } = this;
    this.etcd = await startEtcd(sandbox);
    this.api = await startCluster(sandbox, { name: 'hub', etcd: this.etcd });
    this.postgres = await startPostgres(sandbox);
    this.database = new Database(this.postgres.url, 'bench');
    sandbox.defer(() => this.database.close());
    for (const setting of ["shared_buffers = '1GB'", "max_wal_size = '8GB'"])
      await this.database.query(`ALTER SYSTEM SET ${setting}`);
    await this.postgres.service.stop();
    await this.postgres.service.start();
    await this.api.apply([
      object(KINDS.Namespace, NAMESPACE),
      object(KINDS.ManagedClusterSetBinding, `${NAMESPACE}/global`, { spec: { clusterSet: 'global' } }),
      placement('fleet', { decisionStrategy: { groupStrategy: { clustersPerDecisionGroup: '10%' } } }),
    ]);
    const env = { TRANCHE_DATABASE_URL: this.postgres.url, NODE_OPTIONS };
    const kubeconfig = this.api.kubeconfig('hub');
    this.hub = await startHub(sandbox, { kubeconfig, env, readyPath: '/livez' });
    await this.hubIsReady();
    await this.join(GATED_CLUSTERS);
  }

  hubIsReady() {
    return eventually(async () => (await fetch(`${this.hub.url}/readyz`)).ok, PATIENCE);
  }

  /** Adds clusters as users do. Resolves once every one is connected and placed. */
  async join(count: number) {
    const added = this.#name(count);
    const { leaseDurationSeconds } = this;
    const annotations = diallingAnnotations();
    const left = added.values();
    const register = async () => {
      for (const name of left)
        await registerCluster(this.api.client, { name, labels: { name }, leaseDurationSeconds, annotations });
    };
    await Promise.all(Array.from({ length: 16 }, register));
    await this.#connect(added);
  }

  /** The same, quickly. It starts the hub anew, and gives the seconds until that is ready. */
  async clone(count: number) {
    const added = this.#name(count);
    await this.hub.service.stop();
    const held = await cloneCluster(this.etcd, this.database, this.names[0], added);
    // Until it is scheduled again, the Placement must not seem to have dropped the new clusters.
    await this.api.client.delete(KINDS.PlacementDecision, { namespace: NAMESPACE, name: 'fleet-decision-1' });
    const startedMs = performance.now();
    await this.hub.service.start();
    await this.hubIsReady();
    const readySeconds = (performance.now() - startedMs) / 1000;
    await this.#connect(added, held);
    return readySeconds;
  }

  async connected() {
    const counts = this.loads.map(async (load) => load.send({}) && (await once(load, 'message'))[0]);
    return sum(await Promise.all(counts)) + this.#near.filter(({ isSynced }) => isSynced).length;
  }

  /** Until the hub has stopped writing, and is all but idle. */
  async rest() {
    for (let before, cpuBefore = -Infinity; ; await sleep(2000)) {
      const [now, cpu] = [`${await this.etcdWrites()} ${await this.rowWrites()}`, this.cpu().hub];
      if (now === before && cpu - cpuBefore < 0.6) return;
      [before, cpuBefore] = [now, cpu];
    }
  }

  /** Seconds so far. */
  cpu() {
    const { pid } = this.postgres.service;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ').map(Number);
    const of = (pids: number[]) => sum(pids.map((each) => cpuSeconds(each)));
    return {
      hub: of([this.hub.service.pid]),
      gateways: of(this.gateways.map(({ service }) => service.pid)),
      postgres: of(children) + cpuSeconds(pid, 'ended children'),
      api: of([this.api.service.pid, this.etcd.service.pid]),
      agents: of(this.loads.map((load) => load.pid)),
    };
  }

  /** The hub's accepted writes to its API server, less the renewals of its own Lease. */
  async etcdWrites() {
    const text = await (await fetch(`${this.hub.url}/metrics`)).text();
    const writes = [...text.matchAll(/^tranche_api_writes_total\{resource="(?!leases)\w+"\} (\d+)$/gm)];
    const ref = { namespace: 'default', name: 'tranche-database' };
    const witness = await this.api.client.get(KINDS.Lease, ref);
    return `${sum(writes.map(([, count]) => Number(count)))} ${witness.metadata.resourceVersion}`;
  }

  /** It changes with any attempt to write an assignment or a report. */
  async rowWrites() {
    const [store] = await this.database.query<{ assigned; reported }>('TABLE tranche.store');
    return `${store.assigned} ${store.reported}`;
  }

  #name(count: number) {
    const first = this.names.length;
    for (let index = first; index < first + count; index++)
      this.names.push(`cluster-${String(index).padStart(6, '0')}`);
    return this.names.slice(first);
  }

  async #connect(added: string[], held = {}) {
    const size = this.names.length;
    for (let part = 0; part * SOCKETS_PER_PROCESS < size; part++) {
      this.gateways[part] ??= await startGateway(this.sandbox, { databaseUrl: this.postgres.url });
      const load = (this.loads[part] ??= fork(new URL('load.ts', import.meta.url)));
      this.sandbox.defer(() => load.kill());
      const { url } = this.gateways[part];
      const names = added.filter(
        (_, at) => Math.floor((size - added.length + at) / SOCKETS_PER_PROCESS) === part,
      );
      for (const name of names.splice(0, GATED_CLUSTERS - this.#near.length)) this.#dial(url, name);
      load.send({ url, names, held });
      await once(load, 'message');
      const dialled = Math.min(size, (part + 1) * SOCKETS_PER_PROCESS);
      await eventually(async () => (await this.connected()) >= dialled, PATIENCE);
    }
    await eventually(async () => {
      // Its status names every decision, so reading it often would load the API server.
      await sleep(size / 100);
      const { status } = await this.api.client.get(KINDS.Placement, { namespace: NAMESPACE, name: 'fleet' });
      return status?.numberOfSelectedClusters === size;
    }, PATIENCE);
  }

  /** An agent reports as soon as it has read, so a gate's time here has the report's own write in it. */
  #dial(url: string, name: string) {
    const agent = new DiallingAgent(url, name, (replica) => {
      this.onReplica(replica, false);
      this.onReplica(replica, true);
      return healthyCluster(replica);
    });
    this.#near.push(agent);
    this.sandbox.defer(() => agent.stop());
  }
}

export function sum(numbers: number[]) {
  return numbers.reduce((total, each) => total + each, 0);
}
