import { compareNames } from '#api';
import { keyOf } from '#engine';
import type { RolloutContent } from '#targeting';
import { CliError } from '../../errors.js';
import { Comparison, type Change, type RuleChange } from './comparison.js';
import { isError, warning, type Finding } from './findings.js';
import { holdsOn } from './holds.js';
import { outline, removalWaves, type Outline, type Setting, type WaveOutline } from './outline.js';
import type { Rehearsed } from './rehearsal.js';
import type { Tree } from './tree.js';

export type PlannedRollout = Outline & Partial<Rehearsed> & { change?: Change; removalWaves?: WaveOutline[] };

/** All that `plan` says. It is also the JSON. */
export interface Report {
  rollouts: PlannedRollout[];
  /** Findings that concern no one rollout. */
  warnings: Finding[];
  /** These two are set only by a comparison. */
  rules?: RuleChange[];
  unchanged?: number;
}

export function findingsOf({ warnings, rollouts }: Report): Finding[] {
  return [...warnings, ...rollouts.flatMap((rollout) => rollout.warnings)];
}

export function refuseBadStrategies(rollouts: Iterable<RolloutContent>): void {
  for (const { rollout } of rollouts) {
    const { owner, strategy } = rollout;
    if (strategy.problem) throw new CliError(`${owner.kind} ${keyOf(owner)}: ${strategy.problem}`);
  }
}

/**
 * The rollouts that differ, each with only the clusters that the difference reaches.
 *
 * @param asked The rollouts whose errors count even if the base has them too.
 */
export async function compare(
  base: Tree,
  head: Tree,
  asked: ReadonlyMap<string, RolloutContent>,
  setting: Setting,
): Promise<Omit<Report, 'warnings'>> {
  const comparison = new Comparison(base, head);
  const rollouts: PlannedRollout[] = [];
  let unchanged = 0;
  for (const key of [...new Set([...head.rollouts.keys(), ...base.rollouts.keys()])].sort(compareNames)) {
    const [was, is] = [base.rollouts.get(key), head.rollouts.get(key)];
    const change = await comparison.of(key);
    const content = is ?? was;
    if (!content || !(change ?? asked.has(key))) continue;
    const planned = await outline(
      content,
      setting,
      new Set([...(change?.updated ?? []), ...(change?.joining ?? [])]),
    );
    if (!change) {
      unchanged++;
      const errors = planned.warnings.filter(isError);
      if (errors.length > 0) rollouts.push({ ...planned, warnings: errors });
      continue;
    }
    const { objects, startMs } = setting;
    const staying = change.leaving.filter((cluster) => objects.cluster(cluster));
    const kept = was ? holdsOn(staying, was, objects, { startMs, endMs: startMs }) : [];
    const warnings = is ? [...planned.warnings, ...lostStrategy(was, is)] : [];
    const pruned = new Set(change.objects.flatMap((each) => (each.change === 'Pruned' ? each.clusters : [])));
    const pruning = new Set(staying.filter((cluster) => pruned.has(cluster)));
    const removal = was ? removalWaves(was, content, pruning, startMs) : [];
    const heldBy = [...planned.heldBy, ...kept];
    rollouts.push({
      ...planned,
      heldBy,
      warnings,
      change,
      ...(removal.length > 0 && { removalWaves: removal }),
    });
  }
  return { rollouts, rules: comparison.rules(), unchanged };
}

function lostStrategy(was: RolloutContent | undefined, is: RolloutContent): Finding[] {
  const before = was?.rollout.strategy;
  if (!before || before.type === 'All' || is.rollout.strategy.explicit) return [];
  const message =
    'It loses its strategy, so the hub will hold its changes. Restore the strategy, or set rolloutStrategy.type: All';
  return [warning('StrategyRemoved', message)];
}
