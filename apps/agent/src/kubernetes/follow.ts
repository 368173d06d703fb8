import type { KubeObject, Resource } from '#api';
import { Informer, type InformerOptions, type KubeClient } from '#kube';
import type { Runtime } from '../context.js';

/** One of the two API servers that an agent talks to. */
export interface Server extends Pick<Runtime, 'log' | 'stopping'> {
  name: 'hub' | 'local';
  client: KubeClient;
}

/** Short enough that a request lost in an outage is made again soon after the hub is back. */
export const HUB_CALL = { timeoutMs: 6000 } as const;

/** A cache, not yet started, that ends with the agent and logs each change in what keeps it from working. */
export function follow<T extends KubeObject, Stored = T>(
  { name: server, client, log, stopping }: Server,
  resource: Resource,
  options: InformerOptions<T, Stored> = {},
): Informer<T, Stored> {
  let lastProblem: string | undefined;
  const informer = new Informer(client, resource, {
    maxBackoffMs: 4000,
    onError: (err) => {
      if (err.message !== lastProblem) log.warn({ server, kind: resource.kind, err }, 'cannot watch');
      lastProblem = err.message;
    },
    ...options,
  });
  informer.onHealthChange(({ connected }) => {
    if (connected && lastProblem) log.info({ server, kind: resource.kind }, 'watching again');
    if (connected) lastProblem = undefined;
  });
  stopping.addEventListener('abort', () => informer.stop());
  return informer;
}
