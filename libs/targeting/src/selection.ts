import { APPS_GROUP, CLUSTER_GROUP, digest } from '#api';
import type { ManagedCluster, ManagedClusterSet, Placement, PlacementBinding, PlacementRule } from '#api';
import { isScheduledElsewhere, readDecisions, wouldGroup, wouldSelect } from '#placement';
import { restGroupOf, type Blocker, type PlacementGroups } from '#planner';
import { isReachable } from './availability.js';
import type { HubObjects } from './hub-objects.js';

/** What one Placement or PlacementRule has chosen. */
export interface Selection extends PlacementGroups {
  kind: 'Placement' | 'PlacementRule';
  exists: boolean;
  clusters: ReadonlySet<string>;
  /** Clusters that it would choose if they were reachable and available. */
  offline: ReadonlySet<string>;
  /** Why its choice cannot be trusted to be whole. */
  problem?: Blocker;
  /** The cluster sets that it draws on. */
  clusterSets: readonly string[];
  /** A digest of all that people write to say whom it chooses. */
  terms: string;
  /** The group that it would put the cluster in. */
  groupOf(cluster: ManagedCluster): string;
  /** Whether the cluster meets its terms, also through the named sets that are no longer bound. */
  wants(cluster: ManagedCluster, formerSets?: readonly string[]): boolean;
}

/** Undefined for a reference whose kind and group disagree, which makes its binding inert. */
export function readSelection(
  objects: HubObjects,
  namespace: string,
  { apiGroup, kind, name }: PlacementBinding['placementRef'],
): Selection | undefined {
  if (apiGroup !== (kind === 'Placement' ? CLUSTER_GROUP : APPS_GROUP)) return undefined;
  const placement = kind === 'Placement' ? objects.placement(namespace, name) : undefined;
  const rule = kind === 'PlacementRule' ? objects.placementRule(namespace, name) : undefined;
  const choice =
    (placement && fromPlacement(objects, placement)) ??
    (rule && fromRule(objects, rule)) ??
    missing(kind, name);
  // A decision may outlive its cluster for a moment.
  const groups = choice.groups.map((group) => ({
    ...group,
    clusters: group.clusters.filter((cluster) => objects.cluster(cluster)),
  }));
  const clusters = new Set(groups.flatMap((group) => group.clusters));
  const offline = objects
    .clusters()
    .filter(
      (cluster) => !clusters.has(cluster.metadata.name) && !isReachable(cluster) && choice.wants(cluster),
    )
    .map(({ metadata }) => metadata.name);
  return {
    ...choice,
    kind,
    name,
    exists: Boolean(placement ?? rule),
    groups,
    clusters,
    offline: new Set(offline),
    terms: digest([
      kind,
      name,
      (placement ?? rule)?.spec,
      choice.clusterSets.toSorted().map((set) => [set, objects.clusterSet(set)?.spec]),
    ]),
    groupOf: (cluster) => (placement && wouldGroup(placement, cluster)) ?? restGroupOf({ ...choice, name }),
  };
}

type Choice = Pick<Selection, 'groups' | 'declaredGroups' | 'problem' | 'clusterSets' | 'wants'>;

const NOTHING: Choice = { groups: [], declaredGroups: [], clusterSets: [], wants: () => false };

function missing(kind: string, name: string): Choice {
  const message = `${kind} ${name} is bound but does not exist. Create it, or delete the binding`;
  return { ...NOTHING, problem: { reason: 'Misconfigured', message } };
}

function decided(
  objects: HubObjects,
  placement: Placement | PlacementRule,
): Omit<Choice, 'clusterSets' | 'wants'> {
  const { name, namespace = '' } = placement.metadata;
  const builtin = objects.builtinPlacement;
  const { problem, ...groups } = readDecisions(placement, objects.decisions(namespace, name), { builtin });
  const reason = problem?.reason === 'HalfWritten' ? 'WaitingForPlacement' : 'Misconfigured';
  const keepsReplicas = reason === 'WaitingForPlacement' && builtin && !isScheduledElsewhere(placement);
  return { ...groups, problem: problem && { reason, message: problem.message, keepsReplicas } };
}

function fromRule(objects: HubObjects, rule: PlacementRule): Choice {
  return { ...decided(objects, rule), clusterSets: [], wants: (cluster) => wouldSelect(rule, cluster, []) };
}

function fromPlacement(objects: HubObjects, placement: Placement): Choice {
  const { namespace = '' } = placement.metadata;
  const named = placement.spec.clusterSets ?? [];
  const isWanted = (set: string): boolean => named.length === 0 || named.includes(set);
  const setsOf = (names: readonly string[]): ManagedClusterSet[] =>
    names.filter(isWanted).map((set) => objects.clusterSet(set) ?? standIn(set));
  const bound = objects.clusterSetBindings(namespace).map(({ metadata }) => metadata.name);
  const clusterSets = bound.filter((set) => isWanted(set) && objects.clusterSet(set));
  const sets = setsOf(clusterSets);
  return {
    ...decided(objects, placement),
    clusterSets,
    wants: (cluster, formerSets) => wouldSelect(placement, cluster, formerSets ? setsOf(formerSets) : sets),
  };
}

/** Who belonged to a deleted set is unknown, so everyone may have. That keeps replicas rather than losing them. */
function standIn(name: string): ManagedClusterSet {
  return {
    apiVersion: `${CLUSTER_GROUP}/v1beta2`,
    kind: 'ManagedClusterSet',
    metadata: { name },
    spec: { clusterSelector: { selectorType: 'LabelSelector', labelSelector: {} } },
  };
}
