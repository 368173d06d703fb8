import { compareNames, enforces, isWaiting, parseReplicaName, rolloutName, type Policy } from '#api';
import { describeRestraint } from '#planner/restraints';
import { listOf } from '#planner/words';
import { Restraints, type Route, type Targeting } from '#targeting';
import { isOutOfTouch } from './cluster-state.js';
import { outlookOf } from './diffs.js';
import { previewOf } from './previews.js';
import { hasCurrentReport, objectLabel, templateReports } from './reports.js';
import type { ClusterPolicy, PolicyRoute, RolloutCluster } from './rest.js';

/** One policy on one cluster: placed there, or still there after it has left. */
export interface Placing {
  targeting: Targeting;
  policy: string;
  cluster: string;
  rollout: string;
  replica?: Policy;
}

/** Of one namespace's `policies`, and of the `replicas` that the cluster holds, by name. */
export function placingsOn(
  cluster: string,
  targeting: Targeting,
  policies: readonly string[],
  replicas: readonly Policy[],
): Placing[] {
  const held = new Map<string, Policy>();
  for (const replica of replicas) {
    const root = parseReplicaName(replica.metadata.name);
    if (root?.namespace === targeting.namespace) held.set(root.name, replica);
  }
  return [...new Set([...policies, ...held.keys()])].sort(compareNames).flatMap((policy) => {
    const replica = held.get(policy);
    const { clusters, offline } = targeting.reach(policy);
    const rollout =
      clusters.get(cluster) ?? (replica && (offline.get(cluster) ?? rolloutName('Policy', policy)));
    return rollout ? { targeting, policy, cluster, rollout, replica } : [];
  });
}

type Position = Partial<Pick<RolloutCluster, 'wave' | 'rolloutStatus'>>;

/** Why a policy reaches a cluster, why it informs or enforces there, and what the cluster reports. */
export function clusterPolicy(placing: Placing, position: Position, nowMs: number): ClusterPolicy {
  const { targeting, policy, cluster, rollout, replica } = placing;
  const routes = targeting.reach(policy).routes.filter((route) => bearsOn(route, cluster));
  const report = replica && hasCurrentReport(replica) ? replica.status : undefined;
  const preview = replica && previewOf(replica);
  const held = restraintsOn(placing, position, nowMs);
  const old = isOffline(placing);
  return {
    namespace: targeting.namespace,
    name: policy,
    rollout,
    wave: position.wave || undefined,
    routes: routes.map(routeView),
    whyPlaced: whyPlaced(placing, routes),
    remediation: replica && (enforces(replica.spec) ? 'enforce' : 'inform'),
    whyRemediation: whyRestrained(placing, routes, position, held),
    waiting: replica !== undefined && isWaiting(replica),
    rolloutStatus: position.rolloutStatus,
    ...held,
    old,
    compliant: report?.compliant,
    health: report?.health,
    healthMessage: report?.healthMessage,
    templates: replica ? templateReports(replica) : [],
    leftovers: (report?.leftovers ?? []).map((left) => ({ ...left, object: objectLabel(left.object) })),
    preview: preview && preview.state !== 'Kept' ? outlookOf([preview], old) : undefined,
  };
}

function isOffline({ targeting, cluster }: Placing): boolean {
  return isOutOfTouch(targeting.objects.cluster(cluster));
}

export function routeView({ binding, selection, set, enforce }: Route): PolicyRoute {
  return { binding, placement: selection.name, policySet: set?.metadata.name, enforces: enforce };
}

/** A restricted binding delivers nothing, so it matters only for its override. */
function bearsOn({ selection, excluded, restricted, enforce }: Route, cluster: string): boolean {
  const selected = selection.clusters.has(cluster) || selection.offline.has(cluster);
  return selected && !excluded.has(cluster) && (enforce || !restricted);
}

function whyPlaced({ targeting, policy, cluster }: Placing, routes: Route[]): string {
  const { clusters, offline } = targeting.reach(policy);
  if (offline.has(cluster)) return 'It dropped out of the placement while offline, and keeps its replica.';
  if (!clusters.has(cluster))
    return 'No binding places it here any more. Its replica has not been removed yet.';
  const ways = routes
    .filter(({ restricted }) => !restricted)
    .map(({ binding, set, selection }) => {
      const subject = set ? `PolicySet ${set.metadata.name}` : 'it';
      return `Binding ${binding} binds ${subject} to ${selection.kind} ${selection.name}.`;
    });
  return ways.join(' ');
}

type Held = Pick<ClusterPolicy, 'exception' | 'freeze'>;

/** An exception takes the cluster out of its wave. A freeze only delays its turn, or a removal. */
function restraintsOn(
  { targeting, policy, cluster, replica }: Placing,
  position: Position,
  nowMs: number,
): Held {
  const restraints = new Restraints(targeting.objects, targeting.namespace, nowMs);
  const exception = restraints.exceptionOn(policy, cluster);
  if (exception) return { exception };
  const { clusters, offline } = targeting.reach(policy);
  const isLeaving = !clusters.has(cluster) && !offline.has(cluster);
  const waits = position.rolloutStatus === 'ToApply' || replica === undefined || isWaiting(replica);
  return { freeze: waits || isLeaving ? restraints.freezeOn(cluster) : undefined };
}

function whyRestrained(
  placing: Placing,
  routes: Route[],
  position: Position,
  { exception, freeze }: Held,
): string {
  if (exception) return `${describeRestraint(exception, placing.cluster)}. Then it rejoins as a newcomer.`;
  const why = whyRemediation(placing, routes, position);
  return freeze ? `${why} ${describeRestraint(freeze, placing.cluster)}.` : why;
}

function whyRemediation(placing: Placing, routes: Route[], position: Position): string {
  const { targeting, policy, replica } = placing;
  const root = targeting.root(policy);
  if (root === undefined) return 'Its root policy is gone.';
  const { action, because } = intention(root, routes);
  const turn = position.wave ? `wave ${position.wave} is released` : 'its turn';
  if (replica === undefined) return `It has no replica here yet. It is to ${action}, because ${because}.`;
  if (isWaiting(replica))
    return `It is held at inform until ${turn}. Then it will ${action}, because ${because}.`;
  if (previewOf(replica).state !== 'Kept')
    return `It goes on with the released revision until ${turn}, and previews the next beside it.`;
  if (position.rolloutStatus === 'ToApply' || enforces(replica.spec) !== (action === 'enforce')) {
    return `It keeps an earlier revision for now. The current one will ${action}, because ${because}.`;
  }
  return isOffline(placing)
    ? `It was last told to ${action}, because ${because}. The hub cannot see whether it does.`
    : `It ${action}s, because ${because}.`;
}

function intention({ spec }: Policy, routes: Route[]): { action: 'inform' | 'enforce'; because: string } {
  const own = spec.remediationAction?.toLowerCase();
  if (enforces(spec)) {
    return {
      action: 'enforce',
      because: own ? "the policy's remediationAction is enforce" : 'a template of its own enforces',
    };
  }
  const overriding = [...new Set(routes.filter(({ enforce }) => enforce).map(({ binding }) => binding))];
  if (overriding.length > 0 && enforces({ ...spec, remediationAction: 'enforce' })) {
    return { action: 'enforce', because: `it is overridden to enforce by binding ${listOf(overriding)}` };
  }
  if (own === 'enforce' || overriding.length > 0)
    return { action: 'inform', because: 'every template is informOnly' };
  return {
    action: 'inform',
    because: own ? "the policy's remediationAction is inform" : 'no template of its own enforces',
  };
}
