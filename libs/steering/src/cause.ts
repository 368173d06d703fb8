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
export function causeOf(record: RolloutRecord): string | undefined {
  const { reason, halt, rollback } = record;
  if (COMPLAINING.has(reason)) return complaintIn(headlineOf(record));
  if (!halt) return undefined;
  const why = (halt.clusters?.length ? complaintIn(halt.message) : undefined) ?? halt.message;
  // A halt with no clusters to blame is the rollback's own.
  return rollback?.reason && !halt.clusters ? `${why}: ${rollback.reason}` : why;
}

/** The message without what follows its headline: an earlier halt, and the rules in force with their reasons. */
function headlineOf({ message = '', halt, heldBy = [] }: RolloutRecord): string {
  const asides = [...(halt ? [halt.message] : []), ...heldBy.map(({ kind, name }) => `${kind} ${name} `)];
  return asides.reduce((text, aside) => text.split(`. ${aside}`)[0] ?? text, message);
}

function complaintIn(message: string): string | undefined {
  const [, cluster, complaint] = COMPLAINT.exec(message) ?? [];
  return cluster && `${cluster}: ${complaint}`;
}
