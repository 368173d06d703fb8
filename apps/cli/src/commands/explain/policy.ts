import { enforces, KINDS, rolloutName, type PolicyRollout } from '#api';
import { listOf, plural } from '#planner/words';
import {
  rolloutDetail,
  routeView,
  tallyReplicas,
  type PolicyRoute,
  type ReplicaTally,
  type RolloutDetail,
} from '#steering';
import { delivers, hubObjectsFrom, Targeting, type Route } from '#targeting';
import { paint, toneOf } from '../../colour.js';
import type { Connection } from '../../connection.js';
import { CliError } from '../../errors.js';
import { ifAllowed, readPlacingObjects } from '../../live-objects.js';
import { formatName, type Subject } from '../../names.js';
import { indent, warn } from '../../output.js';
import { nextSteps } from '../../steering/next-steps.js';
import { nameOfRollout } from '../../steering/rollouts.js';
import { describeRules } from '../../steering/rules-text.js';
import { table, type Cell } from '../../table.js';

export interface PolicyExplanation extends Subject {
  namespace: string;
  /** Its own, and those of the sets that govern it or of the members that it leaves to themselves. */
  rollouts: RolloutDetail[];
  clusters: number;
  /** Of those, how many enforce once they are released. */
  enforcingClusters: number;
  routes: (PolicyRoute & { clusters: number; problem?: string })[];
  /** Absent if the user may not list replicas. */
  replicas?: ReplicaTally;
}

export async function explainPolicy(
  { client, namespace, replicas: fleet }: Connection,
  subject: Subject,
): Promise<PolicyExplanation> {
  const targeting = new Targeting(hubObjectsFrom(await readPlacingObjects(client, namespace)), namespace);
  const set = subject.kind === 'PolicySet' ? targeting.set(subject.name) : undefined;
  if (!(subject.kind === 'Policy' ? targeting.root(subject.name) : set)) {
    throw new CliError(`There is no ${subject.kind} ${subject.name} in namespace ${namespace}.`);
  }
  const policies = set?.spec.policies ?? [subject.name];
  const reached = reachedBy(
    targeting,
    policies,
    (route) => set === undefined || route.set?.metadata.name === subject.name,
  );
  const own =
    set && !set.spec.rolloutStrategy
      ? policies.map((name) => rolloutName('Policy', name))
      : [rolloutName(subject.kind, subject.name)];
  const records = await Promise.all(
    [...new Set([...own, ...reached.rollouts])].map((name) =>
      client.get<PolicyRollout>(KINDS.PolicyRollout, { namespace, name }),
    ),
  );
  const pages = fleet.readAll({
    policies: policies.map((name) => `${namespace}/${name}`),
  });
  const replicas = await ifAllowed(tallyReplicas(pages, reached.clusters));
  if (replicas === undefined)
    warn('you may not list policies in every namespace, so objects are not counted');
  return {
    ...subject,
    namespace,
    rollouts: records.flatMap((record) => (record ? rolloutDetail(record, new Date()) : [])),
    clusters: reached.clusters.size,
    enforcingClusters: reached.enforcing.size,
    routes: reached.routes,
    replicas,
  };
}

interface Reached {
  clusters: Set<string>;
  enforcing: Set<string>;
  rollouts: Set<string>;
  routes: PolicyExplanation['routes'];
}

function reachedBy(
  targeting: Targeting,
  policies: readonly string[],
  counts: (route: Route) => boolean,
): Reached {
  const reached = { clusters: new Set<string>(), enforcing: new Set<string>(), rollouts: new Set<string>() };
  const routes = new Map<string, Reached['routes'][number]>();
  for (const policy of policies) {
    const { spec } = targeting.root(policy) ?? {};
    const reach = targeting.reach(policy);
    const ways = reach.routes.filter(counts);
    for (const route of ways) {
      const { clusters, problem } = route.selection;
      routes.set(`${route.binding} ${route.set?.metadata.name}`, {
        ...routeView(route),
        clusters: clusters.size,
        problem: problem?.message,
      });
    }
    const [always, ifOverridden] = [
      spec && enforces(spec),
      spec && enforces({ ...spec, remediationAction: 'enforce' }),
    ];
    for (const [cluster, rollout] of reach.clusters) {
      if (!ways.some((route) => delivers(route, cluster))) continue;
      reached.clusters.add(cluster);
      reached.rollouts.add(rollout);
      if (always || (ifOverridden && reach.enforced.has(cluster))) reached.enforcing.add(cluster);
    }
  }
  return { ...reached, routes: [...routes.values()] };
}

export function describePolicy(explanation: PolicyExplanation): string {
  const { namespace, rollouts, routes, replicas } = explanation;
  const routeRows = routes.map((route): Cell[] => [
    route.binding,
    route.policySet,
    route.placement,
    route.clusters,
    route.problem ?? (route.enforces ? 'overrides to enforce' : ''),
  ]);
  const complaints = (replicas?.complaints ?? [])
    .slice(0, 5)
    .map(({ clusters, message }) => [listOf(clusters), message]);
  return [
    `${paint('strong', `${formatName(explanation)} in ${namespace}`)}\n${describeReach(explanation)}`,
    rollouts.map(describeRollout).join('\n') || 'It has no rollout. Is a hub running?',
    ...rollouts.map(describeRules),
    routes.length > 0
      ? table(['BINDING', 'THROUGH SET', 'PLACEMENT', 'CLUSTERS', ''], routeRows)
      : 'No PlacementBinding names it.',
    complaints.length > 0 && `Released and not Compliant:\n${indent(table([], complaints))}`,
    // A governing set is explained right here, so there is no need to point to it.
    ...rollouts.map((rollout) => nextSteps({ ...rollout, governedBy: undefined })),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function describeReach({ clusters, enforcingClusters, replicas }: PolicyExplanation): string {
  const reach = `It reaches ${plural(clusters, 'cluster')}, and is to enforce on ${enforcingClusters}.`;
  if (replicas === undefined || clusters === 0) return reach;
  const { reporting, uncounted, objects, waiting } = replicas;
  const counted = `It covers ${plural(objects, 'object')} on the ${reporting - uncounted} that have reported`;
  if (uncounted === 0) return `${reach} ${counted}; ${waiting} wait at inform.`;
  const ocm = `OCM's agent reports on ${uncounted}, and counts no objects`;
  return `${reach} ${uncounted < reporting ? `${counted} with Tranche's agent. ` : ''}${ocm}; ${waiting} wait at inform.`;
}

function describeRollout({ name, rolloutStatus, reason, message }: RolloutDetail): string {
  const detail = message.startsWith(`${reason}. `) ? message.slice(reason.length + 2) : message;
  return `Rollout of ${paint(undefined, nameOfRollout(name))}: ${paint(toneOf(rolloutStatus), reason)}. ${paint(undefined, detail)}`;
}
