import type { StrategyType } from '#api';
import {
  covers,
  describeCycle,
  emptyMandatoryGroups,
  listOf,
  needsApproval,
  openingFor,
  shortestDurationMs,
  UNGROUPED,
} from '#planner';
import type { Strategy, WaveCut } from '#planner';
import type { RolloutContent } from '#targeting';

export interface WaveOutline {
  name: string;
  group: string;
  clusters: string[];
  mandatory: boolean;
  /** What stands before it or runs with it, in words. */
  gates: string[];
}

export interface Warning {
  code:
    'NoCanary' | 'NoDeadline' | 'Ungrouped' | 'DependencyCycle' | 'Blocked' | 'NoClusters' | 'CannotRender';
  message: string;
}

export interface Outline {
  /** Of the PolicyRollout. */
  name: string;
  namespace: string;
  owner: { kind: string; name: string };
  strategy: StrategyType;
  waves: WaveOutline[];
  /** If every cluster complies at once, and no approval, window or dependency holds anything up. */
  shortestSeconds: number;
  warnings: Warning[];
}

export function outline(content: RolloutContent, startMs: number): Outline {
  const { name, namespace, owner, strategy } = content.rollout;
  const waves = content.rollout.waves.filter(({ clusters }) => clusters.length > 0);
  const enforced = waves.map((wave) => ({
    ...wave,
    clusters: wave.clusters.filter((cluster) => isEnforced(content, cluster)),
  }));
  const total = waves.reduce((sum, { clusters }) => sum + clusters.length, 0);
  return {
    name,
    namespace,
    owner: { kind: owner.kind, name: owner.metadata.name },
    strategy: strategy.type,
    waves: waves.map((wave, index) => ({
      name: wave.name,
      group: wave.group,
      clusters: wave.clusters,
      mandatory: wave.mandatory,
      gates: enforced[index]?.clusters.length ? gatesOf(wave, strategy, startMs) : ['informs at once'],
    })),
    shortestSeconds: total > 0 ? shortestDurationMs(strategy, enforced, total) / 1000 : 0,
    warnings: [...obstacles(content, total), ...risks(content, enforced)],
  };
}

function isEnforced({ members }: RolloutContent, cluster: string): boolean {
  return [...members.values()].some(({ copies }) => copies.get(cluster)?.enforces);
}

function gatesOf(wave: WaveCut, strategy: Strategy, startMs: number): string[] {
  const covering = <T extends { groups?: readonly string[] }>(gates: readonly T[]): T[] =>
    gates.filter(({ groups }) => covers(groups, wave));
  const { open, certain, untilMs } = openingFor(wave, strategy, startMs);
  return [
    ...(wave.mandatory ? ['mandatory'] : []),
    ...(needsApproval(wave, strategy) ? ['approval'] : []),
    ...covering(strategy.windows).map(({ schedule, timeZone }) => `window "${schedule}" ${timeZone}`),
    ...covering(strategy.freezes).map(({ schedule, timeZone }) => `freeze "${schedule}" ${timeZone}`),
    ...(open ? [] : [certain ? `closed until ${new Date(untilMs).toISOString()}` : 'no opening in sight']),
    ...covering(strategy.checks).map((check) => `check ${check.name}`),
  ];
}

/** What would keep the rollout from starting or ending. */
function obstacles({ rollout, cycle, members }: RolloutContent, total: number): Warning[] {
  const { waves, blockers } = rollout;
  const empty = emptyMandatoryGroups(
    waves,
    waves.filter(({ clusters }) => clusters.length > 0),
  );
  const warnings = [...blockers, ...empty].map(({ message }): Warning => ({ code: 'Blocked', message }));
  if (cycle) warnings.push({ code: 'DependencyCycle', message: describeCycle(cycle) });
  if (total === 0 && warnings.length === 0) {
    const message =
      'No cluster is placed. It takes a PlacementBinding, a Placement, a ManagedClusterSetBinding and ManagedClusters';
    warnings.push({ code: 'NoClusters', message });
  }
  for (const [policy, { copies }] of members) {
    const faulty = [...copies].filter(([, { error }]) => error);
    const names = listOf(faulty.map(([cluster]) => cluster));
    if (faulty[0])
      warnings.push({
        code: 'CannotRender',
        message: `Policy ${policy} would fail on ${names}: ${faulty[0][1].error}`,
      });
  }
  return warnings;
}

/** What would let a bad change go further, or unnoticed for longer, than its author may think. */
function risks({ rollout: { strategy } }: RolloutContent, enforced: readonly WaveCut[]): Warning[] {
  const count = enforced.reduce((sum, { clusters }) => sum + clusters.length, 0);
  const staged = strategy.type !== 'All';
  const warnings: Warning[] = [];
  if (count > 1 && strategy.mandatory.length === 0) {
    const message = staged
      ? 'No canary is guaranteed: an empty first group is skipped. Name one in mandatoryDecisionGroups'
      : `No canary: all ${count} clusters enforce a change at once. Add a rolloutStrategy with a mandatory group`;
    warnings.push({ code: 'NoCanary', message });
  }
  if (count > 0 && staged && strategy.deadlineMs === Infinity) {
    const message =
      'No deadline: one silent or NonCompliant cluster holds the rollout for ever. Set progressDeadline';
    warnings.push({ code: 'NoDeadline', message });
  }
  const ungrouped = enforced.filter(({ group }) => group === UNGROUPED).flatMap(({ clusters }) => clusters);
  if (ungrouped.length > 0) {
    warnings.push({
      code: 'Ungrouped',
      message: `In no named group, and so last in their placement: ${listOf(ungrouped, 10)}`,
    });
  }
  return warnings;
}
