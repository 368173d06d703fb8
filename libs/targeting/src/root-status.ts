import {
  ANNOTATIONS,
  CLUSTER_ROLLOUT_STATUSES,
  compareNames,
  ROLLED_OUT_CONDITION,
  ROLLOUT_LIMITS,
  setCondition,
  withExactness,
} from '#api';
import type {
  ClusterRolloutStatus,
  Compliance,
  Policy,
  PolicyClusterStatus,
  PolicyPlacementStatus,
  PolicySet,
  PolicyStatus,
  RolloutRecord,
} from '#api';
import { progressOf, shownStatus, summarize, worstCompliance, type FleetProgress } from '#planner';
import { delivers, type Reach, type Route } from './reach.js';
import type { ReplicaState } from './replica-state.js';

/** One cluster of one policy. */
export interface Row {
  cluster: string;
  status: ClusterRolloutStatus;
  compliant: Compliance | undefined;
  /** The annotations that it echoes for the revision that it should have, once released. */
  echoed?: Readonly<Record<string, string>>;
}

export type Headline = Pick<RolloutRecord, 'rolloutStatus' | 'reason' | 'message'>;

const MAX_ECHOED_VALUE = 1024;
const MAX_ECHOED_TOTAL = 16 * 1024;

/** A policy's clusters, from the progress of every rollout that governs it. */
export function rowsOf(policy: string, fleets: readonly FleetProgress[]): Row[] {
  const rows: Row[] = [];
  for (const { waves, skipped, excepted } of fleets) {
    for (const clusters of [...waves.map((wave) => wave.clusters), new Set([...skipped, ...excepted])]) {
      for (const progress of clusters) {
        const { cluster } = progress;
        const slot = cluster.slots.find((each) => each.policy === policy);
        if (!slot) continue;
        const replica = slot.replica as ReplicaState | undefined;
        const inForce = replica?.revision === slot.revision && !replica.waiting;
        rows.push({
          cluster: cluster.name,
          status: shownStatus(progress),
          compliant: replica?.compliant,
          echoed: inForce ? replica.echoed : undefined,
        });
      }
    }
  }
  return rows;
}

/** Where several rollouts share a policy or a set, the one that is furthest from done speaks for all. */
export function worstHeadline(records: readonly Headline[]): Headline | undefined {
  const speaking = records.filter(({ reason }) => reason !== 'GovernedBySet');
  const rank = ({ rolloutStatus, reason }: Headline): number =>
    ['Failed', 'Progressing', 'Succeeded'].indexOf(rolloutStatus ?? 'Progressing') * 2 +
    Number(reason !== 'RemovalHeld');
  return speaking.toSorted((a, b) => rank(a) - rank(b))[0] ?? records[0];
}

/** The fields that a Policy's and a PolicySet's status share. */
export function progressStatus(
  root: Policy | PolicySet,
  rows: readonly Row[],
  { rolloutStatus, reason, message }: Headline,
  nowMs: number,
): Pick<PolicyStatus, 'observedGeneration' | 'summary' | 'progress' | 'conditions'> &
  Pick<Headline, 'rolloutStatus'> {
  const observedGeneration = root.metadata.generation;
  const summary = summarize(rows);
  const condition = { type: ROLLED_OUT_CONDITION, reason, message, observedGeneration };
  const done = rolloutStatus === 'Succeeded' ? 'True' : 'False';
  const rolledOut = setCondition(root.status?.conditions, { ...condition, status: done }, nowMs);
  const conditions = withExactness(rolledOut, root, nowMs);
  return { observedGeneration, rolloutStatus, summary, progress: progressOf(summary), conditions };
}

/** By name. Where there are more than fit, the worst first. */
export function listedRows(rows: readonly Row[]): PolicyClusterStatus[] | undefined {
  if (rows.length === 0) return undefined;
  const rank = ({ status, compliant }: Row): number =>
    CLUSTER_ROLLOUT_STATUSES.indexOf(status) * 4 +
    ['NonCompliant', 'Pending', undefined, 'Compliant'].indexOf(compliant);
  const byRank: Row[][] = [];
  for (const row of rows) (byRank[rows.length > ROLLOUT_LIMITS.statusRows ? rank(row) : 0] ??= []).push(row);
  const listed: Row[] = [];
  for (const group of byRank.filter(Boolean)) {
    const room = ROLLOUT_LIMITS.statusRows - listed.length;
    if (room > 0) listed.push(...group.sort((a, b) => compareNames(a.cluster, b.cluster)).slice(0, room));
  }
  return listed.map(({ cluster, compliant, status }) => ({
    clustername: cluster,
    clusternamespace: cluster,
    compliant,
    rolloutStatus: status,
  }));
}

export function policyStatus(
  root: Policy,
  reach: Reach,
  rows: readonly Row[],
  headline: Headline,
  nowMs: number,
): PolicyStatus {
  const placement = reach.routes.filter((route) => isListed(route, reach)).map(placementStatus);
  return {
    ...progressStatus(root, rows, headline, nowMs),
    compliant: worstCompliance(rows.map(({ compliant }) => compliant)),
    placement: placement.length > 0 ? placement : undefined,
    status: listedRows(rows)?.map((row) => ({
      ...row,
      remainingBindings: remainingBindings(reach, row.clustername),
    })),
    annotations: echoedEverywhere(root, rows),
  };
}

function isListed({ restricted, selection }: Route, { clusters }: Reach): boolean {
  return !restricted || [...selection.clusters].some((cluster) => clusters.has(cluster));
}

function placementStatus({ binding, selection, set, excluded }: Route): PolicyPlacementStatus {
  const exclusions = [...excluded].filter((cluster) => selection.clusters.has(cluster)).sort(compareNames);
  return {
    placementBinding: binding,
    ...placementField(selection),
    policySet: set?.metadata.name,
    exclusions: exclusions.length > 0 ? exclusions.map((clusterName) => ({ clusterName })) : undefined,
  };
}

export function placementField({ exists, kind, name }: Route['selection']): {
  placement?: string;
  placementRule?: string;
} {
  return exists ? { [kind === 'Placement' ? 'placement' : 'placementRule']: name } : {};
}

function remainingBindings({ routes }: Reach, cluster: string): PolicyClusterStatus['remainingBindings'] {
  if (!routes.some(({ excluded, selection }) => excluded.has(cluster) && selection.clusters.has(cluster)))
    return undefined;
  const bindings = new Set(routes.filter((route) => delivers(route, cluster)).map(({ binding }) => binding));
  return [...bindings].map((placementBinding) => ({ placementBinding }));
}

/** The root's annotations that every placed cluster echoes. `tranche wait --annotation` reads them. */
function echoedEverywhere({ metadata }: Policy, rows: readonly Row[]): Record<string, string> | undefined {
  const echoes = [...new Set(rows.filter(({ status }) => status !== 'Skip').map(({ echoed }) => echoed))];
  let room = MAX_ECHOED_TOTAL;
  const entries = Object.entries(metadata.annotations ?? {}).filter(
    ([key, value]) =>
      key !== ANNOTATIONS.lastApplied &&
      value.length <= MAX_ECHOED_VALUE &&
      echoes.every((echoed) => echoed?.[key] === value) &&
      (room -= key.length + value.length) >= 0,
  );
  return echoes.length > 0 && entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
