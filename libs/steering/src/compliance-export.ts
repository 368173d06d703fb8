import type { ManagedCluster } from '#api';
import type { ReplicaState, Targeting } from '#targeting';
import { isOutOfTouch } from './cluster-state.js';
import type { ComplianceRow } from './schemas/exports.js';

export type { ComplianceRow };

/** The clusters that should have a row for the policy, whether or not they hold it. */
export function clustersDue(targeting: Targeting, policy: string): ReadonlyMap<string, unknown> {
  return targeting.root(policy)?.spec.disabled === false ? targeting.reach(policy).clusters : new Map();
}

/** What an offline cluster last said is no verdict on the present. */
export function complianceRow(
  names: Pick<ComplianceRow, 'cluster' | 'namespace' | 'policy' | 'time'>,
  replica: ReplicaState | undefined,
  cluster: ManagedCluster | undefined,
): ComplianceRow {
  if (!replica) return { ...names, report: 'Undelivered', waiting: false };
  const { revision, waiting, compliant: verdict, health, recordedAtMs } = replica;
  if (isOutOfTouch(cluster)) return { ...names, revision, report: 'Offline', waiting };
  if (!verdict) return { ...names, revision, report: 'Stale', waiting };
  const recordedAt = recordedAtMs === undefined ? undefined : new Date(recordedAtMs).toISOString();
  return { ...names, revision, verdict, health, report: 'Fresh', waiting, recordedAt };
}
