import { KubeClient, loadKubeConfig } from '#kube';
import { FleetReplicas } from './fleet-replicas.js';
import type { ConnectionOptions, NamespaceOptions, RestOptions } from './options.js';

export interface Connection {
  client: KubeClient;
  replicas: FleetReplicas;
  /** `-n`, or else the context's. */
  namespace: string;
  /** What the kubeconfig calls its user, which need not be what the server does. */
  userEntry: string;
}

/** Runs `work` through the user's kubeconfig, then closes the connections so that the command can end. */
export async function connected<T>(
  options: ConnectionOptions & NamespaceOptions & RestOptions,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const config = loadKubeConfig({ kubeconfig: options.kubeconfig, context: options.context });
  const client = KubeClient.fromConfig(config);
  const replicas = new FleetReplicas(client, config, options);
  try {
    return await work({
      client,
      replicas,
      namespace: options.namespace || config.namespace,
      userEntry: config.user.name,
    });
  } finally {
    await Promise.all([client.close(), replicas.close()]);
  }
}
