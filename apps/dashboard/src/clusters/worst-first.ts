import type { ClusterPolicy } from '#steering/rest';

/** A policy that still waits is expected to be NonCompliant, so it comes after those that should not be. */
function rankOf({ rolloutStatus, compliant, health, waiting }: ClusterPolicy): number {
  if (rolloutStatus === 'Failed' || rolloutStatus === 'TimeOut' || health === 'Degraded') return 0;
  if (compliant === 'Compliant' && health !== 'Progressing') return 3;
  return waiting ? 2 : 1;
}

export function worstFirst(policies: readonly ClusterPolicy[]): ClusterPolicy[] {
  return policies.toSorted((a, b) => rankOf(a) - rankOf(b));
}
