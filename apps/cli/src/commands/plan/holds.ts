import type { Restraint } from '#api';
import { Restraints, type HubObjects, type RolloutContent } from '#targeting';

/** A freeze or an exception, and the clusters that it would hold. */
export interface Hold extends Restraint {
  clusters: string[];
  /** Set if it begins only after the start. */
  from?: string;
}

export interface Period {
  startMs: number;
  endMs: number;
}

/** What is in force on these clusters at some time in the period. A freeze does not hold a copy that only informs. */
export function holdsOn(
  clusters: readonly string[],
  { rollout, members }: RolloutContent,
  objects: HubObjects,
  { startMs, endMs }: Period,
): Hold[] {
  const holds = new Map<string, Hold>();
  for (let atMs = startMs; atMs <= endMs;) {
    const restraints = new Restraints(objects, rollout.namespace, atMs);
    const from = atMs > startMs ? new Date(atMs).toISOString() : undefined;
    for (const [policy, { copies }] of members) {
      for (const cluster of clusters) {
        const copy = copies.get(cluster);
        const restraint =
          restraints.exceptionOn(policy, cluster) ??
          (copy?.enforces === false ? undefined : restraints.freezeOn(cluster));
        if (!restraint) continue;
        const key = `${restraint.kind} ${restraint.name}`;
        if (!holds.has(key)) holds.set(key, { ...restraint, from, clusters: [] });
        holds.get(key)?.clusters.push(cluster);
      }
    }
    atMs = restraints.changeAtMs;
  }
  return [...holds.values()].map((hold) => ({ ...hold, clusters: [...new Set(hold.clusters)] }));
}
