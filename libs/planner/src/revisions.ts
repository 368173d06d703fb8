import { digest, KINDS, ROLLOUT_LIMITS, type KeptRevision, type RolloutRecord } from '#api';
import type { Snapshot } from './snapshot.js';

/** The shortest beginning of a revision that names it. */
const SHORTEST_NAME = 4;

/** The Succeeded revisions that a rollback can go to, newest first. 0.1.0 kept only the last. */
export function keptRevisions({ revisions, lastSucceeded }: Partial<RolloutRecord> = {}): KeptRevision[] {
  if (revisions || !lastSucceeded) return revisions ?? [];
  const { revision, roots, rolloutUID, at } = lastSucceeded;
  return [{ revision, roots, rolloutUID, at }];
}

/** The list once this one has succeeded. Clusters that come after the end do not move its time. */
export function withRevision(record: RolloutRecord, latest: KeptRevision): KeptRevision[] {
  const kept = keptRevisions(record);
  const at = kept.find(({ rolloutUID }) => rolloutUID === latest.rolloutUID)?.at ?? latest.at;
  const others = kept.filter(
    ({ revision, rolloutUID }) => revision !== latest.revision && rolloutUID !== latest.rolloutUID,
  );
  return [{ ...latest, at }, ...others].slice(0, ROLLOUT_LIMITS.revisions);
}

/** What else there is than this rollout's own revision. */
export function earlierRevisions(record: RolloutRecord): KeptRevision[] {
  return keptRevisions(record).filter(
    ({ revision, rolloutUID }) => revision !== record.revision && rolloutUID !== record.rolloutUID,
  );
}

/** `previous` counts from the rollout and not from where a rollback stands, so that the order is safe to repeat. */
export function findRevision(record: RolloutRecord, name: string): KeptRevision | undefined {
  const earlier = earlierRevisions(record);
  if (name === 'previous') return earlier[0];
  const named = earlier.filter(({ revision }) => name.length >= SHORTEST_NAME && revision.startsWith(name));
  return named.length === 1 ? named[0] : undefined;
}

/** Set for a new rollout whose policies are those of a kept revision, while their templates may read other values. */
export function editionOf(
  { fingerprint, facts }: Snapshot,
  before: RolloutRecord | undefined,
): number | undefined {
  const looksUp = facts.inputs?.some(({ kind }) => kind !== KINDS.PolicyOverride.kind);
  const isTaken = keptRevisions(before).some(({ revision }) => revision === fingerprint.sources);
  return looksUp && isTaken ? before?.bookkeeping.round : undefined;
}

export function revisionName(sources: string, edition: number | undefined): string {
  return edition === undefined ? sources : digest([sources, edition]);
}
