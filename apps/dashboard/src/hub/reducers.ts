import { applyCells } from '#steering/grid';
import type { EventOf, Grid, Rollout, RolloutDetail, RolloutEvents, RolloutListEvents } from '#steering/rest';
import { applyUpdate } from '#steering/updates';
import type { RolloutName } from '../links.js';

export function keyOf({ namespace, name }: RolloutName): string {
  return `${namespace}/${name}`;
}

export function reduceRollouts(
  rollouts: Rollout[] | undefined,
  { event, data }: EventOf<RolloutListEvents>,
): Rollout[] | undefined {
  if (event === 'rollouts') return data.items;
  if (event !== 'changes' || rollouts === undefined) return rollouts;
  const replaced = new Set([...data.changed, ...data.removed].map(keyOf));
  return [...rollouts.filter((rollout) => !replaced.has(keyOf(rollout))), ...data.changed];
}

export interface RolloutState {
  rollout: RolloutDetail;
  /** It comes just after the rollout. */
  grid?: Grid;
}

export function reduceRollout(
  state: RolloutState | undefined,
  { event, data }: EventOf<RolloutEvents>,
): RolloutState | undefined {
  if (event === 'rollout') return { ...state, rollout: data };
  if (state === undefined) return state;
  switch (event) {
    case 'update':
      return { ...state, rollout: applyUpdate(state.rollout, data) };
    case 'grid':
      return { ...state, grid: data };
    case 'cells':
      return { ...state, grid: state.grid && applyCells(state.grid, data.runs) };
    default:
      return state;
  }
}
