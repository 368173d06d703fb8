// This file imports only types, so a browser can load it.
import type { Rollout, RolloutDetail, Wave } from './rest.js';

export type WayBack = 'NotReached' | 'RollingBack' | 'RolledBack' | 'RollbackFailed';

/** From a rollback on, clusters report on the revision that they went back to, and not on the change. */
export function isTakenBack({ reason }: Pick<Rollout, 'reason'>): boolean {
  return reason === 'RollingBack' || reason === 'RolledBack' || reason === 'RollbackFailed';
}

/** Where a wave stands in a rollback, if there is one. Its `state` stays that of the change that was given up. */
export function wayBackOf(
  { state, releasedAt, summary }: Wave,
  { reason, rollback }: Pick<RolloutDetail, 'reason' | 'rollback'>,
): WayBack | undefined {
  if (!isTakenBack({ reason })) return undefined;
  const { progressing, failed, timeOut, succeeded, clusters } = summary;
  const isOver = reason === 'RolledBack';
  if (reason === 'RollbackFailed' && failed + timeOut > 0) return reason;
  if (!isOver && progressing + failed + timeOut > 0) return 'RollingBack';
  // A chosen revision goes to the waves that the change never reached, too.
  if (state === 'Waiting' && !releasedAt && rollback?.to === undefined) return 'NotReached';
  return isOver || succeeded === clusters ? 'RolledBack' : 'RollingBack';
}
