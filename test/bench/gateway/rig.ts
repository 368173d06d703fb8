import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { KINDS } from '#api';
import { Database } from '#database';
import { diallingAnnotations, registerCluster, Sandbox, startCluster, startEtcd } from '#sandbox';
import { startGateway, startHub, startPostgres } from '#sandbox';
import { object } from '../../support/builders.js';
import { eventually } from '../../support/polling.js';
import { cpuSeconds, NAMESPACE, placement } from '../fleet/rig.js';

/** Under the 20,000 files that a process may usually open. */
const SOCKETS_PER_PROCESS = 15_000;
export const PATIENCE = { timeoutMs: 3_600_000 };

/** A hub, PostgreSQL, and as many gateways and processes of agents as the fleet takes. */
export class GatewayRig {
  readonly sandbox = new Sandbox();
  readonly gateways = [];
  readonly #loads: ChildProcess[] = [];
  size = 0;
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
    await this.api.apply([
      object(KINDS.Namespace, NAMESPACE),
      object(KINDS.ManagedClusterSetBinding, `${NAMESPACE}/global`, { spec: { clusterSet: 'global' } }),
      placement('fleet', { decisionStrategy: { groupStrategy: { clustersPerDecisionGroup: '10%' } } }),
    ]);
    const env = { TRANCHE_DATABASE_URL: this.postgres.url };
    this.hub = await startHub(sandbox, { kubeconfig: this.api.kubeconfig('hub'), env });
  }

  /** Resolves once every cluster is connected and placed. */
  async grow(size: number) {
    const indexes = Array.from({ length: size - this.size }, (_, index) => this.size + index);
    const nameOf = (index: number) => `cluster-${String(index).padStart(6, '0')}`;
    const { leaseDurationSeconds } = this;
    const left = indexes.map(nameOf).values();
    const register = async () => {
      for (const name of left)
        await registerCluster(this.api.client, {
          name,
          leaseDurationSeconds,
          annotations: diallingAnnotations(name),
        });
    };
    await Promise.all(Array.from({ length: 16 }, register));
    this.size = size;
    for (let part = 0; part * SOCKETS_PER_PROCESS < size; part++) {
      this.gateways[part] ??= await startGateway(this.sandbox, { databaseUrl: this.postgres.url });
      const load = (this.#loads[part] ??= fork(new URL('load.ts', import.meta.url)));
      this.sandbox.defer(() => load.kill());
      const names = indexes.filter((index) => Math.floor(index / SOCKETS_PER_PROCESS) === part).map(nameOf);
      load.send({ url: this.gateways[part].url, names });
      await once(load, 'message');
    }
    await eventually(async () => (await this.connected()) === size, PATIENCE);
    await eventually(async () => {
      const { status } = await this.api.client.get(KINDS.Placement, { namespace: NAMESPACE, name: 'fleet' });
      return status?.numberOfSelectedClusters === size;
    }, PATIENCE);
  }

  async connected() {
    const counts = this.#loads.map(async (load) => load.send({}) && (await once(load, 'message'))[0]);
    return (await Promise.all(counts)).reduce((sum, count) => sum + count, 0);
  }

  /** Seconds so far. PostgreSQL's are those of its present processes. */
  cpu() {
    const { pid } = this.postgres.service;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ').map(Number);
    const sum = (pids: number[]) => pids.reduce((total, each) => total + cpuSeconds(each), 0);
    return {
      hub: cpuSeconds(this.hub.service.pid),
      gateways: sum(this.gateways.map(({ service }) => service.pid)),
      postgres: sum(children),
      api: sum([this.api.service.pid, this.etcd.service.pid]),
    };
  }

  /** The hub's accepted writes to its API server, less the renewals of its own Lease. */
  async etcdWrites() {
    const text = await (await fetch(`${this.hub.url}/metrics`)).text();
    const writes = [...text.matchAll(/^tranche_api_writes_total\{resource="(?!leases)\w+"\} (\d+)$/gm)];
    const witness = await this.api.client.get(KINDS.Lease, {
      namespace: 'default',
      name: 'tranche-database',
    });
    return `${writes.reduce((total, [, count]) => total + Number(count), 0)} ${witness.metadata.resourceVersion}`;
  }

  /** It changes with any assignment or report. */
  async replicaVersions() {
    return (await this.database.query<{ sum: string }>('SELECT sum(version) FROM tranche.replicas'))[0].sum;
  }
}
