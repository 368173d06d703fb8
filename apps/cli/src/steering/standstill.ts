import { KINDS, type Lease } from '#api';
import type { KubeClient } from '#kube';
import { readStandstill, STANDSTILL_LEASE } from '#protocol';
import { ifAllowed } from '../live-objects.js';

/** A sentence on why no record is being written, if a hub has said so and the user may read that. */
export async function findStandstill(
  client: KubeClient,
  { nowMs = Date.now(), timeoutMs }: { nowMs?: number; timeoutMs?: number } = {},
): Promise<string | undefined> {
  const fieldSelector = `metadata.name=${STANDSTILL_LEASE}`;
  const leases = await ifAllowed(client.list<Lease>(KINDS.Lease, { fieldSelector, timeoutMs }));
  const reason = readStandstill(leases ?? [], nowMs);
  return reason && `A hub has stopped work: ${reason}`;
}
