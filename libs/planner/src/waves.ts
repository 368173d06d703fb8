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

/**
 * Orders clusters into waves. Empty groups stay in place, so that a cluster that dropped out can keep its own.
 *
 * @param stages Further names that the strategy may use.
 */
export function cutWaves(
  strategy: Strategy,
  placements: readonly PlacementGroups[],
  stages: readonly string[] = [],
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
  const problems = placements.length === 0 ? [] : findProblems(strategy, pieces, waves, stages);
  return { waves, blockers: [...problems.map(misconfigured), ...tooManyWaves(waves)] };
}

/** Whether a list of group and wave names takes in this wave. No list takes in all. */
export function covers(names: readonly string[] | undefined, wave: WaveName): boolean {
  return names === undefined || names.includes(wave.name) || names.includes(wave.group);
}

/** Whether the wave of this name was cut from the group. */
export function isInGroup(wave: string | undefined, group: string): boolean {
  return wave === group || (wave?.split('/').includes(group) ?? false);
}

export function openingFor(
  wave: WaveName,
  { windows, ownWindows, freezes }: Strategy,
  nowMs: number,
): Opening {
  const covering = (list: readonly Window[]): Window[] => list.filter(({ groups }) => covers(groups, wave));
  const opening = openingAt(covering(windows), covering(freezes), nowMs);
  if (ownWindows.length === 0) return opening;
  // It is closed for at least as long as either is. Whether the other is open by then shows at that time.
  const both = [opening, openingAt(covering(ownWindows), [], nowMs)].sort((a, b) => a.untilMs - b.untilMs);
  return both.findLast(({ open }) => !open) ?? both[0] ?? opening;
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

function findProblems(
  strategy: Strategy,
  pieces: readonly Piece[],
  waves: readonly WaveCut[],
  stages: readonly string[],
): string[] {
  const groups = [...new Set([...stages, ...waves.map(({ group }) => group)])];
  const known = `The groups are ${listOf(groups, 10)}`;
  const problems = strategy.mandatory
    .filter(
      (entry) => !stages.includes(entry.groupName ?? '') && !pieces.some((piece) => isNamed(piece, entry)),
    )
    .map(
      ({ groupName, groupIndex }) =>
        `Mandatory group ${groupName ?? `index ${groupIndex}`} is unknown. ${known}`,
    );
  // A misspelt name would otherwise leave its gate open.
  for (const name of new Set(groupsNamedBy(strategy))) {
    if (!stages.includes(name) && !waves.some((wave) => covers([name], wave))) {
      problems.push(`The strategy names group ${name}, which is unknown. ${known}`);
    }
  }
  return problems;
}

export function tooManyWaves(waves: readonly WaveCut[]): Blocker[] {
  const count = waves.filter(({ clusters }) => clusters.length > 0).length;
  const message =
    `The placements give ${count} waves and the limit is ${ROLLOUT_LIMITS.waves}. ` +
    'Raise clustersPerDecisionGroup, or use Progressive with larger groups';
  return count > ROLLOUT_LIMITS.waves ? [misconfigured(message)] : [];
}

function misconfigured(message: string): Blocker {
  return { reason: 'Misconfigured', message };
}
