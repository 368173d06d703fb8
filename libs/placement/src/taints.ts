import { CLUSTER_CONDITIONS, findCondition, kubeTime, TAINTS } from '#api';
import type { ManagedCluster, Taint, Toleration } from '#api';
import { Misconfigured } from './misconfigured.js';

export function isAutomaticTaint({ key }: Taint): boolean {
  return key === TAINTS.unreachable || key === TAINTS.unavailable;
}

/** The taints that a cluster should have: its own, the one that its availability calls for, all with a time. */
export function desiredTaints(cluster: ManagedCluster, nowMs: number): Taint[] {
  const available =
    findCondition(cluster.status?.conditions, CLUSTER_CONDITIONS.available)?.status ?? 'Unknown';
  const key = { True: undefined, False: TAINTS.unavailable, Unknown: TAINTS.unreachable }[available];
  const taints = (cluster.spec?.taints ?? []).filter(
    (taint) => !isAutomaticTaint(taint) || taint.key === key,
  );
  if (key && !taints.some((taint) => taint.key === key)) taints.push({ key, effect: 'NoSelect' });
  return taints.map((taint) => (taint.timeAdded ? taint : { ...taint, timeAdded: kubeTime(nowMs) }));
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
