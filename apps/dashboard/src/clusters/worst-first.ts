import type { ClusterPolicy } from '#steering/rest';

/** A policy that still waits is expected to be NonCompliant, so it comes after those that should not be. */
function rankOf({ rolloutStatus, compliant, health, waiting, waitsFor, leftovers }: ClusterPolicy): number {
  if (rolloutStatus === 'Failed' || rolloutStatus === 'TimeOut' || health === 'Degraded') return 0;
  if (leftovers.length > 0 || (!waiting && (compliant !== 'Compliant' || health === 'Progressing'))) return 1;
  if (waitsFor?.needsPerson) return 2;
  return waitsFor || compliant !== 'Compliant' ? 3 : 4;
}

export function worstFirst(policies: readonly ClusterPolicy[]): ClusterPolicy[] {
  return policies.toSorted((a, b) => rankOf(a) - rankOf(b));
}
