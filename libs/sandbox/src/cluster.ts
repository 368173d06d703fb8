import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { KINDS, type KubeObject } from '#api';
import { Discovery, KubeClient, requestToken } from '#kube';
import { installCrds } from './crds.js';
import { KubeletStandIn } from './kubelet/stand-in.js';
import { pollUntil } from './poll.js';
import type { Sandbox } from './sandbox.js';
import { startApiServer, type ApiServer, type ApiServerOptions } from './servers/api-server.js';
import {
  startControllerManager,
  WORKLOAD_CONTROLLERS,
  type ControllerName,
} from './servers/controller-manager.js';
import type { Etcd } from './servers/etcd.js';

/** Long enough for a CRD earlier in the same apply to be served. */
const NEW_KIND_PATIENCE_MS = 10_000;

export interface ClusterOptions extends ApiServerOptions {
  /** Install Tranche's CRDs. Default true. */
  crds?: boolean;
  /** What a kube-controller-manager runs beside it. By default there is none. */
  controllers?: ControllerName[];
  /** Adds the real workload controllers, and a stand-in for the kubelet. */
  workloads?: boolean;
}

export interface Cluster extends ApiServer {
  /** Acts as `admin`. */
  client: KubeClient;
  /** Like `kubectl apply --server-side --force-conflicts`, in order. Gives the objects as stored. */
  apply: (objects: KubeObject[]) => Promise<KubeObject[]>;
  /** Creates the ServiceAccount if need be, and gives a token for it. */
  serviceAccountToken: (namespace: string, name: string) => Promise<string>;
}

export async function startCluster(
  sandbox: Sandbox,
  {
    crds = true,
    controllers: asked = [],
    workloads,
    ...options
  }: ClusterOptions & { name: string; etcd: Pick<Etcd, 'endpoint'> },
): Promise<Cluster> {
  const server = await startApiServer(sandbox, options);
  const client = KubeClient.fromKubeconfig({ kubeconfig: server.kubeconfig() });
  sandbox.defer(() => client.close());
  if (crds) await installCrds(client);
  if (workloads) await startKubeletStandIn(sandbox, server);
  const controllers = [...new Set([...asked, ...(workloads ? WORKLOAD_CONTROLLERS : [])])];
  if (controllers.length > 0) {
    const kubeconfig = server.kubeconfig('controllers');
    await startControllerManager(sandbox, { name: server.name, kubeconfig, controllers });
  }

  const discovery = new Discovery(client);
  const apply: Cluster['apply'] = async (objects) => {
    const stored: KubeObject[] = [];
    for (const object of objects) stored.push(await applyObject(client, discovery, object));
    return stored;
  };
  const serviceAccountToken: Cluster['serviceAccountToken'] = async (namespace, name) => {
    await apply([{ apiVersion: 'v1', kind: KINDS.ServiceAccount.kind, metadata: { namespace, name } }]);
    return requestToken(client, { account: { namespace, name }, lifetimeSeconds: 3600 });
  };
  return { ...server, client, apply, serviceAccountToken };
}

async function startKubeletStandIn(sandbox: Sandbox, { name, kubeconfig }: ApiServer): Promise<void> {
  const client = KubeClient.fromKubeconfig({ kubeconfig: kubeconfig('kubelet') });
  const logFile = join(sandbox.directory, `kubelet-stand-in-${name}.log`);
  const kubelet = new KubeletStandIn(client, (line) => appendFileSync(logFile, `${line}\n`));
  sandbox.defer(() => Promise.all([kubelet.stop(), client.close()]));
  await kubelet.start();
}

async function applyObject(
  client: KubeClient,
  discovery: Discovery,
  object: KubeObject,
): Promise<KubeObject> {
  const { apiVersion, kind } = object;
  const resource = await pollUntil(
    `the server to serve ${kind} (${apiVersion})`,
    () => discovery.resolve(apiVersion, kind),
    NEW_KIND_PATIENCE_MS,
  );
  // What another server set, as in the output of `kubectl get`, would be refused here.
  const { resourceVersion, uid, managedFields, ...metadata } = object.metadata;
  metadata.namespace = resource.namespaced ? (metadata.namespace ?? 'default') : undefined;
  return client.patch(
    resource,
    metadata,
    { ...object, metadata },
    { type: 'apply', force: true, fieldManager: 'kubectl', fieldValidation: 'Strict' },
  );
}
