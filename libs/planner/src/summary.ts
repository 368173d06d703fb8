import type { ClusterRolloutStatus, RolloutSummary } from '#api';

const FIELDS = {
  ToApply: 'toApply',
  Progressing: 'progressing',
  Succeeded: 'succeeded',
  Failed: 'failed',
  TimeOut: 'timeOut',
  Skip: 'skipped',
} as const;

export function emptySummary(): RolloutSummary {
  return { clusters: 0, toApply: 0, progressing: 0, succeeded: 0, failed: 0, timeOut: 0, skipped: 0 };
}

interface Counted {
  status: ClusterRolloutStatus;
  cluster?: string | { skipped?: boolean };
}

/** A cluster that an order has skipped shows as that, unless it succeeds all the same. */
export function shownStatus({ status, cluster }: Counted): ClusterRolloutStatus {
  return typeof cluster === 'object' && cluster.skipped && status !== 'Succeeded' ? 'Skip' : status;
}

export function summarize(clusters: readonly Counted[]): RolloutSummary {
  const summary = { ...emptySummary(), clusters: clusters.length };
  for (const each of clusters) summary[FIELDS[shownStatus(each)]]++;
  return summary;
}

export function countOf(summary: RolloutSummary, status: ClusterRolloutStatus): number {
  return summary[FIELDS[status]];
}

export function progressOf({ succeeded, clusters }: RolloutSummary): string {
  return `${succeeded}/${clusters}`;
}
