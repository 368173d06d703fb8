import { isKind, KINDS, LABELS } from '#api';
import type {
  ChangeFreeze,
  FleetStrategy,
  KubeObject,
  ManagedCluster,
  ManagedClusterSet,
  ManagedClusterSetBinding,
  Placement,
  PlacementBinding,
  PlacementDecision,
  PlacementRule,
  Policy,
  PolicyException,
  PolicySet,
  Resource,
} from '#api';

/** The objects that decide which policy reaches which cluster: the hub's caches, a live list or files. */
export interface HubObjects {
  /** Whether Tranche wrote the decisions, and so their digest can be trusted. */
  builtinPlacement: boolean;
  /** A root, never a replica. */
  policy(namespace: string, name: string): Policy | undefined;
  policySets(namespace: string): readonly PolicySet[];
  bindings(namespace: string): readonly PlacementBinding[];
  placement(namespace: string, name: string): Placement | undefined;
  decisions(namespace: string, placement: string): readonly PlacementDecision[];
  placementRule(namespace: string, name: string): PlacementRule | undefined;
  cluster(name: string): ManagedCluster | undefined;
  clusters(): readonly ManagedCluster[];
  clusterSet(name: string): ManagedClusterSet | undefined;
  clusterSetBindings(namespace: string): readonly ManagedClusterSetBinding[];
  namespace(name: string): KubeObject | undefined;
  fleetStrategies(): readonly FleetStrategy[];
  freezes(): readonly ChangeFreeze[];
  exceptions(namespace: string): readonly PolicyException[];
}

/** From a plain list. Placements need their status and decisions in it. */
export function hubObjectsFrom(objects: readonly KubeObject[], builtinPlacement = false): HubObjects {
  function collection<T extends KubeObject>(resource: Resource): Map<string, Map<string, T>> {
    const byNamespace = new Map<string, Map<string, T>>();
    for (const object of objects) {
      if (
        !isKind(object, resource) ||
        (resource === KINDS.Policy && object.metadata.labels?.[LABELS.rootPolicy])
      )
        continue;
      const namespace = resource.namespaced ? (object.metadata.namespace ?? '') : '';
      const byName = byNamespace.get(namespace) ?? new Map<string, T>();
      byNamespace.set(namespace, byName.set(object.metadata.name, object as T));
    }
    return byNamespace;
  }
  function getter<T extends KubeObject>(
    resource: Resource,
  ): (namespace: string, name: string) => T | undefined {
    const all = collection<T>(resource);
    return (namespace, name) => all.get(namespace)?.get(name);
  }
  function lister<T extends KubeObject>(resource: Resource): (namespace: string) => T[] {
    const all = collection<T>(resource);
    return (namespace) => [...(all.get(namespace)?.values() ?? [])];
  }
  const decisions = lister<PlacementDecision>(KINDS.PlacementDecision);
  return {
    builtinPlacement,
    policy: getter(KINDS.Policy),
    policySets: lister(KINDS.PolicySet),
    bindings: lister(KINDS.PlacementBinding),
    placement: getter(KINDS.Placement),
    decisions: (namespace, placement) =>
      decisions(namespace).filter(({ metadata }) => metadata.labels?.[LABELS.placement] === placement),
    placementRule: getter(KINDS.PlacementRule),
    cluster: getter<ManagedCluster>(KINDS.ManagedCluster).bind(undefined, ''),
    clusters: lister<ManagedCluster>(KINDS.ManagedCluster).bind(undefined, ''),
    clusterSet: getter<ManagedClusterSet>(KINDS.ManagedClusterSet).bind(undefined, ''),
    clusterSetBindings: lister(KINDS.ManagedClusterSetBinding),
    namespace: getter(KINDS.Namespace).bind(undefined, ''),
    fleetStrategies: lister<FleetStrategy>(KINDS.FleetStrategy).bind(undefined, ''),
    freezes: lister<ChangeFreeze>(KINDS.ChangeFreeze).bind(undefined, ''),
    exceptions: lister(KINDS.PolicyException),
  };
}
