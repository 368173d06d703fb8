import { compareNames, parseQuantity } from '#api';
import type { ManagedCluster, PlacementDecision, PlacementSpec, Prioritizer } from '#api';
import { clustersIn } from './fleet.js';
import { Misconfigured } from './misconfigured.js';
import type { AddOnScores } from './scores.js';

export interface RankingInput {
  clusters: readonly ManagedCluster[];
  selectedNow: ReadonlySet<string>;
  /** The decisions of every other Placement on the hub. */
  otherDecisions: readonly PlacementDecision[];
  scores: AddOnScores;
}

/** Prepares to score clusters, each from -100 to 100. */
type Scorer = (input: RankingInput) => (cluster: ManagedCluster) => number;

const steady: Scorer =
  ({ selectedNow }) =>
  ({ metadata }) =>
    selectedNow.has(metadata.name) ? 100 : 0;

const balance: Scorer = ({ otherDecisions }) => {
  const counts = new Map<string, number>();
  let most = 0;
  for (const name of otherDecisions.flatMap(clustersIn)) {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    most = Math.max(most, count);
  }
  return ({ metadata }) => {
    const count = counts.get(metadata.name);
    return count === undefined ? 100 : 2 * Math.trunc(100 * (0.5 - count / most));
  };
};

function byAllocatable(resource: string): Scorer {
  return ({ clusters }) => {
    const amounts = clusters.flatMap((cluster) => allocatable(cluster, resource) ?? []);
    const least = amounts.reduce((a, b) => Math.min(a, b), Infinity);
    const most = amounts.reduce((a, b) => Math.max(a, b), -Infinity);
    return (cluster) => {
      const amount = allocatable(cluster, resource);
      if (amount === undefined) return 0;
      return most === least ? 100 : Math.trunc(((amount - least) / (most - least) - 0.5) * 2 * 100);
    };
  };
}

export function allocatable(cluster: ManagedCluster, resource: string): number | undefined {
  const billionths = parseQuantity(cluster.status?.allocatable?.[resource] ?? '');
  return billionths === undefined ? undefined : Number(billionths) / 1e9;
}

const BUILT_IN = new Map<string, Scorer>([
  ['Steady', steady],
  ['Balance', balance],
  ['ResourceAllocatableCPU', byAllocatable('cpu')],
  ['ResourceAllocatableMemory', byAllocatable('memory')],
]);

/** Sorts clusters, the best first and ties by name. */
export type Ranking = (input: RankingInput) => ManagedCluster[];

/** Throws `Misconfigured`. */
export function compileRanking({ prioritizerPolicy }: PlacementSpec): Ranking {
  const mode = prioritizerPolicy?.mode || 'Additive';
  if (mode !== 'Additive' && mode !== 'Exact') {
    throw new Misconfigured('spec.prioritizerPolicy.mode', `"${mode}" is not a mode; use Additive or Exact`);
  }
  const terms = new Map<string, { scorer: Scorer; weight: number }>();
  if (mode === 'Additive') {
    terms.set('Steady', { scorer: steady, weight: 1 }).set('Balance', { scorer: balance, weight: 1 });
  }
  prioritizerPolicy?.configurations?.forEach(({ scoreCoordinate, weight = 1 }, index) => {
    const { type, builtIn = '', addOn } = scoreCoordinate;
    const id = type === 'AddOn' ? `${addOn?.resourceName}/${addOn?.scoreName}` : builtIn;
    const field = `spec.prioritizerPolicy.configurations[${index}].scoreCoordinate`;
    if (weight === 0) terms.delete(id);
    else terms.set(id, { scorer: scorerOf(scoreCoordinate, field), weight });
  });

  return (input) => {
    const prepared = [...terms.values()].map(({ scorer, weight }) => ({ score: scorer(input), weight }));
    return input.clusters
      .map((cluster) => ({
        cluster,
        total: prepared.reduce((sum, { score, weight }) => sum + weight * score(cluster), 0),
      }))
      .sort((a, b) => b.total - a.total || compareNames(a.cluster.metadata.name, b.cluster.metadata.name))
      .map(({ cluster }) => cluster);
  };
}

function scorerOf({ type, builtIn = '', addOn }: Prioritizer['scoreCoordinate'], field: string): Scorer {
  if (type === 'AddOn') {
    if (!addOn) throw new Misconfigured(field, 'type AddOn needs addOn.resourceName and addOn.scoreName');
    return ({ scores }) =>
      ({ metadata }) =>
        scores.read(metadata.name, addOn.resourceName).find(({ name }) => name === addOn.scoreName)?.value ??
        0;
  }
  const scorer = BUILT_IN.get(builtIn);
  if (scorer) return scorer;
  throw new Misconfigured(
    `${field}.builtIn`,
    `"${builtIn}" is not one of ${[...BUILT_IN.keys()].join(', ')}`,
  );
}
