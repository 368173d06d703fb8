import { KINDS, sameJson } from '#api';
import { KubeClient, loadKubeConfig, type ClientOptions } from '#kube';
import type { Runtime } from '../context.js';
import type { StatusBoard, Way } from '../hub/way.js';
import { HUB_CALL } from './follow.js';
import { ReplicaLink } from './replica-link.js';
import { TokenRenewal } from './token-renewal.js';

export interface KubeWayOptions {
  hubKubeconfig: string;
  hubContext?: string;
  /** Renews the token of `hubKubeconfig`, and keeps it in this Secret on the agent's own cluster. */
  hubTokenSecret?: string;
}

/** @param home The namespace that the agent runs in. */
export function kubeWay(
  { hubKubeconfig, hubContext, hubTokenSecret }: KubeWayOptions,
  { clusterName, clock, log, stopping }: Runtime,
  { home, userAgent, onRequest }: ClientOptions & { home: string },
): Way {
  const source = { kubeconfig: hubKubeconfig, context: hubContext };
  const renewal = hubTokenSecret ? new TokenRenewal(source, hubTokenSecret) : undefined;
  const hub = KubeClient.fromConfig(renewal?.config ?? loadKubeConfig(source), {
    userAgent,
    onRequest: (event) => {
      onRequest?.(event);
      renewal?.hear(event);
    },
  });
  const link = new ReplicaLink({ name: 'hub', client: hub, log, stopping }, clusterName, clock);
  return {
    link,
    board: managedClusterBoard(hub, link, clusterName),
    start: (context) => renewal?.start({ ...context, hub, home }),
    stop: async () => renewal?.stop(),
    close: () => hub.close(),
  };
}

/** Where a klusterlet runs, the cluster's facts are left to it. */
function managedClusterBoard(hub: KubeClient, link: ReplicaLink, name: string): StatusBoard {
  const cache = link.cluster;
  return {
    onChange(listener) {
      cache.onChange((next, previous) => sameJson(next, previous) || listener());
      void cache.synced.then(listener);
    },
    async post(revise) {
      const cluster = cache.get(name);
      if (!cluster) return undefined;
      await link.klusterlet.lookForTraces(() => hub.get(KINDS.ManagedCluster, cluster.metadata, HUB_CALL));
      const leftToItMs = link.klusterlet.presumedAliveForMs(link.leaseDurationMs);
      const status = revise(cluster.status, leftToItMs === undefined);
      if (!sameJson(status, cluster.status ?? {}))
        cache.absorb(await hub.updateStatus(KINDS.ManagedCluster, { ...cluster, status }, HUB_CALL));
      return leftToItMs;
    },
  };
}
