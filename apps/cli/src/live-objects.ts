import {
  KINDS,
  LABELS,
  type KubeObject,
  type PlacementDecision,
  type PlacementRule,
  type Resource,
} from '#api';
import { KubeError, type KubeClient } from '#kube';

/** The result, or undefined if the user lacks the right to read it. */
export async function ifAllowed<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (error instanceof KubeError && error.status === 403) return undefined;
    throw error;
  }
}

/** A hub whose CRDs are older has no objects of the kind. */
export function noneIfNotServed(error: unknown): KubeObject[] {
  if (error instanceof KubeError && error.status === 404) return [];
  throw error;
}

/** FleetStrategies, freezes or exceptions. Undefined if the user may not list them. */
export function readRules(
  client: KubeClient,
  resource: Resource,
  namespace?: string,
): Promise<KubeObject[] | undefined> {
  return ifAllowed(client.list(resource, { namespace }).catch(noneIfNotServed));
}

/** All that decides which policies reach which clusters, in one namespace or in all, for `hubObjectsFrom`. */
export async function readPlacingObjects(client: KubeClient, namespace?: string): Promise<KubeObject[]> {
  const [decisions, rules, clusters, ...others] = await Promise.all([
    client.list<PlacementDecision>(KINDS.PlacementDecision, { namespace }),
    client.list<PlacementRule>(KINDS.PlacementRule, { namespace }),
    ifAllowed(client.list(KINDS.ManagedCluster)),
    ifAllowed(client.list(KINDS.ManagedClusterSet)),
    ifAllowed(client.list(KINDS.ManagedClusterSetBinding, { namespace })),
    client.list(KINDS.Policy, { namespace, labelSelector: `!${LABELS.rootPolicy}` }),
    ...[KINDS.PolicySet, KINDS.PlacementBinding, KINDS.Placement].map((kind) =>
      client.list(kind, { namespace }),
    ),
  ]);
  return [decisions, rules, clusters ?? clustersNamedIn([...decisions, ...rules]), ...others].flatMap(
    (list) => list ?? [],
  );
}

/** Someone with rights in one namespace alone knows clusters only by the names in its decisions. */
function clustersNamedIn(choices: (PlacementDecision | PlacementRule)[]): KubeObject[] {
  const { apiVersion, kind } = KINDS.ManagedCluster;
  const names = choices.flatMap(
    ({ status }) => status?.decisions?.flatMap(({ clusterName }) => clusterName ?? []) ?? [],
  );
  return [...new Set(names)].map((name) => ({ apiVersion, kind, metadata: { name } }));
}
