import { findCondition, LABELS, sameJson } from '#api';
import type { Placement, PlacementDecision, PlacementRule, PlacementStatus } from '#api';
import { decisionsDigest } from './decisions.js';
import { clustersIn, isDecisionOf } from './fleet.js';
import type { DecisionGroup } from './groups.js';
import { MISCONFIGURED_CONDITION, SATISFIED_CONDITION, UNBOUND_REASONS } from './outcome.js';
import { isPlacementRule, ruleProblem } from './placement-rule.js';
import { isScheduledElsewhere } from './schedule.js';

export interface DecisionProblem {
  reason: 'Misconfigured' | 'Unbound' | 'HalfWritten';
  message: string;
}

export interface Decided {
  /** The groups that have members, by index. A cluster is in at most one. */
  groups: DecisionGroup[];
  /** The names in the spec, in order, whether or not they have members. */
  declaredGroups: string[];
  /** Set when the groups are not a whole, intended result. Then a cluster's absence from them means nothing. */
  problem?: DecisionProblem;
}

interface StoredGroup extends DecisionGroup {
  decisions: string[];
}

/** Reads back what a Placement or rule has selected. `builtin` says that this hub does the scheduling. */
export function readDecisions(
  placement: Placement | PlacementRule,
  decisions: readonly PlacementDecision[],
  { builtin }: { builtin: boolean },
): Decided {
  const ours = builtin && !isScheduledElsewhere(placement);
  const decided = isPlacementRule(placement)
    ? readRule(placement, ours)
    : readPlacement(placement, decisions, ours);
  if (!decided.problem) return decided;
  const message = `${placement.kind} ${placement.metadata.name} ${decided.problem.message}`;
  return { ...decided, problem: { ...decided.problem, message } };
}

const NOT_SCHEDULED: DecisionProblem = { reason: 'HalfWritten', message: 'has not been scheduled yet' };

function readRule(rule: PlacementRule, ours: boolean): Decided {
  const { status, metadata } = rule;
  const clusters = [...new Set(status?.decisions?.flatMap(({ clusterName }) => clusterName ?? []))].sort();
  const decided = {
    groups: clusters.length > 0 ? [{ index: 0, name: '', clusters }] : [],
    declaredGroups: [],
  };
  const mistake = ruleProblem(rule);
  if (mistake)
    return { ...decided, problem: { reason: 'Misconfigured', message: `is misconfigured: ${mistake}` } };
  const scheduled = status && (!ours || status.observedGeneration === metadata.generation);
  return scheduled ? decided : { ...decided, problem: NOT_SCHEDULED };
}

function readPlacement(placement: Placement, all: readonly PlacementDecision[], ours: boolean): Decided {
  const decisions = all.filter((decision) => isDecisionOf(placement, decision));
  const { stored, flaw } = collect(decisions);
  const groups = stored.flatMap(({ index, name, clusters }) =>
    clusters.length > 0 ? { index, name, clusters } : [],
  );
  const declaredGroups =
    placement.spec.decisionStrategy?.groupStrategy?.decisionGroups?.map(({ groupName }) => groupName) ?? [];

  const status = placement.status ?? {};
  const gap = flaw ?? (ours ? digestMismatch(status, groups) : statusMismatch(status, stored, decisions));
  const problem =
    reportedProblem(placement) ??
    (decisions.length === 0 ? NOT_SCHEDULED : undefined) ??
    (gap ? { reason: 'HalfWritten' as const, message: `has half-written decisions: ${gap}` } : undefined);
  return { groups, declaredGroups, ...(problem && { problem }) };
}

function reportedProblem({ metadata, status }: Placement): DecisionProblem | undefined {
  const misconfigured = findCondition(status?.conditions, MISCONFIGURED_CONDITION);
  const satisfied = findCondition(status?.conditions, SATISFIED_CONDITION);
  if ((satisfied?.observedGeneration ?? Infinity) < (metadata.generation ?? 0)) return NOT_SCHEDULED;
  if (misconfigured?.status === 'True') {
    return { reason: 'Misconfigured', message: `is misconfigured: ${misconfigured.message}` };
  }
  if (satisfied && UNBOUND_REASONS.includes(satisfied.reason)) {
    return { reason: 'Unbound', message: `has no clusters to choose from: ${satisfied.message}` };
  }
  return undefined;
}

function collect(decisions: readonly PlacementDecision[]): { stored: StoredGroup[]; flaw?: string } {
  const groups = new Map<number, StoredGroup>();
  let flaw: string | undefined;
  for (const decision of decisions) {
    const { name: decisionName, labels } = decision.metadata;
    const index = Number(labels?.[LABELS.decisionGroupIndex] ?? 0);
    const name = labels?.[LABELS.decisionGroupName] ?? '';
    if (!Number.isSafeInteger(index)) {
      flaw = `the group index of ${decisionName} is not a number`;
      continue;
    }
    const group = groups.get(index) ?? { index, name, clusters: [], decisions: [] };
    if (group.name !== name) flaw = `group ${index} is named both "${group.name}" and "${name}"`;
    group.decisions.push(decisionName);
    for (const cluster of clustersIn(decision)) group.clusters.push(cluster);
    groups.set(index, group);
  }

  const stored = [...groups.values()].sort((a, b) => a.index - b.index);
  const seen = new Set<string>();
  for (const group of stored) {
    group.clusters = group.clusters.sort().filter((cluster) => {
      if (!seen.has(cluster)) return seen.add(cluster);
      flaw = `cluster ${cluster} is listed twice`;
      return false;
    });
  }
  return { stored, flaw };
}

function digestMismatch(status: PlacementStatus, groups: readonly DecisionGroup[]): string | undefined {
  return status.decisionsDigest === decisionsDigest(groups) ? undefined : 'they do not yet match its status';
}

/** Another scheduler leaves no digest, so its decisions are held against whatever its status does say. */
function statusMismatch(
  { numberOfSelectedClusters, decisionGroups }: PlacementStatus,
  stored: readonly StoredGroup[],
  decisions: readonly PlacementDecision[],
): string | undefined {
  const total = stored.reduce((sum, { clusters }) => sum + clusters.length, 0);
  if (total !== (numberOfSelectedClusters ?? total)) {
    return `they list ${total} clusters, and its status counts ${numberOfSelectedClusters}`;
  }
  if (!decisionGroups?.length) {
    const unfilled = numberOfSelectedClusters === undefined && decisions.find(({ status }) => !status);
    return unfilled ? `${unfilled.metadata.name} has no status yet` : undefined;
  }

  const unlisted = new Map(stored.map((group) => [group.index, group]));
  for (const {
    decisionGroupIndex = 0,
    decisionGroupName = '',
    decisions: names,
    clusterCount,
  } of decisionGroups) {
    const found = unlisted.get(decisionGroupIndex) ?? {
      name: decisionGroupName,
      clusters: [],
      decisions: [],
    };
    const agrees =
      found.name === decisionGroupName &&
      found.clusters.length === (clusterCount ?? found.clusters.length) &&
      (!names || sameJson(names.toSorted(), found.decisions.toSorted()));
    if (!agrees) return `group ${decisionGroupIndex} does not match its status`;
    unlisted.delete(decisionGroupIndex);
  }
  const [surplus] = unlisted.keys();
  return surplus === undefined ? undefined : `group ${surplus} is not in its status`;
}
