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

export function summarize(clusters: readonly { status: ClusterRolloutStatus }[]): RolloutSummary {
  const summary = { ...emptySummary(), clusters: clusters.length };
  for (const { status } of clusters) summary[FIELDS[status]]++;
  return summary;
}

export function countOf(summary: RolloutSummary, status: ClusterRolloutStatus): number {
  return summary[FIELDS[status]];
}

export function progressOf({ succeeded, clusters }: RolloutSummary): string {
  return `${succeeded}/${clusters}`;
}
