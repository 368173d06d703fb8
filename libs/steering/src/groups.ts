import type { WaveStatus } from '#api';
import { listOf } from '#planner/words';
import { SteeringError } from './errors.js';

type Named = Pick<WaveStatus, 'name' | 'group'>;

/** The waves that a name stands for: one wave, or all that were cut from a group. */
export function wavesNamed<Wave extends Named>(waves: readonly Wave[], name: string): Wave[] {
  const named = waves.filter((wave) => wave.name === name || wave.group === name);
  if (named.length > 0) return named;
  const groups = [...new Set(waves.flatMap((wave) => [wave.group, wave.name]))].filter(Boolean);
  const known = groups.length > 0 ? `Known: ${listOf(groups, 20)}.` : 'It has no waves yet.';
  throw new SteeringError('unknown-group', `This rollout has no group or wave "${name}". ${known}`, {
    groups,
  });
}
