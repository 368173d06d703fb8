import { afterAll, afterEach, beforeAll, beforeEach } from 'vitest';
import { KINDS, type Unstructured } from '#api';
import type { KubeClient } from '#kube';
import { parseManifests } from '#manifests';
import * as servers from '#sandbox';
import type { AgentOptions, Cluster, ClusterOptions, Etcd, Hub, HubOptions, Redis, Service } from '#sandbox';
import { object, unique } from './builders.js';
import { Fleet, type FleetOptions } from './fleet.js';

const LOG_LINES_ON_FAILURE = 40;
const COLLECTING: ClusterOptions = { controllers: ['garbage-collector-controller'] };

/** One test file's servers. Each file has its own, because a hub acts on every namespace. */
export class World {
  sandbox!: servers.Sandbox;
  etcd!: Etcd;
  /** The hub's API server. */
  api!: Cluster;
  /** The hub that `useHub` started. One that serves TLS comes with the CA to trust. */
  hub!: Hub & { ca?: string };
  readonly #managed = new Map<string, Promise<Cluster>>();
  readonly #hubs: Hub[] = [];
  #redis?: Promise<Redis>;
  #testCleanUps?: (() => unknown)[];

  /** Acts as `admin` on the hub's API server. */
  get client(): KubeClient {
    return this.api.client;
  }

  async start(options: ClusterOptions): Promise<void> {
    this.sandbox = new servers.Sandbox();
    this.etcd = await servers.startEtcd(this.sandbox);
    this.api = await servers.startCluster(this.sandbox, {
      ...COLLECTING,
      ...options,
      name: 'hub',
      etcd: this.etcd,
    });
  }

  /** Another API server, started when first asked for and kept for the file. */
  managed(name = 'managed', options: ClusterOptions = {}): Promise<Cluster> {
    const cluster =
      this.#managed.get(name) ??
      servers.startCluster(this.sandbox, { ...COLLECTING, ...options, name, etcd: this.etcd });
    this.#managed.set(name, cluster);
    return cluster;
  }

  /** Started when first asked for and kept for the file. */
  redis(): Promise<Redis> {
    return (this.#redis ??= servers.startRedis(this.sandbox));
  }

  /** Resolves when it is ready. It ends with the test that started it, or else with the file. */
  async startHub(options: Partial<HubOptions> = {}): Promise<Hub> {
    const hub = await servers.startHub(this.sandbox, { kubeconfig: this.api.kubeconfig('hub'), ...options });
    this.#hubs.push(hub);
    // A hub that is killed keeps its Lease, and the next test's would have to wait for it to expire.
    this.#defer(() => hub.service.stop());
    return hub;
  }

  /** A real agent on `on`, by default `managed()`. It ends with the test that started it, or the file. */
  async startAgent(
    clusterName: string,
    options: Partial<AgentOptions> & { on?: Cluster } = {},
  ): Promise<Service> {
    const agent = await servers.startAgent(this.sandbox, {
      clusterName,
      hubKubeconfig: this.api.kubeconfig('agent'),
      ...options,
      kubeconfig: options.kubeconfig ?? (options.on ?? (await this.managed())).kubeconfig('agent'),
    });
    this.#defer(() => agent.kill());
    return agent;
  }

  /** `fleet({ canary: 1, prod: 2 })`. If a hub runs, it resolves once that has placed every cluster. */
  async fleet<Group extends string>(sizes: Record<Group, number>, options: FleetOptions = {}) {
    const fleet = new Fleet<Group>(this.api, options);
    this.#defer(() => fleet.agents.stop());
    await fleet.create(sizes);
    if (!options.placement && this.#hubs.some(({ service }) => service.pid)) await fleet.placed();
    return fleet;
  }

  /** A new namespace with a unique name. */
  async namespace(on: Cluster = this.api): Promise<string> {
    const name = unique('t');
    await on.apply([object(KINDS.Namespace, name)]);
    return name;
  }

  /** Applies objects and YAML texts to the hub's API server. */
  apply(...items: (Unstructured | string)[]) {
    return this.api.apply(items.flatMap((item) => (typeof item === 'string' ? yaml(item) : item)));
  }

  beginTest(): void {
    this.#testCleanUps = [];
  }

  async endTest(): Promise<void> {
    const cleanUps = this.#testCleanUps ?? [];
    this.#testCleanUps = undefined;
    await Promise.all(cleanUps.map((cleanUp) => cleanUp()));
  }

  #defer(cleanUp: () => unknown): void {
    if (this.#testCleanUps) this.#testCleanUps.push(cleanUp);
    else this.sandbox.defer(cleanUp);
  }
}

/** The objects in a YAML text, unvalidated. */
export function yaml(text: string): Unstructured[] {
  return parseManifests(text, 'inline YAML', { validate: false }).map((manifest) => manifest.object);
}

/** Gives the file an API server with the CRDs. Call it at the top of the file or of a `describe`. */
export function useWorld(options: ClusterOptions = {}): World {
  const world = new World();
  beforeAll(() => world.start(options));
  afterAll(() => world.sandbox.stop());
  beforeEach(({ onTestFailed }) => {
    world.beginTest();
    const logged = new Map(ourServices(world).map((service) => [service, service.logs().length]));
    onTestFailed(() => {
      for (const service of ourServices(world)) printLog(service, logged.get(service));
    });
  });
  afterEach(() => world.endTest());
  return world;
}

/** The same, with a running hub: `world.hub`. */
export function useHub({
  redis,
  hub,
  ...options
}: ClusterOptions & { redis?: boolean; hub?: Partial<HubOptions> } = {}) {
  const world = useWorld(options);
  beforeAll(async () => {
    world.hub = await world.startHub({ redisUrl: redis ? (await world.redis()).url : undefined, ...hub });
  });
  return world;
}

function ourServices({ sandbox }: World): Service[] {
  return sandbox.services.filter(
    ({ name }) => name === 'hub' || name === 'gateway' || name.startsWith('agent-'),
  );
}

function printLog(service: Service, from = 0): void {
  const lines = service.logs().slice(from).split('\n').filter(Boolean).slice(-LOG_LINES_ON_FAILURE);
  if (lines.length > 0) console.error(`--- ${service.name} ---\n${lines.join('\n')}`);
}
