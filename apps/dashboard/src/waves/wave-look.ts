import type { Rollout, RolloutDetail, Wave } from '#steering/rest';
import { isTakenBack, rolloutLook, WAVE_LOOKS, type Look } from '../ui/looks.js';

const NEEDS_APPROVAL: Look = { label: 'Needs approval', tone: 'warn', icon: 'person' };
const NOT_REACHED: Look = { label: 'Not reached', tone: 'idle', icon: 'none' };

/** A wave's `state` stays that of the change, so after a rollback it does not say where the wave stands. */
export function waveLook(wave: Wave, rollout: Pick<RolloutDetail, 'reason' | 'halt' | 'rollback'>): Look {
  const { state, approval } = wave;
  if (isTakenBack(rollout)) return wayBackOf(wave, rollout.reason, rollout.rollback?.to !== undefined);
  if (state === 'Waiting' && rollout.halt) return NOT_REACHED;
  return state === 'Waiting' && approval === 'Required' ? NEEDS_APPROVAL : WAVE_LOOKS[state];
}

function wayBackOf({ state, releasedAt, summary }: Wave, reason: Rollout['reason'], isChosen: boolean): Look {
  const { progressing, failed, timeOut, succeeded, clusters } = summary;
  const isOver = reason === 'RolledBack';
  if (reason === 'RollbackFailed' && failed + timeOut > 0) return rolloutLook({ reason });
  if (!isOver && progressing + failed + timeOut > 0) return rolloutLook({ reason: 'RollingBack' });
  // A chosen revision goes to the waves that the change never reached, too.
  if (state === 'Waiting' && !releasedAt && !isChosen) return NOT_REACHED;
  return rolloutLook({ reason: isOver || succeeded === clusters ? 'RolledBack' : 'RollingBack' });
}
