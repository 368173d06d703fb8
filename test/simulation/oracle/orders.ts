import type { Facts } from './facts.js';

/** Notes what a person's order allows from now on. */
export function noteOrder(facts: Facts, name: string, kind: string, subject: string | undefined, by: string) {
  const rollout = facts.rollouts.get(name)!;
  const { rolloutUID } = facts.world.user.record(name)!.status!;
  if (kind === 'pause' || kind === 'resume') rollout.held.now = kind === 'pause';
  if (kind === 'retry') rollout.retried.add(rolloutUID);
  if (kind === 'rollback') rollout.rolledBack.add(rolloutUID);
  if (kind === 'confirm') rollout.confirmedAtMs = facts.nowMs;
  if (kind === 'expedite') rollout.expedited.now = true;
  if (kind === 'skip')
    rollout.skipped.set(rolloutUID, [...(rollout.skipped.get(rolloutUID) ?? []), subject!]);
  if (kind !== 'approve') return;
  const known = facts.clusters.filter(
    (cluster) => facts.place(cluster).now.selected || facts.slotsOn(cluster).some(({ stored }) => stored.now),
  );
  rollout.approvals.push({
    group: subject!,
    by,
    rolloutUID,
    atMs: facts.nowMs,
    desired: [...rollout.began.desired, facts.desired.now],
    places: new Map(known.map((cluster) => [cluster, facts.place(cluster).now])),
  });
}
