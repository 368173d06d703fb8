import { rolloutOwner, type Audit, type PastRollout, type PolicyRollout } from '#api';
import type { RolloutEvent, RolloutRecord } from '#api';
import { asHistory } from '#planner';
import { annotationsOf, type RootReader } from './annotations.js';
import { orderIn, storedOrders } from './orders.js';

/** A PolicyRollout as it was stored at one moment. */
export interface Sighting {
  rollout: PolicyRollout;
  /** What the pass that stored it added to the timeline, which may be more than that holds. */
  events?: readonly RolloutEvent[];
  wasPaused?: boolean;
  deleted?: boolean;
}

/** `waves` says as much, in a third of the space. */
const STEPS_OF_WAVES = new Set(['WaveReleased', 'WavePassed']);

/** What one sighting says of its rollout. Undefined for one that never began, as where a set governs a policy. */
export function auditOf(sighting: Sighting, read: RootReader, nowMs: number): Audit | undefined {
  const { rollout, events = [], wasPaused, deleted } = sighting;
  const { metadata, spec = {}, status: record } = rollout;
  const subject = record?.owners[0] ?? rolloutOwner(metadata.name);
  if (!record || !subject) return undefined;
  const earlier = record.timeline?.filter(({ id }) => id < (events[0]?.id ?? Infinity)) ?? [];
  const own = [...earlier, ...events].filter(({ rolloutUID }) => rolloutUID === record.rolloutUID);
  const stored = storedOrders(spec, record, nowMs, wasPaused);
  if (own.length === 0 && stored.length === 0) return undefined;
  const audit: Audit = {
    subject,
    rolloutUID: record.rolloutUID,
    revision: record.revision,
    ...annotationsOf(record, read),
    strategy: record.bookkeeping.settings,
    startedAt: record.startedAt,
    ...outcomeOf(asHistory(record, '')),
    waves: record.waves.map(({ name, group, summary: { clusters }, releasedAt, passedAt }) => {
      return { name, group, clusters, releasedAt, passedAt };
    }),
    orders: [...own.flatMap((event) => orderIn(event) ?? []), ...stored],
    events: own
      .filter((event) => !orderIn(event) && !STEPS_OF_WAVES.has(event.type))
      .map(({ id, at, type, message, wave }) => ({ id, at, type, message, wave })),
    firstEvent: own[0]?.id ?? lastEventOf(record) + 1,
    lastEvent: lastEventOf(record),
  };
  return deleted ? closed(audit, undefined, nowMs) : audit;
}

export function lastEventOf(record: RolloutRecord | undefined): number {
  return record?.timeline?.at(-1)?.id ?? 0;
}

function outcomeOf({
  outcome,
  finishedAt,
  message,
}: PastRollout): Pick<Audit, 'outcome' | 'finishedAt' | 'message'> {
  return outcome === 'Superseded' ? { outcome: 'InProgress' } : { outcome, finishedAt, message };
}

/** The audit of a rollout that is no longer its policy's latest. `successor` is the record that there is now. */
export function closed(audit: Audit, successor: RolloutRecord | undefined, nowMs: number): Audit {
  if (audit.closed) return audit;
  const at = new Date(nowMs).toISOString();
  const past = successor?.history?.find(({ rolloutUID }) => rolloutUID === audit.rolloutUID);
  if (past) {
    const { outcome, finishedAt, message } = past;
    return { ...audit, outcome, finishedAt, message, closed: { at, by: 'NewRollout' } };
  }
  const ending = audit.outcome === 'InProgress' && ({ outcome: 'Deleted', finishedAt: at } as const);
  return { ...audit, ...ending, closed: { at, by: 'Deletion' } };
}
