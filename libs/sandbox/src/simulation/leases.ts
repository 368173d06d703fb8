import { CLUSTER_LEASE_NAME, KINDS } from '#api';
import { isNotFound, type KubeClient } from '#kube';

export async function renewLease(
  hub: KubeClient,
  cluster: string,
  leaseDurationSeconds: number,
): Promise<void> {
  const writer = hub.withoutReplies();
  const metadata = { namespace: cluster, name: CLUSTER_LEASE_NAME };
  // A Lease's times must have microseconds.
  const spec = { renewTime: new Date().toISOString().replace('Z', '000Z'), leaseDurationSeconds };
  try {
    await writer.patch(KINDS.Lease, metadata, { spec });
  } catch (error) {
    if (!isNotFound(error)) throw error;
    const lease = { apiVersion: KINDS.Lease.apiVersion, kind: KINDS.Lease.kind, metadata, spec };
    await writer.create(KINDS.Lease, lease);
  }
}
