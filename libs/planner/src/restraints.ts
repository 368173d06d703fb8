// What freezes and exceptions hold up, for the record to show.
import { compareNames, kubeTime, printable, type Restraint, type RolloutRecord } from '#api';
import type { ClusterProgress } from './cluster-progress.js';
import type { FleetProgress } from './fleet-progress.js';
import type { Leaver, Slot } from './snapshot.js';
import { INFORM_IS_UNSAFE, listOf } from './words.js';

const MOST_LISTED = 20;
const MOST_TOLD = 3;
const REASON_LENGTH = 200;

/** The exception that the cluster is under, or else a freeze that keeps a change from it. */
export function restraintOn({ cluster, held }: ClusterProgress): Restraint | undefined {
  return cluster.slots[0]?.exception ?? (held ? cluster.freeze : undefined);
}

export function findRestraints(
  { waves, excepted }: FleetProgress,
  leavers: readonly Leaver[],
): { heldBy: RolloutRecord['heldBy']; message: string } {
  const found = new Map<Restraint, Set<string>>();
  const note = (restraint: Restraint | undefined, cluster: string): void => {
    if (restraint) found.set(restraint, (found.get(restraint) ?? new Set<string>()).add(cluster));
  };
  for (const { clusters } of [...waves, { clusters: excepted }])
    for (const progress of clusters) note(restraintOn(progress), progress.cluster.name);
  for (const { heldBy, cluster } of leavers) note(heldBy, cluster);
  const listed = [...found].slice(0, MOST_LISTED);
  const told = listed
    .slice(0, MOST_TOLD)
    .map(([restraint, names]) => describeRestraint(restraint, listOf([...names].sort(compareNames))));
  const untold = found.size - told.length;
  const stuck = excepted.filter(({ cluster }) => cluster.slots.some(cannotObey));
  if (stuck.length > 0)
    told.push(
      `The policy is still enforced on ${listOf(stuck.map(({ cluster }) => cluster.name))}, ${INFORM_IS_UNSAFE}`,
    );
  return {
    heldBy:
      listed.length > 0
        ? listed.map(([restraint, { size }]) => ({ ...restraint, clusters: size }))
        : undefined,
    message: [...told, ...(untold > 0 ? [`More freezes or exceptions apply: ${untold}`] : [])].join('. '),
  };
}

function cannotObey({ exception, cannotInform, enforces, replica }: Slot): boolean {
  return exception?.action === 'Inform' && cannotInform === true && enforces && replica?.waiting === false;
}

export function describeRestraint(
  { kind, name, action, reason, until }: Restraint,
  clusters: string,
): string {
  const effect = action === 'Inform' ? `has ${clusters} only inform` : `holds ${clusters}`;
  const end = until ? kubeTime(Math.ceil(Date.parse(until) / 1000) * 1000) : 'it is deleted';
  return `${kind} ${name} ${effect} until ${end}${reason ? ` (${printable(reason, REASON_LENGTH)})` : ''}`;
}
