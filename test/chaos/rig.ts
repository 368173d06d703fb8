import { writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { KINDS } from '#api';
import { invitation } from '#protocol/gateway';
import { addSimulatedClusters, DiallingAgent, diallingAnnotations, SimulatedAgents } from '#sandbox';
import {
  startCluster,
  startGateway,
  startPostgres,
  type Cluster,
  type Postgres,
  type Service,
} from '#sandbox';
import { object } from '../support/builders.js';
import { selfSigned } from '../support/certificates.js';
import { FaultProxy } from '../support/fault-proxy.js';
import { startNginx } from '../support/nginx.js';
import { SQUID } from '../support/programs.js';
import { BEHIND_PROXY, startSquid } from '../support/squid.js';
import { World } from '../support/world.js';

export const WAVES = {
  canary: ['canary-real', 'canary-gateway-real', 'canary-simulated'],
  stage: ['stage-real', 'stage-simulated', 'stage-gateway-simulated'],
  prod: ['prod-gateway-real', 'prod-simulated-1', 'prod-simulated-2', 'prod-gateway-simulated'],
};
export const isReal = (cluster: string) => cluster.endsWith('-real');
export const usesGateway = (cluster: string) => cluster.includes('-gateway-');
export const CLUSTERS = Object.values(WAVES).flat();
/** Five silent periods make a cluster unreachable. */
export const LEASE_SECONDS = 4;

/** A hub, and the proxy through which it reaches the hub's API server. */
export interface Member {
  name: string;
  service: Service;
  proxy: FaultProxy;
}

export interface Agent extends Omit<Member, 'proxy'> {
  /** One that uses a gateway has none. */
  proxy?: FaultProxy;
  /** Takes effect at its next start. */
  setClockOffset: (offsetMs: number) => void;
}

interface Ingress {
  url: string;
  caFile: string;
  proxyUrl?: string;
  token: string;
}

/** The servers and processes of a chaos run. */
export class Rig {
  readonly world = new World();
  /** A second API server on the hub's data, which no fault touches: a restart costs a watch its history. */
  witness!: Cluster;
  /** The real agents share it, each in its cluster's namespace. */
  managed!: Cluster;
  redis!: Service;
  postgres!: Postgres;
  gateways!: { name: string; url: string; service: Service }[];
  hubs!: (Member & { url: string })[];
  agents!: Agent[];
  simulated!: SimulatedAgents;

  async start(): Promise<void> {
    const { world } = this;
    await world.start({});
    const args = [`--etcd-prefix=/${basename(dirname(world.api.kubeconfig()))}`];
    const { url: redisUrl, service } = await world.redis();
    this.redis = service;
    this.postgres = await startPostgres(world.sandbox);
    [this.witness, this.managed, ...this.hubs] = await Promise.all([
      startCluster(world.sandbox, { name: 'witness', etcd: world.etcd, crds: false, args }),
      world.managed(),
      this.#startHub('hub-1', redisUrl),
      this.#startHub('hub-2', redisUrl),
    ]);
    this.gateways = await Promise.all(
      ['gateway-1', 'gateway-2'].map(async (name) => ({
        name,
        ...(await startGateway(world.sandbox, { databaseUrl: this.postgres.url })),
      })),
    );
    const { token, annotations: invited } = invitation(Date.now() + 3_600_000);
    this.simulated = new SimulatedAgents(world.client);
    world.sandbox.defer(() => this.simulated.stop());
    const clusters = Object.entries(WAVES).flatMap(([environment, names]) =>
      names.map((name) => ({
        name,
        labels: { environment, real: String(isReal(name)) },
        annotations: usesGateway(name) ? (isReal(name) ? invited : diallingAnnotations()) : undefined,
        leaseDurationSeconds: LEASE_SECONDS,
      })),
    );
    await addSimulatedClusters(world.client, clusters);
    const light = CLUSTERS.filter((name) => !isReal(name));
    for (const name of light) if (!usesGateway(name)) this.simulated.connect(name, LEASE_SECONDS);
    for (const [index, name] of light.filter(usesGateway).entries()) {
      const agent = new DiallingAgent(this.gateways[index % this.gateways.length]!.url, name);
      world.sandbox.defer(() => agent.stop());
    }
    const ingress = { ...(await this.#startIngress()), token };
    this.agents = await Promise.all(CLUSTERS.filter(isReal).map((name) => this.#startAgent(name, ingress)));
  }

  /** Real agents reach either gateway through nginx, and through Squid where that is installed. */
  async #startIngress(): Promise<Omit<Ingress, 'token'>> {
    const { sandbox } = this.world;
    const [host, name] = SQUID ? [BEHIND_PROXY, `DNS:${BEHIND_PROXY}`] : ['127.0.0.1', 'IP:127.0.0.1'];
    const certificate = selfSigned(sandbox.newDirectory('tls'), 'gateway', name);
    const port = await startNginx(
      sandbox,
      this.gateways.map(({ url }) => url),
      certificate,
    );
    const proxyUrl = SQUID && (await startSquid(sandbox)).url;
    return { url: `wss://${host}:${port}`, caFile: certificate.certFile, proxyUrl };
  }

  async #startHub(name: string, redisUrl: string) {
    const proxy = await this.#startProxy();
    const { service, url } = await this.world.startHub({
      redisUrl,
      kubeconfig: proxy.kubeconfig('hub'),
      env: { TRANCHE_DATABASE_URL: this.postgres.url },
    });
    return { name, service, proxy, url };
  }

  async #startAgent(name: string, { url, token, caFile, proxyUrl }: Ingress): Promise<Agent> {
    const proxy = usesGateway(name) ? undefined : await this.#startProxy();
    const offsetFile = join(this.world.sandbox.newDirectory(name), 'clock-offset');
    const setClockOffset = (offsetMs: number) => writeFileSync(offsetFile, String(offsetMs));
    setClockOffset(0);
    await this.managed.apply([object(KINDS.Namespace, name)]);
    const service = await this.world.startAgent(name, {
      ...(proxy
        ? { hubKubeconfig: proxy.kubeconfig('agent') }
        : { gateway: { url, token }, args: ['--hub-ca-file', caFile, '--hub-key-secret', `${name}-key`] }),
      env: {
        ...(!proxy && { HTTPS_PROXY: proxyUrl, NO_PROXY: '', no_proxy: '' }),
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
