import { compareNames, ROLLOUT_LIMITS } from '#api';
import type { Blocker, WaveName } from './snapshot.js';
import { groupsNamedBy, type MandatoryGroup, type Strategy } from './strategy.js';
import { openingAt, type Opening, type Window } from './windows.js';
import { listOf } from './words.js';

/** One placement's decision groups, in index order. */
export interface PlacementGroups {
  name: string;
  groups: readonly { index: number; name: string; clusters: readonly string[] }[];
  /** The groups that its spec names. One with no clusters takes no index. */
  declaredGroups: readonly string[];
}

export interface WaveCut extends WaveName {
  clusters: string[];
}

interface Piece {
  placement: string;
  group: string;
  /** For an empty group, the index that it would have taken. */
  index: number;
  clusters: readonly string[];
}

/** The name of the group that takes the clusters which no named group does. */
export const UNGROUPED = 'ungrouped';

/** Orders clusters into waves. Empty groups stay in place, so that a cluster that dropped out can keep its own. */
export function cutWaves(
  strategy: Strategy,
  placements: readonly PlacementGroups[],
): { waves: WaveCut[]; blockers: Blocker[] } {
  const pieces = placements.toSorted((a, b) => compareNames(a.name, b.name)).flatMap(piecesOf);
  if (strategy.type === 'All') {
    const clusters = [...new Set(pieces.flatMap((piece) => piece.clusters))].sort(compareNames);
    return { waves: [{ name: 'all', group: 'all', mandatory: false, clusters }], blockers: [] };
  }
  const mandatory = new Set(
    strategy.mandatory.flatMap((entry) => pieces.filter((piece) => isNamed(piece, entry))),
  );
  const names = uniqueNames(pieces);
  const taken = new Set<string>();
  const waves = [...new Set([...mandatory, ...pieces])].map((piece) => ({
    name: names.get(piece) ?? piece.group,
    group: piece.group,
    mandatory: mandatory.has(piece),
    clusters: piece.clusters.filter((name) => !taken.has(name) && taken.add(name)).sort(compareNames),
  }));
  const problems = placements.length === 0 ? [] : findProblems(strategy, pieces, waves);
  return { waves, blockers: problems.map((message) => ({ reason: 'Misconfigured', message })) };
}

/** Whether a list of group and wave names takes in this wave. No list takes in all. */
export function covers(names: readonly string[] | undefined, wave: WaveName): boolean {
  return names === undefined || names.includes(wave.name) || names.includes(wave.group);
}

/** Whether the wave of this name was cut from the group. */
export function isInGroup(wave: string | undefined, group: string): boolean {
  return wave === group || (wave?.split('/').includes(group) ?? false);
}

export function needsApproval(wave: WaveName, { type, requireApproval }: Strategy): boolean {
  return (type === 'ManualPerGroup' && !wave.mandatory) || covers(requireApproval, wave);
}

export function openingFor(wave: WaveName, { windows, freezes }: Strategy, nowMs: number): Opening {
  const covering = (list: readonly Window[]): Window[] => list.filter(({ groups }) => covers(groups, wave));
  return openingAt(covering(windows), covering(freezes), nowMs);
}

/** The group of the clusters that no named one takes. With no named ones, it has its placement's name. */
export function restGroupOf({ name: placement, groups, declaredGroups }: PlacementGroups): string {
  return declaredGroups.length > 0 || groups.some(({ name }) => name) ? UNGROUPED : placement;
}

function piecesOf(decided: PlacementGroups): Piece[] {
  const { name: placement, groups, declaredGroups } = decided;
  const rest = restGroupOf(decided);
  const pieces = groups
    .filter(({ clusters }) => clusters.length > 0)
    .map(({ name, index, clusters }) => ({ placement, group: name || rest, index, clusters }));
  let position = 0;
  for (const group of [...declaredGroups, rest]) {
    const last = pieces.findLastIndex((piece) => piece.group === group);
    if (last >= 0) {
      position = last + 1;
    } else {
      const index = pieces.slice(0, position).filter(({ clusters }) => clusters.length > 0).length;
      pieces.splice(position++, 0, { placement, group, index, clusters: [] });
    }
  }
  return pieces;
}

/** An index also names the empty group that would have had it, which then blocks as having no members. */
function isNamed(piece: Piece, { groupName, groupIndex = 0 }: MandatoryGroup): boolean {
  if (groupName) return piece.group === groupName;
  if (piece.clusters.length > 0) return piece.index === groupIndex;
  return piece.index <= groupIndex && piece.group !== UNGROUPED && piece.group !== piece.placement;
}

/** `prod`; `prod/1` and `prod/2` for a group in pieces; `east/prod` where two placements have one. */
function uniqueNames(pieces: readonly Piece[]): Map<Piece, string> {
  const byGroup = new Map<string, Map<string, Piece[]>>();
  for (const piece of pieces) {
    const byPlacement = byGroup.get(piece.group) ?? new Map<string, Piece[]>();
    byPlacement.set(piece.placement, [...(byPlacement.get(piece.placement) ?? []), piece]);
    byGroup.set(piece.group, byPlacement);
  }
  const names = new Map<Piece, string>();
  for (const [group, byPlacement] of byGroup) {
    for (const [placement, siblings] of byPlacement) {
      const base = byPlacement.size > 1 ? `${placement}/${group}` : group;
      siblings.forEach((piece, at) => names.set(piece, siblings.length > 1 ? `${base}/${at + 1}` : base));
    }
  }
  return names;
}

function findProblems(strategy: Strategy, pieces: readonly Piece[], waves: readonly WaveCut[]): string[] {
  const groups = [...new Set(waves.map(({ group }) => group))];
  const known = `The groups are ${listOf(groups, 10)}`;
  const problems = strategy.mandatory
    .filter((entry) => !pieces.some((piece) => isNamed(piece, entry)))
    .map(
      ({ groupName, groupIndex }) =>
        `Mandatory group ${groupName ?? `index ${groupIndex}`} is unknown. ${known}`,
    );
  // A misspelt name would otherwise leave its gate open.
  for (const name of new Set(groupsNamedBy(strategy))) {
    if (!waves.some((wave) => covers([name], wave))) {
      problems.push(`The strategy names group ${name}, which is unknown. ${known}`);
    }
  }
  const count = waves.filter(({ clusters }) => clusters.length > 0).length;
  if (count > ROLLOUT_LIMITS.waves) {
    problems.push(
      `The placements give ${count} waves and the limit is ${ROLLOUT_LIMITS.waves}. ` +
        'Raise clustersPerDecisionGroup, or use Progressive with larger groups',
    );
  }
  return problems;
}
