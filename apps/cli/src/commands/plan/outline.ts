import { matchesSelector, type StrategyType } from '#api';
import { covers, emptyGroups, openingFor, pacingAmong, shortestDurationMs } from '#planner';
import type { Strategy, WaveCut } from '#planner';
import { Restraints, type HubObjects, type RolloutContent } from '#targeting';
import { obstacles, risks, type Finding } from './findings.js';
import { holdsOn, type Hold } from './holds.js';
import { templateFindings } from './template-findings.js';

export interface WaveOutline {
  name: string;
  group: string;
  clusters: string[];
  mandatory: boolean;
  soakSeconds: number;
  /** How many different people must approve it. */
  approvals: number;
  /** What stands before it or runs with it, in words. */
  gates: string[];
}

export interface Outline {
  /** Of the PolicyRollout. */
  name: string;
  namespace: string;
  owner: { kind: string; name: string };
  strategy: StrategyType;
  /** The one that governs it, and where each setting comes from. */
  fleetStrategy?: Strategy['fleet'];
  waves: WaveOutline[];
  /** The cluster that goes first and alone, because the change reaches none of the first stage. */
  alone?: string;
  heldBy: Hold[];
  /** If every cluster complies at once, and no approval, window, freeze or dependency holds anything up. */
  shortestSeconds: number;
  /** Errors too. */
  warnings: Finding[];
}

export interface Setting {
  objects: HubObjects;
  startMs: number;
  /** Check the templates of every cluster's copy, and not of one alone. */
  thorough: boolean;
}

/** @param only The clusters that get the change, if not all do. */
export async function outline(
  content: RolloutContent,
  { objects, startMs, thorough }: Setting,
  only?: ReadonlySet<string>,
): Promise<Outline> {
  const { name, namespace, owner, strategy, waves: all } = content.rollout;
  const restraints = new Restraints(objects, namespace, startMs);
  const members = [...content.members];
  const isEnforced = (cluster: string): boolean =>
    members.some(
      ([policy, { copies }]) => copies.get(cluster)?.enforces && !restraints.exceptionOn(policy, cluster),
    );
  const waves = narrowed(all, (cluster) => only?.has(cluster) ?? true);
  const enforced = narrowed(waves, isEnforced);
  const labelsOf = (cluster: string): Record<string, string> | undefined =>
    objects.cluster(cluster)?.metadata.labels;
  const awaited = narrowed(
    enforced,
    (cluster) => !strategy.ignored || !matchesSelector(strategy.ignored, labelsOf(cluster)),
  );
  const alone = scoutOf(awaited, strategy, restraints);
  const clusters = waves.flatMap((wave) => wave.clusters);
  const total = all.reduce((sum, wave) => sum + wave.clusters.length, 0);
  const shortestMs = clusters.length > 0 ? shortestDurationMs(strategy, splitOff(alone, enforced), total) : 0;
  return {
    name,
    namespace,
    owner: { kind: owner.kind, name: owner.metadata.name },
    strategy: strategy.type,
    fleetStrategy: strategy.fleet,
    waves: waves.map((wave) => {
      const { soakMs, approvals } = pacingAmong(wave, emptyGroups(all), strategy);
      const isGated = enforced.some((each) => each.name === wave.name);
      const isExcepted = wave.clusters.every((cluster) =>
        members.every(([policy]) => restraints.exceptionOn(policy, cluster)),
      );
      return {
        name: wave.name,
        group: wave.group,
        clusters: wave.clusters,
        mandatory: wave.mandatory,
        soakSeconds: soakMs / 1000,
        approvals: isGated ? approvals : 0,
        gates: isGated
          ? gatesOf(wave, approvals, strategy, startMs)
          : [isExcepted ? 'excepted' : 'informs at once'],
      };
    }),
    alone,
    heldBy: holdsOn(clusters, content, objects, { startMs, endMs: startMs + shortestMs }),
    shortestSeconds: shortestMs / 1000,
    warnings: [
      ...obstacles(content, objects, restraints),
      ...risks(content, enforced, awaited),
      ...(await templateFindings(content, thorough)),
    ],
  };
}

/** A staged removal goes by the waves that its clusters were in, under the strategy that applies now. */
export function removalWaves(
  was: RolloutContent,
  { rollout: { strategy } }: RolloutContent,
  pruning: ReadonlySet<string>,
  startMs: number,
): WaveOutline[] {
  const all = strategy.stagedRemoval ? was.rollout.waves : [];
  return narrowed(all, (cluster) => pruning.has(cluster)).map((wave) => {
    const { name, group, clusters, mandatory } = wave;
    const { soakMs, approvals } = pacingAmong(wave, emptyGroups(all), strategy);
    const gates = gatesOf(wave, approvals, strategy, startMs);
    return { name, group, clusters, mandatory, soakSeconds: soakMs / 1000, approvals, gates };
  });
}

/** Without the waves that this leaves empty. */
function narrowed(waves: readonly WaveCut[], keeps: (cluster: string) => boolean): WaveCut[] {
  return waves
    .map((wave) => ({ ...wave, clusters: wave.clusters.filter(keeps) }))
    .filter(({ clusters }) => clusters.length > 0);
}

function scoutOf(
  awaited: readonly WaveCut[],
  { stages }: Strategy,
  restraints: Restraints,
): string | undefined {
  const first = stages?.[0]?.name;
  if (first === undefined || awaited.some(({ group }) => group === first)) return undefined;
  const clusters = awaited[0]?.clusters;
  return clusters?.find((cluster) => !restraints.freezeOn(cluster)) ?? clusters?.[0];
}

function splitOff(alone: string | undefined, waves: readonly WaveCut[]): readonly WaveCut[] {
  const home = waves.find(({ clusters }) => alone !== undefined && clusters.includes(alone));
  if (!home || alone === undefined) return waves;
  return [
    { ...home, mandatory: true, clusters: [alone] },
    ...narrowed(waves, (cluster) => cluster !== alone),
  ];
}

function gatesOf(wave: WaveCut, approvals: number, strategy: Strategy, startMs: number): string[] {
  const covering = <T extends { groups?: readonly string[] }>(gates: readonly T[]): T[] =>
    gates.filter(({ groups }) => covers(groups, wave));
  const { open, certain, untilMs } = openingFor(wave, strategy, startMs);
  const windows = covering([...strategy.windows, ...strategy.ownWindows]);
  return [
    ...(wave.mandatory ? ['mandatory'] : []),
    ...(approvals > 0 ? [approvals > 1 ? `${approvals} approvals` : 'approval'] : []),
    ...windows.map(({ schedule, timeZone }) => `window "${schedule}" ${timeZone}`),
    ...covering(strategy.freezes).map(({ schedule, timeZone }) => `freeze "${schedule}" ${timeZone}`),
    ...(open ? [] : [certain ? `closed until ${new Date(untilMs).toISOString()}` : 'no opening in sight']),
    ...covering(strategy.checks).map((check) => `check ${check.name}`),
  ];
}
