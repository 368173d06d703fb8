import type { RolloutRecord } from '#api';

/** The planner ends a message with one cluster's complaint, as `. NAME: TEXT`. Its own sentences begin with a capital. */
const COMPLAINT = /\. ([a-z0-9][-a-z0-9]*): (?:NonCompliant; )?(?:violation - )?(.+)$/s;

const COMPLAINING = new Set<RolloutRecord['reason']>([
  'WaitingForClusters',
  'TooManyFailures',
  'NonePassed',
  'RollbackFailed',
]);

/** What went wrong, which a message tells only after where the rollout stands. Undefined if it tells of nothing. */
export function causeOf({ reason, message, halt, rollback }: RolloutRecord): string | undefined {
  if (COMPLAINING.has(reason)) return complaintIn(halt ? message.split(`. ${halt.message}`)[0] : message);
  if (!halt) return undefined;
  const why = complaintIn(halt.message) ?? halt.message;
  // A halt with no clusters to blame is the rollback's own.
  return rollback?.reason && !halt.clusters ? `${why}: ${rollback.reason}` : why;
}

function complaintIn(message = ''): string | undefined {
  const [, cluster, complaint] = COMPLAINT.exec(message) ?? [];
  return cluster && `${cluster}: ${complaint}`;
}
