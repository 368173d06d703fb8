import { KubeClient, loadKubeConfig } from '#kube';
import type { ConnectionOptions, NamespaceOptions } from './options.js';

export interface Connection {
  client: KubeClient;
  /** `-n`, or else the context's. */
  namespace: string;
  /** What the kubeconfig calls its user, which need not be what the server does. */
  userEntry: string;
}

/** Runs `work` through the user's kubeconfig, then closes the connections so that the command can end. */
export async function connected<T>(
  options: ConnectionOptions & NamespaceOptions,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const config = loadKubeConfig({ kubeconfig: options.kubeconfig, context: options.context });
  const client = KubeClient.fromConfig(config);
  try {
    return await work({
      client,
      namespace: options.namespace || config.namespace,
      userEntry: config.user.name,
    });
  } finally {
    await client.close();
  }
}
