import {
  digest,
  parseDurationMs,
  selectorProblem,
  STRATEGY_BLOCKS,
  STRATEGY_TYPES,
  WAITING_MODES,
} from '#api';
import type { FleetStage, LabelSelector, RolloutCheck, RolloutRecord, RolloutStrategy } from '#api';
import type { RolloutWindow, StrategyType } from '#api';
import { healthProblem } from '#health';
import { parseCount, resolveCount, type Count } from './count.js';
import { windowProblem, type Window } from './windows.js';

export type WaitingMode = NonNullable<RolloutStrategy['waitingClusters']>;
export type MandatoryGroup = { groupName?: string; groupIndex?: number };
export type Check = RolloutCheck & {
  intervalMs: number;
  initialDelayMs: number;
  /** A digest of what it measures. */ definition: string;
};

/** What is stated for some waves. With no `groups` it is for all. */
export interface GroupSetting {
  groups?: readonly string[];
  soakMs?: number;
  deadlineMs?: number;
  maxFailures?: Count;
  maxConcurrency?: Count;
  approvals?: number;
}

/** A `rolloutStrategy` with its defaults filled in and its texts parsed. */
export interface Strategy {
  type: StrategyType;
  /** False when there is no `rolloutStrategy` at all. */
  given: boolean;
  /** False when All applies only because no type is given. */
  explicit: boolean;
  /** Why the strategy makes no sense. It then releases nothing. */
  problem?: string;
  soakMs: number;
  /** Infinity for None. */
  deadlineMs: number;
  /** The deadline is a `timeout`: past it, the rollout moves on whatever happened. */
  movesOn: boolean;
  maxFailures: Count;
  maxConcurrency: Count;
  mandatory: readonly MandatoryGroup[];
  waitingClusters: WaitingMode;
  rollsBack: boolean;
  undoes: boolean;
  ignored?: LabelSelector;
  requireApproval: readonly string[];
  windows: readonly Window[];
  freezes: readonly Window[];
  checks: readonly Check[];
  stagedRemoval: boolean;
  maxRemovals?: Count;
  /** These replace the block's values. Ask `pacingOf`. */
  groupSettings: readonly GroupSetting[];
  /** What replicas carry, but for a wave's own soak. */
  written: RolloutStrategy | undefined;
  /** The rest is set only under a FleetStrategy. */
  fleet?: NonNullable<RolloutRecord['fleetStrategy']>;
  stages?: readonly FleetStage[];
  /** The policy's own settings, which count only where they are stricter. */
  tighter: readonly GroupSetting[];
  /** The policy's own windows. A release must be inside one of these too. */
  ownWindows: readonly Window[];
  /** Under Progressive, a wave opens only once the one before it has passed. */
  waveByWave?: boolean;
  /** The policy's own type is ManualPerGroup: every wave needs approval but these, and mandatory ones. */
  approvesAllBut?: readonly string[];
}

const DEFAULTS: Strategy = {
  type: 'All',
  given: false,
  explicit: false,
  soakMs: 0,
  deadlineMs: Infinity,
  movesOn: false,
  maxFailures: { clusters: 0 },
  maxConcurrency: { clusters: 1 },
  mandatory: [],
  waitingClusters: 'Inform',
  rollsBack: false,
  undoes: true,
  requireApproval: [],
  windows: [],
  freezes: [],
  checks: [],
  stagedRemoval: false,
  groupSettings: [],
  written: undefined,
  tighter: [],
  ownWindows: [],
};

const DEFAULT_CHECK_INTERVAL = '30s';
const MIN_CHECK_INTERVAL_MS = 1000;

class StrategyProblem extends Error {}

function refuse(field: string, reason: string): never {
  throw new StrategyProblem(`spec.rolloutStrategy.${field}: ${reason}`);
}

/** Trusts nothing, since an older CRD lets anything through. A mistake never falls back to All. */
export function readStrategy(given: RolloutStrategy | undefined): Strategy {
  try {
    return given ? parse(given) : DEFAULTS;
  } catch (error) {
    const problem = error instanceof StrategyProblem ? error.message : 'spec.rolloutStrategy: is malformed';
    return { ...closedBy(problem, given), written: given };
  }
}

/** What stands in for a strategy that makes no sense. */
export function closedBy(problem: string, given: RolloutStrategy | undefined): Strategy {
  const closed = { type: 'ManualPerGroup', waitingClusters: 'KeepPrevious', undoes: false } as const;
  const stagedRemoval = (given?.removal ?? 'Immediate') !== 'Immediate';
  return { ...DEFAULTS, ...closed, given: true, explicit: true, stagedRemoval, problem };
}

function parse(given: RolloutStrategy): Strategy {
  const type = oneOf('type', given.type, STRATEGY_TYPES);
  for (const other of STRATEGY_TYPES) {
    if (other !== type && given[STRATEGY_BLOCKS[other]] !== undefined) {
      refuse(STRATEGY_BLOCKS[other], `this block needs type: ${other}; change the type or rename the block`);
    }
  }
  const strategy: Strategy = {
    ...DEFAULTS,
    ...pacing(STRATEGY_BLOCKS[type], given[STRATEGY_BLOCKS[type]] ?? {}),
    ...gates(given),
    type,
    written: given,
    groupSettings: groupSettings(given),
    given: true,
    explicit: given.type !== undefined,
    stagedRemoval: oneOf('removal', given.removal, ['Immediate', 'Staged']) === 'Staged',
    waitingClusters: oneOf('waitingClusters', given.waitingClusters, WAITING_MODES),
    rollsBack: oneOf('onFailure', given.onFailure, ['Halt', 'Rollback']) === 'Rollback',
    undoes: oneOf('undo', given.undo, ['Reverse', 'None']) === 'Reverse',
    ignored: ignoredClusters(given.ignoreClusterRolloutStatus),
  };
  const unsound = healthProblem(given.health);
  if (unsound) throw new StrategyProblem(`spec.rolloutStrategy.${unsound}`);
  if (strategy.rollsBack && (strategy.movesOn || strategy.deadlineMs === Infinity)) {
    refuse('onFailure', "Rollback needs a progressDeadline in the type's block");
  }
  if (strategy.movesOn && strategy.groupSettings.some((each) => each.deadlineMs ?? each.maxFailures)) {
    refuse('groupSettings', "progressDeadline and maxFailures cannot stand beside the block's timeout");
  }
  if (type === 'All' && groupsNamedBy(strategy).length + strategy.mandatory.length > 0) {
    refuse(
      'type',
      'All has no groups for approvals, settings, windows or checks to name; choose another type',
    );
  }
  return strategy;
}

/** Every group or wave name that a gate refers to. */
export function groupsNamedBy(strategy: Strategy): string[] {
  const { requireApproval, windows, ownWindows, freezes, checks, groupSettings, tighter } = strategy;
  const entries = [...windows, ...ownWindows, ...freezes, ...checks, ...groupSettings, ...tighter];
  return [...requireApproval, ...entries.flatMap(({ groups }) => groups ?? [])];
}

function groupSettings({ groupSettings: entries = [] }: RolloutStrategy): GroupSetting[] {
  return entries.map((entry, index) => {
    const field = `groupSettings[${index}]`;
    const { name, approvals } = entry;
    if (!name) refuse(`${field}.name`, "is missing; give a group's or a wave's name");
    if (entries.findIndex((other) => other.name === name) !== index)
      refuse(`${field}.name`, `"${name}" is listed twice; merge the two`);
    if (approvals !== undefined && !(Number.isInteger(approvals) && approvals > 0))
      refuse(`${field}.approvals`, `"${approvals}" is not a whole number from 1`);
    return { groups: [name], ...stated(field, entry), approvals };
  });
}

type Block = NonNullable<RolloutStrategy['progressive']>;

/** Only what is written, with no defaults. */
function stated(field: string, block: Block): GroupSetting {
  const { minSuccessTime: soak, progressDeadline: deadline, maxFailures, maxConcurrency } = block;
  const setting = {
    soakMs: soak === undefined ? undefined : duration(`${field}.minSuccessTime`, soak, 0),
    deadlineMs: deadline === undefined ? undefined : limit(`${field}.progressDeadline`, deadline),
    maxFailures: maxFailures === undefined ? undefined : count(`${field}.maxFailures`, maxFailures),
    maxConcurrency:
      maxConcurrency === undefined ? undefined : count(`${field}.maxConcurrency`, maxConcurrency),
  };
  if (setting.maxConcurrency && resolveCount(setting.maxConcurrency, 1) === 0)
    refuse(`${field}.maxConcurrency`, 'must be at least 1 or 1%');
  return setting;
}

function pacing(name: string, block: Block): Partial<Strategy> {
  const { timeout, progressDeadline, mandatoryDecisionGroups: mandatory = [] } = block;
  const movesOn = timeout !== undefined;
  if (movesOn && (progressDeadline !== undefined || block.maxFailures !== undefined)) {
    refuse(`${name}.timeout`, 'cannot stand beside progressDeadline or maxFailures; remove one or the other');
  }
  if (mandatory.some(({ groupName, groupIndex = -1 }) => !groupName && groupIndex < 0)) {
    refuse(`${name}.mandatoryDecisionGroups`, 'each entry needs a groupName, or a groupIndex from 0');
  }
  const { soakMs, deadlineMs, maxFailures, maxConcurrency } = stated(name, block);
  return {
    soakMs: soakMs ?? DEFAULTS.soakMs,
    deadlineMs: movesOn ? limit(`${name}.timeout`, timeout) : (deadlineMs ?? DEFAULTS.deadlineMs),
    movesOn,
    maxFailures: maxFailures ?? DEFAULTS.maxFailures,
    maxConcurrency: maxConcurrency ?? DEFAULTS.maxConcurrency,
    mandatory,
  };
}

function gates(given: RolloutStrategy): Partial<Strategy> {
  const checks = (given.checks ?? []).map((check, index) => {
    const field = `checks[${index}]`;
    if (!check.prometheus === !check.http) refuse(field, 'needs exactly one of prometheus and http');
    if (given.checks?.findIndex(({ name }) => name === check.name) !== index) {
      refuse(`${field}.name`, `"${check.name}" is used twice; rename one`);
    }
    if (!Number.isInteger(check.failureLimit ?? 0) || (check.failureLimit ?? 0) < 0)
      refuse(`${field}.failureLimit`, `"${check.failureLimit}" is not a whole number from 0`);
    const interval = check.interval ?? DEFAULT_CHECK_INTERVAL;
    const definition = digest([check.prometheus, check.http]).slice(0, 8);
    return {
      ...check,
      definition,
      initialDelayMs: duration(`${field}.initialDelay`, check.initialDelay ?? '0', 0),
      intervalMs: duration(`${field}.interval`, interval, MIN_CHECK_INTERVAL_MS),
    };
  });
  return {
    checks,
    requireApproval: given.requireApproval ?? [],
    windows: (given.windows ?? []).map((entry, index) => window(`windows[${index}]`, entry)),
    freezes: (given.freezes ?? []).map((entry, index) => window(`freezes[${index}]`, entry)),
    maxRemovals: given.maxRemovals === undefined ? undefined : count('maxRemovals', given.maxRemovals),
  };
}

function window(field: string, given: RolloutWindow): Window {
  const { schedule, timeZone = 'UTC', groups } = given;
  const parsed = { schedule, timeZone, groups, durationMs: duration(`${field}.duration`, given.duration, 1) };
  const problem = windowProblem(parsed);
  if (problem) throw new StrategyProblem(`spec.rolloutStrategy.${field}.${problem}`);
  return parsed;
}

/** An empty selector would ignore the whole fleet and so open every gate. It is taken as no selector. */
function ignoredClusters(selector: LabelSelector | undefined): LabelSelector | undefined {
  const problem = selectorProblem(selector);
  if (problem) refuse('ignoreClusterRolloutStatus', problem);
  const terms = Object.keys(selector?.matchLabels ?? {}).length + (selector?.matchExpressions?.length ?? 0);
  return terms > 0 ? selector : undefined;
}

/** The first choice is the default. */
function oneOf<T extends string>(field: string, value: T | undefined, choices: readonly [T, ...T[]]): T {
  if (value === undefined) return choices[0];
  return choices.includes(value) ? value : refuse(field, `"${value}" is not one of ${choices.join(', ')}`);
}

function duration(field: string, text: string, leastMs: number): number {
  const ms = parseDurationMs(String(text));
  if (ms === undefined) refuse(field, `"${text}" is not a duration; write it like 90s or 1h30m`);
  return ms >= leastMs ? Math.ceil(ms) : refuse(field, `"${text}" is too short; use at least ${leastMs}ms`);
}

function limit(field: string, text: string): number {
  return text === 'None' ? Infinity : duration(field, text, 1);
}

function count(field: string, value: number | string): Count {
  return parseCount(value) ?? refuse(field, `"${value}" is not a count from 0 or a percentage up to 100%`);
}
