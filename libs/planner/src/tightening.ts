// Under a Required FleetStrategy, each field of a policy's own strategy counts only where it is stricter.
import { judgesHealth, LIMITS, STRATEGY_BLOCKS, type RolloutStrategy } from '#api';
import { leastOf, resolveCount, type Count } from './count.js';
import { somewhere } from './pacing.js';
import type { GroupSetting, Strategy } from './strategy.js';

/** Where a policy's own names lie among the fleet's waves. */
export interface OwnGroups {
  /** The waves that these groups were cut into. */
  expand: (names: readonly string[]) => string[];
  /** The waves of its mandatory groups. */
  leading: readonly string[];
}

/** Gives what changes, or nothing if the policy's field is no stricter. */
type Rule = (fleet: Strategy, own: Strategy, groups: OwnGroups) => Partial<Strategy> | false | undefined;

function adding(fleet: Strategy, ...settings: GroupSetting[]): Partial<Strategy> {
  return { tighter: [...fleet.tighter, ...settings] };
}

function writing(fleet: Strategy, fields: RolloutStrategy): Partial<Strategy> {
  return { written: { ...fleet.written, ...fields } };
}

function placed<T extends { groups?: readonly string[] }>(entries: readonly T[], { expand }: OwnGroups): T[] {
  return entries.map((entry) => ({ ...entry, groups: entry.groups && expand(entry.groups) }));
}

/** A number and a percentage compare differently in a small wave and in a large one. */
function mayBeLess(own: Count, fleet: Count | undefined): boolean {
  return !fleet || [1, 100_000].some((total) => resolveCount(own, total) < resolveCount(fleet, total));
}

function takeType(fleet: Strategy, own: Strategy, { leading }: OwnGroups): ReturnType<Rule> {
  const { type, maxConcurrency } = own;
  if (type === 'All' || type === fleet.type) return false;
  if (fleet.type === 'All') {
    const { all: block, ...written } = fleet.written ?? {};
    return { type, maxConcurrency, written: { ...written, type, [STRATEGY_BLOCKS[type]]: block } };
  }
  if (type === 'Progressive') return adding(fleet, { maxConcurrency });
  if (type === 'ManualPerGroup') return { waveByWave: true, approvesAllBut: leading };
  return fleet.type === 'Progressive' && { waveByWave: true };
}

function takeMandatory(fleet: Strategy, own: Strategy, { leading }: OwnGroups): ReturnType<Rule> {
  if (fleet.stages) return adding(fleet, { groups: leading, maxFailures: { clusters: 0 } });
  // Under the fleet's ManualPerGroup, to be mandatory is to need no approval.
  const excuses = fleet.fleet?.settings.some(
    ({ name, value }) => name === 'type' && value === 'ManualPerGroup',
  );
  return !excuses && { mandatory: [...fleet.mandatory, ...own.mandatory] };
}

/** A rule of the policy's own would replace a built-in one, and could be laxer. */
function takeHealth(fleet: Strategy, { written }: Strategy): ReturnType<Rule> {
  if (!judgesHealth(fleet.written))
    return judgesHealth(written) && writing(fleet, { health: written?.health });
  const { health } = fleet.written ?? {};
  const watch = [...(health?.watch ?? []), ...(written?.health?.watch ?? [])].slice(0, LIMITS.healthEntries);
  return watch.length > (health?.watch?.length ?? 0) && writing(fleet, { health: { ...health, watch } });
}

/** By the field's name. One with no rule, such as `timeout` or `ignoreClusterRolloutStatus`, can only loosen. */
const RULES: Readonly<Record<string, Rule>> = {
  type: takeType,
  mandatoryDecisionGroups: takeMandatory,
  minSuccessTime: (fleet, { soakMs }) =>
    somewhere(fleet, (each) => soakMs > (each.soakMs ?? Infinity)) && adding(fleet, { soakMs }),
  progressDeadline: (fleet, { deadlineMs }) =>
    !fleet.movesOn &&
    somewhere(fleet, (each) => deadlineMs < (each.deadlineMs ?? 0)) &&
    adding(fleet, { deadlineMs }),
  maxFailures: (fleet, { maxFailures }) =>
    [fleet, ...fleet.groupSettings].some(
      (each) => each.maxFailures && mayBeLess(maxFailures, each.maxFailures),
    ) && {
      ...adding(fleet, { maxFailures }),
      maxFailures: leastOf(fleet.maxFailures, maxFailures),
    },
  maxConcurrency: (fleet, { maxConcurrency }) => adding(fleet, { maxConcurrency }),
  groupSettings: (fleet, own, groups) => adding(fleet, ...placed(own.groupSettings, groups)),
  requireApproval: (fleet, own, { expand }) => ({
    requireApproval: [...fleet.requireApproval, ...expand(own.requireApproval)],
  }),
  windows: (_, own, groups) => ({ ownWindows: placed(own.windows, groups) }),
  freezes: (fleet, own, groups) => ({ freezes: [...fleet.freezes, ...placed(own.freezes, groups)] }),
  checks: (fleet, own, groups) => {
    const more = own.checks.filter(({ name }) => !fleet.checks.some((check) => check.name === name));
    return more.length > 0 && { checks: [...fleet.checks, ...placed(more, groups)] };
  },
  health: takeHealth,
  waitingClusters: (fleet, { waitingClusters }) =>
    fleet.waitingClusters === 'Inform' &&
    waitingClusters !== 'Inform' && { waitingClusters, ...writing(fleet, { waitingClusters }) },
  onFailure: (fleet, { rollsBack }) => rollsBack && !fleet.rollsBack && !fleet.movesOn && { rollsBack },
  undo: (fleet, { undoes }) => undoes && !fleet.undoes && { undoes, ...writing(fleet, { undo: 'Reverse' }) },
  removal: (fleet, { stagedRemoval }) => stagedRemoval && !fleet.stagedRemoval && { stagedRemoval },
  maxRemovals: (fleet, { maxRemovals }) =>
    maxRemovals &&
    mayBeLess(maxRemovals, fleet.maxRemovals) && { maxRemovals: leastOf(fleet.maxRemovals, maxRemovals) },
};

/** A strategy's fields, with those of its type's block among them. */
export function fieldsOf(written: RolloutStrategy = {}): [name: string, value: unknown][] {
  const { type, all, progressive, progressivePerGroup, manualPerGroup, ...rest } = written;
  const fields = Object.entries({
    type,
    ...(all ?? progressive ?? progressivePerGroup ?? manualPerGroup),
    ...rest,
  });
  return fields.filter(([, value]) => value !== undefined);
}

/** @returns Also the names of the policy's fields that count. */
export function tighten(
  fleet: Strategy,
  own: Strategy,
  groups: OwnGroups,
): { strategy: Strategy; counted: Set<string> } {
  const counted = new Set<string>();
  let strategy = fleet;
  for (const [name] of fieldsOf(own.written)) {
    const change = Object.hasOwn(RULES, name) && RULES[name]?.(strategy, own, groups);
    if (!change) continue;
    strategy = { ...strategy, ...change };
    counted.add(name);
  }
  return { strategy, counted };
}
