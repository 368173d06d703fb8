import { KINDS, LABELS } from '#api';
import { isAlreadyExists, type KubeClient } from '#kube';
import { MEMBERSHIP } from '#protocol/gateway';
import { CliError } from '../../errors.js';
import { agentAccess, manifest, type Manifest } from '../../membership/access.js';
import type { JoinRequest } from './request.js';

const ACCEPTED = { spec: { hubAcceptsClient: true } };

function namespaceOf({ name }: JoinRequest): Manifest {
  return manifest(KINDS.Namespace, { name, labels: { 'open-cluster-management.io/cluster-name': name } });
}

function clusterOf({ name, labels }: JoinRequest, annotations?: Record<string, string>): Manifest {
  return manifest(KINDS.ManagedCluster, { name, labels, annotations }, ACCEPTED);
}

/** All that a cluster is on the hub. None of it is secret. */
export function hubManifests(request: JoinRequest, usesGateway = false): Manifest[] {
  if (usesGateway) return [clusterOf(request, { [MEMBERSHIP.transport]: 'gateway' })];
  return [namespaceOf(request), clusterOf(request), ...agentAccess(request.name)];
}

/** Safe to repeat. It moves a cluster that has used a gateway back to the API server. */
export async function register(hub: KubeClient, request: JoinRequest): Promise<void> {
  await registerCluster(hub, request);
  await ensure(hub, namespaceOf(request));
  for (const item of agentAccess(request.name)) await apply(hub, item);
}

/** A cluster that is already there keeps the labels that are not given. */
export async function registerCluster(
  hub: KubeClient,
  request: JoinRequest,
  membership?: Record<string, string>,
): Promise<void> {
  const { name, labels } = request;
  if (await hub.get(KINDS.ManagedCluster, { name })) {
    const annotations = membership ?? Object.fromEntries(Object.values(MEMBERSHIP).map((key) => [key, null]));
    await hub.patch(KINDS.ManagedCluster, { name }, { metadata: { labels, annotations }, ...ACCEPTED });
  } else {
    await refuseNamespaceOfPolicies(hub, name);
    await ensure(hub, clusterOf(request, membership));
  }
}

/** Creates the object, and leaves one that exists as it is. */
export async function ensure(client: KubeClient, { resource, object }: Manifest): Promise<void> {
  if (await client.get(resource, object.metadata)) return;
  await client.create(resource, object).catch((error: unknown) => {
    if (!isAlreadyExists(error)) throw error;
  });
}

export async function apply(client: KubeClient, { resource, object }: Manifest): Promise<void> {
  await client.patch(resource, object.metadata, object, { type: 'apply', force: true });
}

/** The agent could read those policies, and the hub would stop rolling them out. */
async function refuseNamespaceOfPolicies(hub: KubeClient, namespace: string): Promise<void> {
  const selection = { namespace, labelSelector: `!${LABELS.rootPolicy}`, metadataOnly: true };
  const [root] = await hub.list(KINDS.Policy, selection);
  if (!root) return;
  throw new CliError(
    `namespace ${namespace} on the hub holds Policy ${root.metadata.name}, so it cannot be a cluster's: choose another name`,
  );
}
