// A member has its waves from its set. A set that loses its strategy loses its record too, and replicas can be
// deleted, so the member's own record notes what each set holds it to.
import type { Bookkeeping, PolicySet, RolloutRecord } from '#api';
import { keptBy } from '#planner';
import { readMark } from './root-marks.js';
import type { Rollout, Targeting } from './targeting.js';

type HasHad = Bookkeeping['hasHad'];

export interface SetHolds {
  /** To be stored on the record. */
  setsHave: Bookkeeping['setsHave'];
  /** The most that any set had which has now let the policy go. */
  lostWithSet: HasHad;
}

/** A set holds a policy from when it first governs a cluster until it lets go, though its placement may empty. */
export function setHoldsOf(
  targeting: Targeting,
  { owner, members, governedBy }: Rollout,
  record: RolloutRecord | undefined,
): SetHolds {
  const routes = owner === members[0]?.root ? members[0].reach.routes : [];
  const recorded = new Map(Object.entries(record?.bookkeeping.setsHave ?? {}));
  const kept = new Map<string, NonNullable<HasHad>>();
  const lost: HasHad[] = [];
  for (const { set, rollout, restricted } of routes) {
    if (!set || restricted) continue;
    const has = hadBy(set, targeting);
    // With no record of the member, only the set's mark is left to tell.
    if (!set.spec.rolloutStrategy && !record) lost.push(has);
    if (has && (governedBy.includes(rollout) || recorded.has(rollout))) kept.set(rollout, has);
  }
  for (const [name, had] of recorded)
    if (!routes.some(({ rollout, restricted }) => rollout === name && !restricted)) lost.push(had);
  return {
    setsHave: kept.size > 0 ? Object.fromEntries(kept) : undefined,
    lostWithSet: lost.includes('Waves') ? 'Waves' : lost.find(Boolean),
  };
}

function hadBy(set: PolicySet, targeting: Targeting): HasHad {
  const strategy = targeting.strategyOf(set);
  return keptBy(strategy) ?? (strategy.explicit ? undefined : readMark(set)?.hasHad);
}
