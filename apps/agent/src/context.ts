import type { KubeObject, Resource } from '#api';
import { Informer, type Discovery, type InformerOptions, type KubeClient } from '#kube';
import type { Logger } from '#telemetry/logger';

/** What every part of the agent is given. */
export interface Context {
  /** Also the name of the agent's namespace, on the hub and on its own cluster. */
  clusterName: string;
  hub: KubeClient;
  local: KubeClient;
  /** Of the agent's own cluster. */
  discovery: Discovery;
  log: Logger;
  /** Aborts when the agent stops. */
  stopping: AbortSignal;
}

/** Short enough that a request lost in an outage is made again soon after the hub is back. */
export const HUB_CALL = { timeoutMs: 6000 } as const;

/** A cache, not yet started, that ends with the agent and logs each change in what keeps it from working. */
export function follow<T extends KubeObject, Stored = T>(
  context: Context,
  server: 'hub' | 'local',
  resource: Resource,
  options: InformerOptions<T, Stored> = {},
): Informer<T, Stored> {
  let lastProblem: string | undefined;
  const informer = new Informer(context[server], resource, {
    maxBackoffMs: 4000,
    onError: (err) => {
      if (err.message !== lastProblem) context.log.warn({ server, kind: resource.kind, err }, 'cannot watch');
      lastProblem = err.message;
    },
    ...options,
  });
  informer.onHealthChange(({ connected }) => {
    if (connected && lastProblem) context.log.info({ server, kind: resource.kind }, 'watching again');
    if (connected) lastProblem = undefined;
  });
  context.stopping.addEventListener('abort', () => informer.stop());
  return informer;
}
