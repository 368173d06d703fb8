import type { RolloutReason, RolloutRecord } from '#api';
import { placedClusters, type FleetProgress } from './fleet-progress.js';
import type { Strategy } from './strategy.js';
import { booked, noted } from './timeline.js';
import { msOf, timeOf } from './words.js';

const PATIENCE_MINUTES = 10;

/** Waits that only a deadline would end. The others need a person anyway, or have a time of their own. */
const OPEN_ENDED: ReadonlySet<RolloutReason> = new Set([
  'WaitingForClusters',
  'Soaking',
  'WaitingForHeartbeat',
  'WaitingForChecks',
  'WaitingForPlacement',
  'RollingBack',
]);

/**
 * Asks for a person when a rollout with no deadline has come no further for a while. Only a new best counts as
 * progress, so a cluster that keeps breaking its soak makes none.
 *
 * @param record With this pass's reason and message.
 */
export function watchForStall(
  record: RolloutRecord,
  fleet: FleetProgress,
  strategy: Strategy,
  nowMs: number,
): { record: RolloutRecord; stallsAtMs: number } {
  const current = fleet.waves.find(({ awaited }) => awaited.some(({ status }) => status !== 'ToApply'));
  const pace = current?.pacing ?? strategy;
  if (pace.deadlineMs !== Infinity || !OPEN_ENDED.has(record.reason))
    return {
      record: booked({ ...record, stalledSince: undefined }, { advance: undefined }),
      stallsAtMs: Infinity,
    };
  let steps = 0;
  for (const { status, passed } of placedClusters(fleet))
    steps += Number(status !== 'ToApply') + Number(status === 'Succeeded') + Number(passed);
  const before = record.bookkeeping.advance;
  const advance = before && steps <= before.steps ? before : { steps, at: timeOf(nowMs) };
  const stallsAtMs = (msOf(advance.at) ?? nowMs) + allowanceMs(record, pace.soakMs, strategy);
  const watched = booked({ ...record, stalledSince: undefined }, { advance });
  if (nowMs < stallsAtMs && (advance !== before || !record.stalledSince))
    return { record: watched, stallsAtMs };

  const message = `${record.message}. No progress for over ${PATIENCE_MINUTES} minutes, and no deadline will end the wait`;
  const stalled = { ...watched, stalledSince: advance.at, message };
  return {
    record: record.stalledSince ? stalled : noted(stalled, nowMs, { type: 'Stalled', message }),
    stallsAtMs: Infinity,
  };
}

/** A soak, and the delay before its checks, are meant to take their time. */
function allowanceMs({ reason }: RolloutRecord, soakMs: number, { checks }: Strategy): number {
  const soaks = ['Soaking', 'WaitingForHeartbeat', 'WaitingForChecks'].includes(reason);
  const delayMs = Math.max(0, ...checks.map(({ initialDelayMs }) => initialDelayMs));
  return PATIENCE_MINUTES * 60_000 + (soaks ? soakMs + delayMs : 0);
}
