import { writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { KINDS } from '#api';
import { addSimulatedClusters, SimulatedAgents, startCluster, type Cluster, type Service } from '#sandbox';
import { object } from '../support/builders.js';
import { FaultProxy } from '../support/fault-proxy.js';
import { World } from '../support/world.js';

export const WAVES = {
  canary: ['canary-real', 'canary-simulated'],
  stage: ['stage-real', 'stage-simulated'],
  prod: ['prod-real', 'prod-simulated-1', 'prod-simulated-2'],
};
export const isReal = (cluster: string) => cluster.endsWith('-real');
export const CLUSTERS = Object.values(WAVES).flat();
/** Five silent periods make a cluster unreachable. */
export const LEASE_SECONDS = 4;

/** A hub or an agent, and the proxy through which it reaches the hub's API server. */
export interface Member {
  name: string;
  service: Service;
  proxy: FaultProxy;
}

export interface Agent extends Member {
  /** Takes effect at its next start. */
  setClockOffset: (offsetMs: number) => void;
}

/** The servers and processes of a chaos run. */
export class Rig {
  readonly world = new World();
  /** A second API server on the hub's data, which no fault touches: a restart costs a watch its history. */
  witness!: Cluster;
  /** The real agents share it, each in its cluster's namespace. */
  managed!: Cluster;
  redis!: Service;
  hubs!: (Member & { url: string })[];
  agents!: Agent[];
  simulated!: SimulatedAgents;

  async start(): Promise<void> {
    const { world } = this;
    await world.start({});
    const args = [`--etcd-prefix=/${basename(dirname(world.api.kubeconfig()))}`];
    const { url: redisUrl, service } = await world.redis();
    this.redis = service;
    [this.witness, this.managed, ...this.hubs] = await Promise.all([
      startCluster(world.sandbox, { name: 'witness', etcd: world.etcd, crds: false, args }),
      world.managed(),
      this.#startHub('hub-1', redisUrl),
      this.#startHub('hub-2', redisUrl),
    ]);
    this.simulated = new SimulatedAgents(world.client);
    world.sandbox.defer(() => this.simulated.stop());
    const clusters = Object.entries(WAVES).flatMap(([environment, names]) =>
      names.map((name) => ({
        name,
        labels: { environment, real: String(isReal(name)) },
        leaseDurationSeconds: LEASE_SECONDS,
      })),
    );
    await addSimulatedClusters(world.client, clusters);
    for (const name of CLUSTERS) if (!isReal(name)) this.simulated.connect(name, LEASE_SECONDS);
    this.agents = await Promise.all(CLUSTERS.filter(isReal).map((name) => this.#startAgent(name)));
  }

  async #startHub(name: string, redisUrl: string) {
    const proxy = await this.#startProxy();
    const { service, url } = await this.world.startHub({ redisUrl, kubeconfig: proxy.kubeconfig('hub') });
    return { name, service, proxy, url };
  }

  async #startAgent(name: string): Promise<Agent> {
    const proxy = await this.#startProxy();
    const offsetFile = join(this.world.sandbox.newDirectory(name), 'clock-offset');
    const setClockOffset = (offsetMs: number) => writeFileSync(offsetFile, String(offsetMs));
    setClockOffset(0);
    await this.managed.apply([object(KINDS.Namespace, name)]);
    const service = await this.world.startAgent(name, {
      hubKubeconfig: proxy.kubeconfig('agent'),
      env: {
        NODE_OPTIONS: `--import=${new URL('wrong-clock.js', import.meta.url).href}`,
        CLOCK_OFFSET_FILE: offsetFile,
      },
    });
    return { name, service, proxy, setClockOffset };
  }

  async #startProxy(): Promise<FaultProxy> {
    const proxy = await FaultProxy.start(this.world.api);
    this.world.sandbox.defer(() => proxy.stop());
    return proxy;
  }
}
