import { CLUSTER_LEASE_NAME, KINDS } from '#api';
import { isNotFound, type KubeClient } from '#kube';
import { leaseAnnotations, type SignOfLife } from '#protocol';

export async function renewLease(
  hub: KubeClient,
  cluster: string,
  leaseDurationSeconds: number,
  sign: SignOfLife = {},
): Promise<void> {
  const writer = hub.withoutReplies();
  const metadata = { namespace: cluster, name: CLUSTER_LEASE_NAME, annotations: leaseAnnotations(sign) };
  // A Lease's times must have microseconds.
  const spec = { renewTime: new Date().toISOString().replace('Z', '000Z'), leaseDurationSeconds };
  try {
    await writer.patch(KINDS.Lease, metadata, { metadata, spec });
  } catch (error) {
    if (!isNotFound(error)) throw error;
    const lease = { apiVersion: KINDS.Lease.apiVersion, kind: KINDS.Lease.kind, metadata, spec };
    await writer.create(KINDS.Lease, lease);
  }
}
