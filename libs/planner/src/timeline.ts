import { ROLLOUT_LIMITS, type RolloutEvent, type RolloutRecord } from '#api';
import { timeOf } from './words.js';

type Happening = Pick<RolloutEvent, 'type' | 'message' | 'wave' | 'by' | 'reason'>;

export function noted(record: RolloutRecord, nowMs: number, ...happenings: Happening[]): RolloutRecord {
  if (happenings.length === 0) return record;
  const { timeline = [], rolloutUID } = record;
  const firstId = (timeline.at(-1)?.id ?? 0) + 1;
  const at = timeOf(nowMs);
  const added = happenings.map((happening, index) => ({ id: firstId + index, at, rolloutUID, ...happening }));
  return { ...record, timeline: [...timeline, ...added] };
}

export function booked(record: RolloutRecord, entries: Partial<RolloutRecord['bookkeeping']>): RolloutRecord {
  return { ...record, bookkeeping: { ...record.bookkeeping, ...entries } };
}

export function halted(
  record: RolloutRecord,
  nowMs: number,
  message: string,
  clusters?: readonly string[],
): RolloutRecord {
  const halt = { at: timeOf(nowMs), message, clusters: clusters?.slice(0, ROLLOUT_LIMITS.statusRows) };
  return noted({ ...record, halt }, nowMs, { type: 'Halted', message });
}

/** The record with its timeline cut to length, and all that was added to that since `before`. */
export function closeTimeline(
  record: RolloutRecord,
  before: RolloutRecord | undefined,
): { record: RolloutRecord; events: RolloutEvent[] } {
  const events = record.timeline?.slice(before?.timeline?.length ?? 0) ?? [];
  return { record: { ...record, timeline: record.timeline?.slice(-ROLLOUT_LIMITS.timeline) }, events };
}
