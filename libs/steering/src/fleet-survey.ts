// Every cluster against every policy, from what a hub keeps in memory.
import { compareNames, matchesSelector } from '#api';
import type { LabelSelector, ManagedCluster } from '#api';
import type { AgentProfile } from '#protocol';
import { Restraints, type ReplicaState, type Targeting } from '#targeting';
import { clusterView, isOutOfTouch, stateOf, type Signs } from './cluster-state.js';
import { clustersDue, complianceRow, type ComplianceRow } from './compliance-export.js';
import type { Cluster, FleetCluster, FleetCounts, FleetPolicy } from './rest.js';
import { FINDINGS, VERDICT_LETTERS, type Finding, type VerdictName } from './vocabulary.js';

export interface SurveyedPolicy {
  targeting: Targeting;
  name: string;
  /** By cluster. */
  replicas: ReadonlyMap<string, ReplicaState>;
}

export interface FleetSources {
  clusters: readonly ManagedCluster[];
  signs: (cluster: string) => Signs | undefined;
  reporters: (cluster: string) => readonly AgentProfile[];
  policies: readonly SurveyedPolicy[];
}

export interface FleetFilter {
  search?: string;
  selector?: LabelSelector;
  /** `namespace/name`. Only this policy counts, and only its clusters. */
  policy?: string;
  state?: Finding;
}

interface Column extends SurveyedPolicy {
  key: string;
  due: ReadonlyMap<string, unknown>;
  restraints: Restraints;
  /** How many of the matching clusters it is placed on, and the verdicts of those that are in touch. */
  clusters: number;
  fresh: Tally;
}

interface Cell {
  column: Column;
  replica: ReplicaState | undefined;
  excepted: boolean;
}

type Tally = FleetCluster['policies'] & { degraded: number; unwell: number; healthy: number };

export interface FleetRow {
  name: string;
  cluster: ManagedCluster;
  old: boolean;
  tally: Tally;
  findings: Finding[];
}

const STATE_FINDINGS: Record<Cluster['state'], Finding[]> = {
  Available: [],
  Overdue: ['Overdue'],
  Unreachable: ['Offline'],
  Unavailable: ['Offline'],
  NotAccepted: ['NotAccepted'],
  NotJoined: ['NotJoined'],
  Deleting: ['Deleting'],
};

/** It yields after each cluster, since a large fleet takes seconds and a hub has other work. */
export function* surveyClusters(
  sources: FleetSources,
  { search = '', selector, policy, state }: FleetFilter,
  nowMs: number,
): Generator<void, FleetSurvey> {
  const columns = columnsOf(sources.policies, policy, nowMs);
  const text = search.toLowerCase();
  const [found, rows]: [FleetRow[], FleetRow[]] = [[], []];
  for (const cluster of sources.clusters) {
    const { name, labels } = cluster.metadata;
    if (!name.includes(text) || !matchesSelector(selector, labels)) continue;
    yield;
    const cells = columns.map((column) => cellOf(name, column)).filter((cell) => cell !== undefined);
    if (policy !== undefined && cells.length === 0) continue;
    const row = rowOf(cluster, cells, stateOf(cluster, sources.signs(name), nowMs));
    found.push(row);
    if (state !== undefined && !row.findings.includes(state)) continue;
    rows.push(row);
    for (const cell of cells) {
      cell.column.clusters++;
      if (!row.old) add(cell.column.fresh, cell);
    }
  }
  return new FleetSurvey(sources, columns, rows, countsOf(found), nowMs);
}

/** It has counted over the whole fleet, and builds views only for the rows that are asked for. */
export class FleetSurvey {
  /** Those that match every filter, worst first. */
  readonly rows: FleetRow[];

  /** @param counts Of those that match every filter but `state`, so that they stay while one of them is chosen. */
  constructor(
    private readonly sources: FleetSources,
    private readonly columns: readonly Column[],
    rows: readonly FleetRow[],
    readonly counts: FleetCounts,
    private readonly nowMs: number,
  ) {
    this.rows = rows
      .map((row) => ({ row, rank: rankOf(row) }))
      .sort(
        (a, b) =>
          a.rank - b.rank ||
          unexcused(b.row.tally) - unexcused(a.row.tally) ||
          compareNames(a.row.name, b.row.name),
      )
      .map(({ row }) => row);
  }

  /** The policies on the matching clusters, worst first, and these rows with a verdict on each. */
  table(rows: readonly FleetRow[]): { policies: FleetPolicy[]; items: FleetCluster[] } {
    const shown = this.columns
      .map((column) => ({ column, policy: policyOf(column) }))
      .filter(({ policy }) => policy.clusters > 0)
      .sort((a, b) => b.policy.degraded - a.policy.degraded || b.policy.nonCompliant - a.policy.nonCompliant);
    const items = rows.map((row) => ({
      ...this.view(row),
      verdicts: shown.map(({ column }) => VERDICT_LETTERS[verdictOn(row.name, column)]).join(''),
    }));
    return { policies: shown.map(({ policy }) => policy), items };
  }

  view({ name, cluster, old, tally }: FleetRow): Omit<FleetCluster, 'verdicts'> {
    const { degraded, unwell, healthy, ...policies } = tally;
    return {
      ...clusterView(cluster, this.sources.signs(name), this.sources.reporters(name), this.nowMs),
      old,
      compliant: complianceOf(tally),
      health: degraded ? 'Degraded' : unwell ? 'Progressing' : healthy ? 'Healthy' : undefined,
      policies,
    };
  }

  /** The cluster's rows of the compliance export. */
  verdicts({ name: cluster, cluster: managed }: FleetRow): ComplianceRow[] {
    const time = new Date(this.nowMs).toISOString();
    return this.columns
      .filter((column) => isPlaced(cluster, column))
      .map(({ targeting: { namespace }, name: policy, replicas }) =>
        complianceRow({ cluster, namespace, policy, time }, replicas.get(cluster), managed),
      );
  }
}

function rowOf(cluster: ManagedCluster, cells: readonly Cell[], state: Cluster['state']): FleetRow {
  const tally = emptyTally();
  for (const cell of cells) add(tally, cell);
  const old = isOutOfTouch(cluster);
  const findings = [...STATE_FINDINGS[state], ...findingsIn(tally, old)];
  return { name: cluster.metadata.name, cluster, old, tally, findings };
}

/** Undefined where the policy is not placed. */
function cellOf(cluster: string, column: Column): Cell | undefined {
  const replica = column.replicas.get(cluster);
  if (!replica && !column.due.has(cluster)) return undefined;
  return { column, replica, excepted: isExcepted(cluster, column) };
}

function columnsOf(policies: readonly SurveyedPolicy[], only: string | undefined, nowMs: number): Column[] {
  const restraints = new Map<Targeting, Restraints>();
  return policies
    .map((policy) => ({ ...policy, key: `${policy.targeting.namespace}/${policy.name}` }))
    .filter(({ key }) => key === (only ?? key))
    .sort((a, b) => compareNames(a.key, b.key))
    .map((policy) => {
      const { targeting, name } = policy;
      const own = restraints.get(targeting) ?? new Restraints(targeting.objects, targeting.namespace, nowMs);
      restraints.set(targeting, own);
      return {
        due: clustersDue(targeting, name),
        restraints: own,
        clusters: 0,
        fresh: emptyTally(),
        ...policy,
      };
    });
}

function isPlaced(cluster: string, { replicas, due }: Column): boolean {
  return replicas.has(cluster) || due.has(cluster);
}

function isExcepted(cluster: string, { restraints, name }: Column): boolean {
  return restraints.hasExceptions && restraints.exceptionOn(name, cluster) !== undefined;
}

function verdictOn(cluster: string, column: Column): VerdictName {
  const replica = column.replicas.get(cluster);
  if (!replica) return column.due.has(cluster) ? 'NoReport' : 'NotPlaced';
  if (replica.health === 'Degraded') return 'Degraded';
  if (replica.compliant !== 'NonCompliant') return replica.compliant ?? 'NoReport';
  if (isExcepted(cluster, column)) return 'Excepted';
  return replica.waiting ? 'Waiting' : 'NonCompliant';
}

function emptyTally(): Tally {
  return {
    placed: 0,
    compliant: 0,
    nonCompliant: 0,
    excused: 0,
    pending: 0,
    noReport: 0,
    excepted: 0,
    leftovers: 0,
    degraded: 0,
    unwell: 0,
    healthy: 0,
  };
}

const COMPLIANCE_FIELDS = {
  Compliant: 'compliant',
  NonCompliant: 'nonCompliant',
  Pending: 'pending',
} as const;
const HEALTH_FIELDS = { Healthy: 'healthy', Progressing: 'unwell', Degraded: 'degraded' } as const;

function add(tally: Tally, { replica, excepted }: Cell): void {
  tally.placed++;
  tally[replica?.compliant ? COMPLIANCE_FIELDS[replica.compliant] : 'noReport']++;
  if (excepted) tally.excepted++;
  if (replica?.compliant === 'NonCompliant' && (excepted || replica.waiting)) tally.excused++;
  if (replica?.health) tally[HEALTH_FIELDS[replica.health]]++;
  if (replica?.leftovers) tally.leftovers++;
}

function unexcused({ nonCompliant, excused }: Tally): number {
  return nonCompliant - excused;
}

/** Compliant takes a report on every policy. */
function complianceOf({ placed, compliant, nonCompliant, pending }: Tally): FleetCluster['compliant'] {
  if (nonCompliant > 0) return 'NonCompliant';
  if (pending > 0) return 'Pending';
  return placed > 0 && compliant === placed ? 'Compliant' : undefined;
}

/** An old verdict counts for nothing, good or bad. */
function findingsIn(tally: Tally, old: boolean): Finding[] {
  const findings: Finding[] = [];
  if (tally.excepted > 0) findings.push('Excepted');
  if (tally.leftovers > 0) findings.push('Leftovers');
  if (old || tally.placed === 0) return findings;
  if (tally.degraded > 0) findings.push('Degraded');
  return [...findings, complianceOf(tally) ?? 'NoReport'];
}

/** A violation that only waits for its turn, or that an exception covers, is expected, and ranks like Pending. */
function rankOf({ findings, tally }: FleetRow): number {
  const rank = (finding: Finding): number =>
    FINDINGS.indexOf(finding === 'NonCompliant' && unexcused(tally) === 0 ? 'Pending' : finding);
  return Math.min(FINDINGS.length, ...findings.map(rank), tally.unwell ? rank('Pending') : Infinity);
}

function countsOf(rows: readonly FleetRow[]): FleetCounts {
  const states = Object.fromEntries(FINDINGS.map((finding) => [finding, 0])) as FleetCounts['states'];
  let excused = 0;
  for (const { findings, tally } of rows) {
    for (const finding of findings) states[finding]++;
    if (findings.includes('NonCompliant') && unexcused(tally) === 0) excused++;
  }
  return { clusters: rows.length, states, excused };
}

function policyOf({ targeting: { namespace }, name, clusters, fresh }: Column): FleetPolicy {
  const { compliant, nonCompliant, degraded } = fresh;
  return { namespace, name, clusters, compliant, nonCompliant, degraded };
}
