// This file imports nothing at run time, so a browser can load it.
import type { RolloutDetail, RolloutEvents } from './rest.js';

type Update = RolloutEvents['update'];

/** The fields that differ, or undefined if only the time does. */
export function changedFields(before: RolloutDetail, after: RolloutDetail): Update | undefined {
  const fields = Object.keys({ ...before, ...after }) as (keyof RolloutDetail)[];
  const changed = fields.filter((field) => JSON.stringify(before[field]) !== JSON.stringify(after[field]));
  if (changed.every((field) => field === 'now')) return undefined;
  const kept = changed.filter((field) => after[field] !== undefined);
  return {
    set: Object.fromEntries(kept.map((field) => [field, after[field]])),
    unset: changed.filter((field) => after[field] === undefined),
  };
}

export function applyUpdate(rollout: RolloutDetail, { set, unset }: Update): RolloutDetail {
  const updated = { ...rollout, ...set };
  for (const field of unset) delete updated[field];
  return updated;
}
