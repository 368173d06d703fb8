import { LIMITS } from '#api';
import { Meter } from '#cel';
import type { ManagedCluster, PlacementSpec } from '#api';
import { compileClusterSelector } from './cluster-selector.js';
import { Misconfigured } from './misconfigured.js';
import { NO_SCORES } from './scores.js';

export interface DecisionGroup {
  index: number;
  /** Empty for the clusters that no declared group claims. Pieces of one group share its name. */
  name: string;
  /** Sorted by name. */
  clusters: string[];
}

const FIELD = 'spec.decisionStrategy.groupStrategy';

export interface Grouping {
  /** The position of the first declared group that claims the cluster, or -1. Throws `Misconfigured`. */
  claimant: (cluster: ManagedCluster) => number;
  /** No group that it gives is empty. Throws `Misconfigured` if there are too many. */
  cut: (selected: readonly ManagedCluster[], claimantOf: Grouping['claimant']) => DecisionGroup[];
}

/** Throws `Misconfigured`. */
export function compileGrouping(spec: PlacementSpec): Grouping {
  const { decisionGroups, clustersPerDecisionGroup } = spec.decisionStrategy?.groupStrategy ?? {};
  const sizeFor = compileGroupSize(clustersPerDecisionGroup ?? '100%');
  const declared = (decisionGroups ?? []).map(
    ({ groupName, groupClusterSelector, clusterSelector }, index) => {
      const field = `${FIELD}.decisionGroups[${index}].groupClusterSelector`;
      const selector = groupClusterSelector ?? clusterSelector;
      // Matching everything here would put the whole fleet in what may be the canary group.
      if (!selector) throw new Misconfigured(field, 'is required');
      return { name: groupName, claims: compileClusterSelector(selector, field) };
    },
  );

  const claimant: Grouping['claimant'] = (cluster) => {
    const meter = new Meter();
    return declared.findIndex(({ claims }) => claims(cluster, NO_SCORES, meter));
  };
  const cut: Grouping['cut'] = (selected, claimantOf) => {
    const named = declared.map(({ name }) => ({ name, members: [] as string[] }));
    const rest = { name: '', members: [] as string[] };
    for (const cluster of selected) (named[claimantOf(cluster)] ?? rest).members.push(cluster.metadata.name);
    const size = sizeFor(selected.length);
    const pieces = [...named, rest].flatMap(({ name, members }) =>
      chunks(members.sort(), size).map((clusters) => ({ name, clusters })),
    );
    if (pieces.length > LIMITS.groupsPerPlacement) {
      const problem = `gives ${pieces.length} groups, over the limit of ${LIMITS.groupsPerPlacement}; raise it`;
      throw new Misconfigured(`${FIELD}.clustersPerDecisionGroup`, problem);
    }
    return pieces.map((piece, index) => ({ index, ...piece }));
  };
  return { claimant, cut };
}

function compileGroupSize(setting: number | string): (selected: number) => number {
  const [, digits, percent] = /^([1-9]\d*)(%?)$/.exec(String(setting)) ?? [];
  const amount = Number(digits);
  if (digits === undefined || (percent && amount > 100)) {
    const problem = `"${setting}" is neither a positive number nor a percentage from 1% to 100%`;
    throw new Misconfigured(`${FIELD}.clustersPerDecisionGroup`, problem);
  }
  // Multiplying first keeps it exact: 7 / 100 * 100 is a hair over 7, and would round up to 8.
  return (selected) => (percent ? Math.ceil((amount * selected) / 100) : amount);
}

export function chunks<T>(items: readonly T[], size: number): T[][] {
  const result: T[][] = [];
  for (let start = 0; start < items.length; start += size) result.push(items.slice(start, start + size));
  return result;
}
