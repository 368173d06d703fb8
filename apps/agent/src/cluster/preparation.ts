import { KINDS } from '#api';
import { backoffMs, KubeError, pause } from '#kube';
import type { Context } from '../context.js';
import { ensureNamespace } from './namespace.js';

/** CRDs and roles that were applied together with the agent take a moment to come into effect. */
const INSTALL_PATIENCE_MS = 3000;

/** Waits for the agent's own cluster to answer, checks that it has the CRDs, and makes the namespace. */
export async function prepareCluster(context: Context): Promise<void> {
  const { local, clusterName: namespace, log, stopping } = context;
  let refusedSinceMs: number | undefined;
  for (let failures = 1; ; failures++) {
    stopping.throwIfAborted();
    try {
      for (const resource of [KINDS.Policy, KINDS.ConfigurationPolicy]) {
        await local.list(resource, { namespace, metadataOnly: true, signal: stopping });
      }
      return await ensureNamespace(context);
    } catch (err) {
      if (!(err instanceof KubeError)) throw err;
      const isRefused = !err.transient;
      refusedSinceMs = isRefused ? (refusedSinceMs ?? performance.now()) : undefined;
      if (performance.now() - (refusedSinceMs ?? Infinity) > INSTALL_PATIENCE_MS) throw err;
      if (!isRefused) log.warn({ err }, 'waiting for the cluster');
      await pause(backoffMs(failures, 250, isRefused ? 500 : 5000), stopping);
    }
  }
}
