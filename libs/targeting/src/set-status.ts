import {
  CLUSTER_ROLLOUT_STATUSES,
  compareNames,
  type Compliance,
  type PolicySet,
  type PolicySetStatus,
} from '#api';
import { worstCompliance } from '#planner';
import { listedRows, placementField, progressStatus, type Headline, type Row } from './root-status.js';
import type { Targeting } from './targeting.js';

type MemberState = Compliance | 'Unknown' | 'Disabled' | 'Deleted';

/** OCM's words, in OCM's order. */
const MESSAGES: readonly (readonly [MemberState, string])[] = [
  ['Pending', 'Policies awaiting pending dependencies: '],
  ['Disabled', 'Disabled policies: '],
  ['Unknown', 'No status provided while awaiting policy status: '],
  ['Deleted', 'Deleted policies: '],
];

/** @param rowsOf Every cluster of a member, through any binding. */
export function policySetStatus(
  targeting: Targeting,
  set: PolicySet,
  rowsOf: (policy: string) => readonly Row[],
  headline: Headline,
  nowMs: number,
): PolicySetStatus {
  const { name } = set.metadata;
  const members = [...new Set(set.spec.policies)].map((policy) => {
    const routes = targeting
      .reach(policy)
      .routes.filter((route) => route.set?.metadata.name === name && !route.restricted);
    const chosen = new Set(routes.flatMap(({ selection }) => [...selection.clusters, ...selection.offline]));
    const excluded = [...(routes[0]?.excluded ?? [])].filter((cluster) => chosen.delete(cluster));
    const rows = rowsOf(policy).filter(({ cluster }) => chosen.has(cluster));
    return { policy, rows, excluded, state: stateOf(targeting, policy, rows) };
  });
  if (members.length === 0) return {};

  const rows = mergeRows(members.flatMap((member) => member.rows));
  const counted = members
    .map(({ state }) => state)
    .filter((state) => state !== 'Disabled' && state !== 'Deleted');
  const exclusions = members
    .filter(({ excluded }) => excluded.length > 0)
    .map(({ policy, excluded }) => ({ policyName: policy, clusters: excluded.sort(compareNames) }));
  const parts = MESSAGES.flatMap(([state, words]) => {
    const names = members.filter((member) => member.state === state).map(({ policy }) => policy);
    return names.length > 0 ? words + names.join(', ') : [];
  });
  if (parts.length === 0) parts.push('All policies are reporting status');
  if (exclusions.length > 0) parts.push('Some clusters are excluded, see status.exclusions');
  const placement = placementsOf(targeting, name);
  return {
    ...progressStatus(set, rows, headline, nowMs),
    compliant: counted.includes('Unknown') ? undefined : worstCompliance(counted as Compliance[]),
    statusMessage: parts.join('; '),
    placement: placement.length > 0 ? placement : undefined,
    exclusions: exclusions.length > 0 ? exclusions : undefined,
    clusters: listedRows(rows),
  };
}

function stateOf(targeting: Targeting, policy: string, rows: readonly Row[]): MemberState {
  const root = targeting.root(policy);
  if (!root) return 'Deleted';
  if (root.spec.disabled) return 'Disabled';
  return worstCompliance(rows.flatMap(({ compliant }) => compliant ?? [])) ?? 'Unknown';
}

/** A cluster stands in the set as it does in its worst member. */
function mergeRows(rows: readonly Row[]): Row[] {
  const merged = new Map<string, Row>();
  for (const row of rows) {
    const other = merged.get(row.cluster) ?? row;
    const worse =
      CLUSTER_ROLLOUT_STATUSES.indexOf(row.status) < CLUSTER_ROLLOUT_STATUSES.indexOf(other.status)
        ? row
        : other;
    merged.set(row.cluster, { ...worse, compliant: worstCompliance([row.compliant, other.compliant]) });
  }
  return [...merged.values()];
}

function placementsOf(targeting: Targeting, set: string): NonNullable<PolicySetStatus['placement']> {
  return targeting.objects
    .bindings(targeting.namespace)
    .filter(({ subjects }) => subjects.some(({ kind, name }) => kind === 'PolicySet' && name === set))
    .sort((a, b) => compareNames(a.metadata.name, b.metadata.name))
    .flatMap((binding) => {
      const selection = targeting.selection(binding);
      return selection ? { placementBinding: binding.metadata.name, ...placementField(selection) } : [];
    });
}
