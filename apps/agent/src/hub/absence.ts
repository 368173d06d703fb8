import { KINDS, type ManagedCluster } from '#api';
import { isAlreadyExists, isNotFound, KubeError } from '#kube';
import { isServed } from '../cluster/serving.js';
import { HUB_CALL, type Context } from '../context.js';
import { newLease } from './heartbeat.js';

/**
 * Why a hub that lacks a replica has not thereby removed the policy: it has lost or let go of the whole
 * cluster. Undefined if it stands as it did. Throws if that cannot be told. All reads are live.
 */
export async function reasonToKeep(context: Context, origin: string): Promise<string | undefined> {
  const { hub, clusterName: name } = context;
  const cluster = await hub.get<ManagedCluster>(KINDS.ManagedCluster, { name }, HUB_CALL);
  if (cluster?.metadata.uid !== origin) return 'the ManagedCluster under which it was delivered is gone';
  if (cluster.metadata.deletionTimestamp) return 'the ManagedCluster is being deleted';
  if (!cluster.spec?.hubAcceptsClient) return 'the hub no longer accepts this cluster';
  if (!(await isServed(hub, KINDS.Policy))) return "the hub's Policy CRD has been deleted";
  if (!(await hasNamespace(context))) return "the cluster's namespace on the hub has been deleted";
  return undefined;
}

/** The agent may not read namespaces on the hub, but a dry run of making its lease tells as much. */
async function hasNamespace({ hub, clusterName }: Context): Promise<boolean> {
  try {
    await hub.create(KINDS.Lease, newLease(clusterName), { dryRun: true, ...HUB_CALL });
    return true;
  } catch (error) {
    if (isAlreadyExists(error)) return true;
    const causes = error instanceof KubeError ? (error.details?.causes ?? []) : [];
    if (isNotFound(error) || causes.some(({ reason }) => reason === 'NamespaceTerminating')) return false;
    throw error;
  }
}
