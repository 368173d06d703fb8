import type { ClusterProgress } from './cluster-progress.js';
import type { FleetProgress } from './fleet-progress.js';
import type { Holds } from './holds.js';
import type { Blocker, Snapshot } from './snapshot.js';
import { listOf } from './words.js';

/** What keeps the rollout from releasing anyone or ending, the most pressing first. */
export function findBlockers(
  { strategy, blockers, cycle }: Snapshot,
  { fleet, clusters }: { fleet: FleetProgress; clusters: readonly ClusterProgress[] },
  { strategyLost, requirementLost }: Holds,
): Blocker[] {
  if (strategy.problem) return [{ reason: 'InvalidStrategy', message: strategy.problem }];
  const lost = strategyLost ? forLostStrategy(clusters, requirementLost) : [];
  if (strategy.type === 'All') return [...lost, ...blockers.filter(({ always }) => always)];
  const circular: Blocker[] = cycle ? [{ reason: 'DependencyCycle', message: describeCycle(cycle) }] : [];
  return [...lost, ...blockers, ...circular, ...fleet.blockers];
}

/** It also keeps the rollout from ending, or a change that is still soaking would become the last good one. */
function forLostStrategy(
  clusters: readonly ClusterProgress[],
  requirementLost: string | undefined,
): Blocker[] {
  const unfinished = clusters.filter(({ enforces, finished }) => enforces && !finished);
  const waiting = unfinished.filter(({ held }) => held);
  if (unfinished.length === 0) return [];
  const names = listOf((waiting.length > 0 ? waiting : unfinished).map(({ cluster }) => cluster.name));
  const message = requirementLost
    ? `The change to ${names} is held. ${requirementLost}`
    : `The policy has had a rolloutStrategy, its own or a FleetStrategy's, and has none now, so the change to ${names} is held. ` +
      'Restore the strategy, or set rolloutStrategy.type: All to release it everywhere';
  return [{ reason: 'StrategyRemoved', message }];
}

export function describeCycle(cycle: readonly string[]): string {
  return `Dependencies form a cycle: ${[...cycle, cycle[0]].join(' -> ')}`;
}

/** A decision that is half written may have its new group's name, and still list its old group's clusters. */
export function areWavesInDoubt(blockers: readonly Blocker[]): boolean {
  return blockers.some(({ reason }) => reason === 'WaitingForPlacement');
}
