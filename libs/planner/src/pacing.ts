import { digest, STRATEGY_BLOCKS, type RolloutStrategy } from '#api';
import { leastOf, resolveCount, type Count } from './count.js';
import type { WaveName } from './snapshot.js';
import type { GroupSetting, Strategy } from './strategy.js';
import { covers, UNGROUPED } from './waves.js';

/** What a strategy asks of one wave. */
export interface Pacing {
  soakMs: number;
  deadlineMs: number;
  /** The wave's own budget, if it has one. */
  maxFailures: Count | undefined;
  /** The budget that it shares with the other pieces of a stage's wave. */
  partFailures: Count | undefined;
  /** Its failures count against the rollout's budget too. */
  sharesBudget: boolean;
  maxConcurrency: Count | undefined;
  /** How many different people must approve it. */
  approvals: number;
  /** The empty group whose approval it needs. */
  inPlaceOf?: string;
}

const NONE: Count = { clusters: 0 };

export function pacingOf(wave: WaveName, strategy: Strategy): Pacing {
  const { type } = strategy;
  const given = settingFor(wave, strategy.groupSettings);
  const own = settingFor(wave, strategy.tighter);
  const perWave = type === 'ProgressivePerGroup' || type === 'ManualPerGroup';
  const budget = given.maxFailures ?? (perWave ? strategy.maxFailures : undefined);
  const least = wave.mandatory ? NONE : leastOf(budget, own.maxFailures);
  // Where failures are tolerated, a shorter deadline would move the rollout on sooner.
  const mayHurry = !strategy.movesOn && resolveCount(least ?? strategy.maxFailures, 1) === 0;
  const inFlight = given.maxConcurrency ?? (type === 'Progressive' ? strategy.maxConcurrency : undefined);
  return {
    soakMs: Math.max(given.soakMs ?? strategy.soakMs, own.soakMs ?? 0),
    deadlineMs: Math.min(given.deadlineMs ?? strategy.deadlineMs, (mayHurry && own.deadlineMs) || Infinity),
    maxFailures: wave.part && !wave.mandatory ? own.maxFailures : least,
    partFailures: budget,
    sharesBudget: budget === undefined,
    maxConcurrency: leastOf(inFlight, own.maxConcurrency),
    approvals: Math.max(Number(isToBeApproved(wave, strategy)), given.approvals ?? 0, own.approvals ?? 0),
  };
}

/** The waves of the groups that have no clusters, not even offline. */
export function emptyGroups(
  waves: readonly (WaveName & { clusters: readonly unknown[]; offline?: readonly unknown[] })[],
): WaveName[] {
  const filled = new Set(
    waves
      .filter(({ clusters, offline = [] }) => clusters.length + offline.length > 0)
      .map(({ group }) => group),
  );
  return waves.filter(({ group }) => !filled.has(group));
}

/** A mistake in a group's selector empties it into `ungrouped`, which must not be a way around its approval. */
export function pacingAmong(wave: WaveName, empty: readonly WaveName[], strategy: Strategy): Pacing {
  let pacing = pacingOf(wave, strategy);
  for (const other of wave.group === UNGROUPED ? empty : []) {
    const { approvals } = pacingOf(other, strategy);
    if (approvals > pacing.approvals) pacing = { ...pacing, approvals, inPlaceOf: other.group };
  }
  return pacing;
}

function isToBeApproved(wave: WaveName, { type, approvesAllBut, requireApproval }: Strategy): boolean {
  const isManual = type === 'ManualPerGroup' || !covers(approvesAllBut, wave);
  return (isManual && !wave.mandatory) || covers(requireApproval, wave);
}

/** A wave's own entry goes before its group's, and that before one for all. */
function settingFor(wave: WaveName, settings: readonly GroupSetting[]): GroupSetting {
  const found = settings.filter(({ groups }) => covers(groups, wave));
  const rank = ({ groups }: GroupSetting): number => (groups ? 1 + Number(groups.includes(wave.name)) : 0);
  const stated = found.sort((a, b) => rank(a) - rank(b)).flatMap((setting) => Object.entries(setting));
  return Object.fromEntries(stated.filter(([, value]) => value !== undefined));
}

export function needsApproval(wave: WaveName, strategy: Strategy): boolean {
  return pacingOf(wave, strategy).approvals > 0;
}

/** Whether some wave has a value that `test` accepts. */
export function somewhere(strategy: Strategy, test: (setting: GroupSetting) => unknown): boolean {
  const { soakMs, deadlineMs, groupSettings, tighter } = strategy;
  return [{ soakMs, deadlineMs }, ...groupSettings, ...tighter].some(test);
}

/** A strategy as one replica carries it, and a digest of that where it is not just its root's. */
export interface Carried {
  strategy: RolloutStrategy | undefined;
  terms: string | undefined;
}

const carried = new WeakMap<Strategy, Map<number, Carried>>();

/** With the wave's soak in the type's block, where an agent of any release looks for it. */
export function carriedBy(strategy: Strategy, soakMs: number): Carried {
  const bySoak = carried.get(strategy) ?? new Map<number, Carried>();
  const known = bySoak.get(soakMs) ?? carry(strategy, soakMs);
  carried.set(strategy, bySoak.set(soakMs, known));
  return known;
}

function carry({ written, type, fleet, soakMs: blockMs }: Strategy, soakMs: number): Carried {
  const block = STRATEGY_BLOCKS[type];
  const strategy =
    written && soakMs !== blockMs
      ? { ...written, [block]: { ...written[block], minSuccessTime: `${soakMs}ms` } }
      : written;
  return { strategy, terms: fleet || strategy !== written ? digest([strategy]).slice(0, 8) : undefined };
}
