import type { RolloutDetail, Wave } from '#steering/rest';
import { wayBackOf } from '#steering/way-back';
import { rolloutLook, WAVE_LOOKS, type Look } from '../ui/looks.js';

const NEEDS_APPROVAL: Look = { label: 'Needs approval', tone: 'warn', icon: 'person' };
const NOT_REACHED: Look = { label: 'Not reached', tone: 'idle', icon: 'none' };

export function waveLook(wave: Wave, rollout: Pick<RolloutDetail, 'reason' | 'halt' | 'rollback'>): Look {
  const { state, approval } = wave;
  const wayBack = wayBackOf(wave, rollout);
  if (wayBack) return wayBack === 'NotReached' ? NOT_REACHED : rolloutLook({ reason: wayBack });
  if (state === 'Waiting' && rollout.halt) return NOT_REACHED;
  return state === 'Waiting' && approval === 'Required' ? NEEDS_APPROVAL : WAVE_LOOKS[state];
}
