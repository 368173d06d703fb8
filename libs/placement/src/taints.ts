import { CLUSTER_CONDITIONS, findCondition, kubeTime, TAINTS } from '#api';
import type { ManagedCluster, Taint, Toleration } from '#api';
import { Misconfigured } from './misconfigured.js';

export function isAutomaticTaint({ key }: Taint): boolean {
  return key === TAINTS.unreachable || key === TAINTS.unavailable;
}

/** The taints that a cluster should have: its own, the one that its availability calls for, all with a time. */
function desiredTaints(cluster: ManagedCluster, nowMs: number): Taint[] {
  const available =
    findCondition(cluster.status?.conditions, CLUSTER_CONDITIONS.available)?.status ?? 'Unknown';
  const key = { True: undefined, False: TAINTS.unavailable, Unknown: TAINTS.unreachable }[available];
  const taints = (cluster.spec?.taints ?? []).filter(
    (taint) => !isAutomaticTaint(taint) || taint.key === key,
  );
  if (key && !taints.some((taint) => taint.key === key)) taints.push({ key, effect: 'NoSelect' });
  return taints.map((taint) => (taint.timeAdded ? taint : { ...taint, timeAdded: kubeTime(nowMs) }));
}

/** The cluster itself if its taints are as they should be, else a copy in which they are. */
export function withDesiredTaints(cluster: ManagedCluster, nowMs: number): ManagedCluster {
  const taints = desiredTaints(cluster, nowMs);
  const current = cluster.spec?.taints ?? [];
  const same = taints.length === current.length && taints.every((taint, index) => taint === current[index]);
  return same ? cluster : { ...cluster, spec: { ...cluster.spec, taints } };
}

/**
 * Mends the times in an edited list of taints. A file that is applied again has none, and must not restart a
 * toleration; a taint whose value or effect changed is a new one, and must not keep the old time.
 */
export function retimeTaints(before: readonly Taint[], after: readonly Taint[]): Taint[] {
  return after.map((taint) => {
    const namesakes = before.filter(({ key }) => key === taint.key);
    const same = namesakes.find(({ value, effect }) => value === taint.value && effect === taint.effect);
    if (same) return taint.timeAdded ? taint : { ...taint, timeAdded: same.timeAdded };
    const inherited = namesakes.some(({ timeAdded }) => timeAdded === taint.timeAdded);
    return inherited ? { ...taint, timeAdded: undefined } : taint;
  });
}

export function checkTolerations(tolerations: readonly Toleration[]): void {
  tolerations.forEach(({ key, operator, value }, index) => {
    const field = `spec.tolerations[${index}]`;
    if (operator && operator !== 'Equal' && operator !== 'Exists') {
      throw new Misconfigured(field, `"${operator}" is not an operator; use Equal or Exists`);
    }
    if (!key && operator !== 'Exists') throw new Misconfigured(field, 'an empty key needs operator Exists');
    if (value && operator === 'Exists') throw new Misconfigured(field, 'operator Exists takes no value');
  });
}

/** Until when all of a cluster's taints are tolerated: `Infinity` for ever, a past time if they are not. */
export function toleratedUntilMs(
  cluster: ManagedCluster,
  tolerations: readonly Toleration[],
  { alreadySelected, nowMs }: { alreadySelected: boolean; nowMs: number },
): number {
  let untilMs = Infinity;
  for (const taint of cluster.spec?.taints ?? []) {
    if (taint.effect === 'PreferNoSelect' || (taint.effect === 'NoSelectIfNew' && alreadySelected)) continue;
    // A taint with no time is new: the hub is about to stamp it.
    const addedMs = taint.timeAdded ? Date.parse(taint.timeAdded) : nowMs;
    const ends = tolerations
      .filter((toleration) => tolerates(toleration, taint))
      .map(({ tolerationSeconds }) => addedMs + (tolerationSeconds ?? Infinity) * 1000);
    untilMs = Math.min(untilMs, Math.max(...ends));
  }
  return untilMs;
}

function tolerates({ key, effect, operator, value }: Toleration, taint: Taint): boolean {
  return (
    (!key || key === taint.key) &&
    (!effect || effect === taint.effect) &&
    (operator === 'Exists' || (value ?? '') === (taint.value ?? ''))
  );
}
