import type { Bookkeeping } from '#api';
import { holdingAfter } from './blockers.js';
import type { Draft } from './draft.js';
import type { Turns } from './gate.js';
import { BLANK_LEDGER, needsLedger } from './ledger.js';
import type { Situation } from './situation.js';
import type { Snapshot } from './snapshot.js';
import { msOf, timeOf } from './words.js';

/** Notes on the record all that the next pass, on any hub, could not work out from the replicas. */
export function keepBooks(
  { record, nowMs }: Draft,
  snapshot: Snapshot,
  { ledger, clusters, waiting, staged, waitingClusters, checks }: Situation,
  { turns, checksDue }: { turns: Turns; checksDue: boolean },
): void {
  const { strategy } = snapshot;
  const { retryingSince, checksDueAt } = record.bookkeeping;
  record.bookkeeping = {
    ...record.bookkeeping,
    ...(needsLedger(strategy)
      ? ledger.close(snapshot.watchedVersion)
      : { ...BLANK_LEDGER, seenVersion: undefined }),
    holding: holdingAfter(snapshot, waiting.length > 0, staged && waitingClusters),
    releasing: strategy.type === 'Progressive' ? slotsTaken(turns) : undefined,
    retryingSince: clusters.some(({ retrying, target }) => retrying || target.refusal)
      ? retryingSince
      : undefined,
    checksDueAt: checksDue ? (checksDueAt ?? timeOf(nowMs)) : undefined,
  };
  if (checks.length > 0) record.checks = checks.flatMap(({ result }) => result ?? []);
}

/** The latest stamp that the books account for. */
export function latestAccountedMs({ cohorts = [], retryingSince }: Bookkeeping): number {
  return Math.max(msOf(retryingSince) ?? 0, ...cohorts.map(({ releasedBy }) => Date.parse(releasedBy)));
}

function slotsTaken(turns: Turns): string[] | undefined {
  const names = [...turns].flatMap(([{ target }, { revert }]) => (revert ? [] : target.name));
  return names.length > 0 ? names : undefined;
}
