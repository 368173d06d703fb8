import { CLUSTER_CONDITIONS, findCondition, TAINTS, type ManagedCluster } from '#api';

/** False once the cluster is marked unreachable or unavailable, by a taint or by its condition. */
export function isReachable({ spec, status }: ManagedCluster): boolean {
  if (spec?.taints?.some(({ key }) => key === TAINTS.unreachable || key === TAINTS.unavailable)) return false;
  return (findCondition(status?.conditions, CLUSTER_CONDITIONS.available)?.status ?? 'True') === 'True';
}
