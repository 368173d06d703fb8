import type { RolloutRecord } from '#api';
import type { Assessment } from './assessment.js';
import type { ClusterProgress } from './cluster-progress.js';
import { firstComplaint, namesOf, type Headline } from './messages.js';
import { wayBack, wayOf } from './rollback.js';
import { ownReplica } from './slots.js';
import type { Slot } from './snapshot.js';
import { booked, noted } from './timeline.js';
import { INFORM_IS_UNSAFE } from './words.js';
import type { Write } from './writes.js';

type Way = 'Back' | 'Coming' | 'Failed';
type Context = Assessment & { writes: readonly Write[] };

/** Says how far a rollback has come. Once every cluster is back it is history, and later drift changes nothing. */
export function followRollback(
  context: Context,
  nowMs: number,
): { record: RolloutRecord; headline: Headline } {
  const { record, clusters, writes } = context;
  const rewritten = new Set(writes.flatMap(({ action, slot }) => (action === 'Refresh' ? [] : slot)));
  const awaited = record.bookkeeping.rolledBack ? [] : clusters.filter(({ cluster }) => !cluster.ignored);
  const on = (way: Way): ClusterProgress[] =>
    awaited.filter((progress) =>
      progress.cluster.slots.some((slot) => wayOn(progress, slot, rewritten.has(slot)) === way),
    );
  const headline = headlineOf(on('Failed'), on('Coming'), context);
  const { reason, message } = headline;
  const followed = booked(record, { rolledBack: reason === 'RolledBack' || undefined });
  const isNews = reason !== 'RollingBack' && reason !== lastTold(record);
  return {
    record: isNews ? noted(followed, nowMs, { type: reason, message, by: record.rollback?.by }) : followed,
    headline: { reason, message: `${message}. ${record.halt?.message}. Fix the policy, or retry` },
  };
}

function lastTold({ timeline, reason }: RolloutRecord): string {
  return timeline?.findLast(({ type }) => /^Roll(ingBack|edBack|backFailed)$/.test(type))?.type ?? reason;
}

function wayOn(progress: ClusterProgress, slot: Slot, rewritten: boolean): Way {
  const { cluster, overdue, refusal } = progress;
  if (rewritten) return refusal ? 'Failed' : 'Coming';
  const replica = ownReplica(cluster, slot);
  if (replica?.release.cause !== 'Rollback') return 'Back';
  const { outcome, waiting, release, health } = replica;
  // One that only waits now had nothing to go back to. All that is asked of it is the undo.
  if (waiting) return outcome === 'Unreported' && release.undo?.length ? 'Coming' : 'Back';
  if (outcome === 'Succeeded' || progress.finished) return 'Back';
  // The abandoned revision's pods take a moment to go.
  const mayRecover = health === 'Degraded' && progress.deadlineAtMs !== undefined;
  return overdue || (outcome === 'Failed' && !mayRecover) ? 'Failed' : 'Coming';
}

function headlineOf(
  failed: readonly ClusterProgress[],
  coming: readonly ClusterProgress[],
  context: Context,
): { reason: 'RollingBack' | 'RolledBack' | 'RollbackFailed'; message: string } {
  const way = wayOf(context.record);
  if (failed.length > 0) {
    const message = `Rolling back ${way} failed on ${namesOf(failed)}${firstComplaint(failed)}`;
    return { reason: 'RollbackFailed', message };
  }
  if (coming.length > 0) {
    const message = `Rolling back ${way}, and waits for ${namesOf(coming)}${firstComplaint(coming)}`;
    return { reason: 'RollingBack', message };
  }
  return { reason: 'RolledBack', message: [`Rolled back ${way}`, ...exceptions(context)].join('. ') };
}

/** All that keeps "Rolled back" from being the whole truth. */
function exceptions({ clusters, fleet, past }: Context): string[] {
  const undone = ({ replica }: Slot): boolean => Boolean(replica?.release?.undo?.length);
  const unheard = ({ replica }: Slot): boolean =>
    replica?.release?.cause === 'Rollback' && replica.outcome === 'Unreported';
  const isStuck = ({ cannotInform, replica }: Slot): boolean =>
    cannotInform === true && replica?.waiting === false;
  const aside = (
    words: string,
    test: (slot: Slot, progress: ClusterProgress) => unknown,
    among = clusters,
  ): string[] => {
    const found = among.filter((progress) => progress.cluster.slots.some((slot) => test(slot, progress)));
    return found.length > 0 ? [words.replace('%s', () => namesOf(found))] : [];
  };
  return [
    ...aside(
      'Not on %s, whose last good revision cannot be made again',
      (slot, { cluster }) => wayBack(cluster, slot, past) === 'Lost',
    ),
    ...aside(
      'Not on %s, where no good revision is on record: the policy only informs there, and anything that it wrote before it was last removed stays',
      (slot, { cluster }) => !slot.unstored && !isStuck(slot) && wayBack(cluster, slot, past) === 'Hold',
    ),
    ...aside(
      `Not on %s, ${INFORM_IS_UNSAFE}. No good revision is on record, so the change stays in force there`,
      (slot, { cluster }) => isStuck(slot) && wayBack(cluster, slot, past) === 'Hold',
    ),
    ...aside('Not on %s, which never had that revision', ({ fallsBack }) => fallsBack),
    ...aside(
      'Check %s: what templates read for that revision was not kept, so it was made from what they read now',
      (slot, { cluster }) => slot.guess && ['There', 'Restore'].includes(wayBack(cluster, slot, past)),
    ),
    ...aside('No report has come from %s', unheard, [...clusters, ...fleet.skipped]),
    ...aside(
      'What the change added stays on %s, whose agent cannot undo',
      (slot) => undone(slot) && !unheard(slot) && !slot.replica?.undoes,
    ),
    ...aside('There are leftovers on %s', ({ replica }) => replica?.leftovers),
  ];
}
