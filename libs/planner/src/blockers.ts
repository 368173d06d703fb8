import type { Board } from './board.js';
import { isReleased, ownReplica } from './slots.js';
import type { Blocker, Snapshot } from './snapshot.js';
import type { Standing } from './standing.js';
import type { WaitingMode } from './strategy.js';
import { listOf } from './words.js';

/** What keeps the rollout from releasing anyone or ending, the most pressing first. */
export function findBlockers(snapshot: Snapshot, board: Board, lost: readonly Standing[]): Blocker[] {
  const { strategy, blockers, cycle } = snapshot;
  if (strategy.problem) return [{ reason: 'InvalidStrategy', message: strategy.problem }];
  if (strategy.type === 'All') {
    const always = blockers.filter((blocker) => blocker.always);
    if (lost.length === 0) return always;
    const message =
      `The strategy was removed while ${listOf(lost.map(({ target }) => target.name))} waited. ` +
      'Restore it, or set rolloutStrategy.type: All to release them';
    return [{ reason: 'StrategyRemoved', message }, ...always];
  }
  const circular: Blocker[] = cycle ? [{ reason: 'DependencyCycle', message: describeCycle(cycle) }] : [];
  return [...blockers, ...circular, ...board.blockers];
}

export function describeCycle(cycle: readonly string[]): string {
  return `Dependencies form a cycle: ${[...cycle, cycle[0]].join(' -> ')}`;
}

/** The clusters that a strategy was holding when it was lost. All by default must not release them. */
export function strandedClusters(snapshot: Snapshot, waiting: readonly Standing[]): readonly Standing[] {
  const { strategy, record, facts, recordUID } = snapshot;
  if (strategy.explicit) return [];
  if (record?.bookkeeping.holding) return waiting;
  const leftSet = record?.governedBy?.some((set) => !facts.governedBy?.includes(set));
  const wasHeld = ({ target }: Standing): boolean =>
    target.slots.some((slot) => {
      const replica = ownReplica(target, slot);
      if (!replica || isReleased(target, slot)) return false;
      return leftSet || (replica.release.staged && (replica.waiting || replica.release.record !== recordUID));
    });
  return waiting.some(wasHeld) ? waiting : [];
}

/** With the strategy gone, clusters wait as they did. Where that is unknown, they are left as they are. */
export function waitingMode({ strategy, record }: Snapshot, stranded: boolean): WaitingMode {
  return stranded ? (record?.bookkeeping.holding ?? 'KeepPrevious') : strategy.waitingClusters;
}

/** What the record must remember so that losing the strategy, now or later, releases nobody. */
export function holdingAfter(
  { strategy, record, blockers }: Snapshot,
  someWait: boolean,
  heldAs: WaitingMode | false,
): WaitingMode | undefined {
  if (someWait && heldAs) return heldAs;
  // A placement in trouble hides its clusters. They are still waiting when it is mended.
  const explicitAll = strategy.explicit && strategy.type === 'All';
  return blockers.length > 0 && !explicitAll ? record?.bookkeeping.holding : undefined;
}
