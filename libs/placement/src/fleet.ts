import { isKind, KINDS, LABELS } from '#api';
import type {
  AddOnPlacementScore,
  KubeObject,
  ManagedCluster,
  ManagedClusterSet,
  ManagedClusterSetBinding,
  PlacementDecision,
  Resource,
} from '#api';
import { BUILT_IN_SETS } from './cluster-sets.js';

/** What scheduling reads. Lists may span namespaces. */
export interface Fleet {
  clusters: readonly ManagedCluster[];
  sets: readonly ManagedClusterSet[];
  bindings: readonly ManagedClusterSetBinding[];
  /** The decisions that exist now, of every Placement. They steady and balance a choice among clusters. */
  decisions?: readonly PlacementDecision[];
  scores?: readonly AddOnPlacementScore[];
}

/** The fleet that a hub would see if it held these objects, with the sets that it makes by itself. */
export function fleetOf(objects: readonly KubeObject[]): Required<Fleet> {
  const all = <T extends KubeObject>(resource: Resource): T[] =>
    objects.filter((object): object is T => isKind(object, resource));
  const sets = all<ManagedClusterSet>(KINDS.ManagedClusterSet);
  const declared = new Set(sets.map((set) => set.metadata.name));
  return {
    clusters: all(KINDS.ManagedCluster),
    sets: [...sets, ...BUILT_IN_SETS.filter((set) => !declared.has(set.metadata.name))],
    bindings: all(KINDS.ManagedClusterSetBinding),
    decisions: all(KINDS.PlacementDecision),
    scores: all(KINDS.AddOnPlacementScore),
  };
}

export function isDecisionOf(placement: KubeObject, { metadata }: PlacementDecision): boolean {
  return (
    metadata.namespace === placement.metadata.namespace &&
    metadata.labels?.[LABELS.placement] === placement.metadata.name
  );
}

export function clustersIn(decision: PlacementDecision): string[] {
  return decision.status?.decisions?.map(({ clusterName }) => clusterName) ?? [];
}
