import { KINDS } from '#api';
import { KubeError } from '#kube';
import { backoffMs, sleep } from '#scheduling';
import type { Context } from './context.js';

/** CRDs and roles that were applied together with the agent take a moment to come into effect. */
const INSTALL_PATIENCE_MS = 3000;

/**
 * Waits for the agent's own cluster to answer, checks that it has the CRDs, and makes the namespace.
 * Resolves to what tells this cluster from any other.
 */
export async function prepareCluster(context: Context): Promise<string> {
  const { cluster, writer, clusterName: namespace, clock, random, log, stopping } = context;
  let refusedSinceMs: number | undefined;
  for (let failures = 1; ; failures++) {
    stopping.throwIfAborted();
    try {
      for (const resource of [KINDS.Policy, KINDS.ConfigurationPolicy]) {
        await cluster.list(resource, { namespace, metadataOnly: true, signal: stopping });
      }
      if (!(await cluster.get(KINDS.Namespace, { name: namespace }))) await writer.ensureNamespace();
      return (await cluster.get(KINDS.Namespace, { name: 'kube-system' }))?.metadata.uid ?? '';
    } catch (err) {
      if (!(err instanceof KubeError)) throw err;
      const isRefused = !err.transient;
      refusedSinceMs = isRefused ? (refusedSinceMs ?? clock.monotonic()) : undefined;
      if (clock.monotonic() - (refusedSinceMs ?? Infinity) > INSTALL_PATIENCE_MS) throw err;
      if (!isRefused) log.warn({ err }, 'waiting for the cluster');
      await sleep(clock, backoffMs(failures, 250, isRefused ? 500 : 5000, random), stopping);
    }
  }
}
