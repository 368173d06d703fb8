import { CLUSTER_LEASE_NAME, KINDS, type KubeObject, type Lease, type Policy } from '#api';
import { KubeClient, KubeError, ReplicaReader, type KubeConfig } from '#kube';
import { readSignOfLife, type AgentProfile } from '#protocol';
import { usesGateway } from '#protocol/gateway';
import { REST_LIMITS, type Cluster, type Page } from '#steering';
import { CliError } from './errors.js';
import type { RestOptions } from './options.js';
import { warn } from './output.js';

/** Keeps a request's address short. */
const POLICIES_AT_ONCE = 20;
const REMEDY = 'pass --rest-url, or set TRANCHE_REST_URL';

interface Selection {
  cluster?: string;
  /** Roots, as `namespace/name`. */
  policies?: readonly string[];
}

interface ClusterSigns {
  signs?: { renewTime?: string; agent?: AgentProfile };
  /** The hub's own account, for a cluster that uses a gateway. */
  told?: Pick<Cluster, 'agent' | 'heartbeatClock'>;
}

/** Reads replicas wherever they are: on the API server, or through the hub for clusters that use a gateway. */
export class FleetReplicas {
  #rest?: KubeClient;

  constructor(
    private readonly client: KubeClient,
    private readonly config: KubeConfig,
    private readonly options: RestOptions,
  ) {}

  /** A page at a time. It fails sooner than leave out a cluster that it cannot reach, and warns if it cannot tell. */
  async *readAll(selection: Selection): AsyncIterable<{ items: Policy[] }> {
    const { dialling, isHidden } = this.options.restUrl
      ? {}
      : await this.#findGatewayCluster(selection.cluster);
    if (dialling)
      throw new CliError(`cluster ${dialling} uses a gateway, so only the hub has its replicas: ${REMEDY}`);
    // One that is moving between the two is in both for a moment.
    const seen = new Set<string>();
    const isNew = ({ metadata: { namespace, name } }: Policy): boolean =>
      seen.size < seen.add(`${namespace}/${name}`).size;
    for await (const { items } of new ReplicaReader(this.client).readAll(selection))
      yield { items: items.filter(isNew) };
    // A cluster that has replicas on the API server uses no gateway.
    if (isHidden && !(selection.cluster && seen.size > 0))
      warn(`you may not list managedclusters, so any cluster that uses a gateway is left out: ${REMEDY}`);
    if (this.options.restUrl)
      for await (const { items } of this.#rows(selection)) yield { items: items.filter(isNew) };
  }

  /** The cluster's last sign of life. */
  async signsOf(name: string): Promise<ClusterSigns> {
    if (!(await this.#findGatewayCluster(name)).dialling) {
      const lease = await this.client.get<Lease>(KINDS.Lease, { namespace: name, name: CLUSTER_LEASE_NAME });
      return { signs: lease && { renewTime: lease.spec?.renewTime, agent: readSignOfLife(lease).agent } };
    }
    if (!this.options.restUrl) return {};
    const { lastHeartbeatAt, agent, heartbeatClock } = await this.#ask<Cluster>(
      `clusters/${encodeURIComponent(name)}`,
    );
    return {
      signs: lastHeartbeatAt ? { renewTime: lastHeartbeatAt } : undefined,
      told: { agent, heartbeatClock },
    };
  }

  /** The fleet as the hub at `--rest-url` sees it. */
  async *clusters(): AsyncIterable<Page<Cluster>> {
    let next: string | undefined;
    do {
      const page = await this.#ask<Page<Cluster>>('clusters', {
        limit: String(REST_LIMITS.maxPageSize),
        continue: next,
      });
      yield page;
      next = page.continue;
    } while (next);
  }

  async close(): Promise<void> {
    await this.#rest?.close();
  }

  async *#rows({ cluster, policies }: Selection): AsyncIterable<{ items: Policy[] }> {
    for (let from = 0; from < (policies?.length ?? 1); from += POLICIES_AT_ONCE) {
      const some = policies?.slice(from, from + POLICIES_AT_ONCE).join();
      let next: string | undefined;
      do {
        const query = { cluster, policies: some, continue: next };
        const page = await this.#ask<{ items: Policy[]; continue?: string }>('gateway-replicas', query);
        yield page;
        next = page.continue;
      } while (next);
    }
  }

  /** `isHidden`: the user may not list the clusters. */
  async #findGatewayCluster(name: string | undefined): Promise<{ dialling?: string; isHidden?: boolean }> {
    const fieldSelector = name && `metadata.name=${name}`;
    try {
      for await (const page of this.client.listPages<KubeObject>(KINDS.ManagedCluster, {
        fieldSelector,
        metadataOnly: true,
      })) {
        const found = page.items.find(usesGateway);
        if (found) return { dialling: found.metadata.name };
      }
    } catch (error) {
      if (!(error instanceof KubeError && error.status === 403)) throw error;
      return { isHidden: true };
    }
    return {};
  }

  async #ask<T>(route: string, query?: Record<string, string | undefined>): Promise<T> {
    try {
      return await (this.#rest ??= this.#connect()).request<T>({ path: `/api/v1/${route}`, query });
    } catch (error) {
      if (!(error instanceof KubeError) || error.status === 403) throw error;
      throw new CliError(
        error.status === 401
          ? 'the hub at --rest-url takes only a bearer token that the API server knows: set TRANCHE_REST_TOKEN'
          : `cannot read from the hub at --rest-url: ${error.message.replace('the API server at ', '')}`,
      );
    }
  }

  #connect(): KubeClient {
    const { restUrl: server = '', restCaFile: caFile, restToken: token } = this.options;
    // The request carries the user's token.
    if (
      !URL.canParse(server) ||
      !/^(https:\/\/|http:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$))/.test(server)
    )
      throw new CliError(
        '--rest-url must be a URL like https://tranche.example.com; http:// is only for loopback',
      );
    const user = token ? { name: 'token', token } : this.config.user;
    return KubeClient.fromConfig({
      ...this.config,
      user,
      cluster: { name: 'hub', server, caFile, skipTLSVerify: false },
    });
  }
}
