import { digest, KINDS, LABELS } from '#api';
import type { Placement, PlacementDecision, PlacementStatus } from '#api';
import { clustersIn } from './fleet.js';
import type { DecisionGroup } from './groups.js';
import { paginate, type Page } from './pages.js';

/** Hashes groups that have members, in index order. It is stored, so it must never change. */
export function decisionsDigest(groups: readonly DecisionGroup[]): string {
  return digest(groups.map(({ index, name, clusters }) => [index, name, clusters]));
}

/**
 * The PlacementDecisions that hold the groups, and the part of the Placement's status that describes them.
 *
 * @param held The Placement's decisions as they are.
 */
export function storeGroups(
  placement: Placement,
  groups: readonly DecisionGroup[],
  held: readonly PlacementDecision[],
): { decisions: PlacementDecision[]; status: PlacementStatus } {
  const decisions: PlacementDecision[] = [];
  // One empty decision tells a reader that the result is empty, not missing.
  const stored = groups.length > 0 ? groups : [{ index: 0, name: '', clusters: [] }];
  const pages = paginate(
    stored,
    held.flatMap((each) => pageIn(placement, each) ?? []),
  );
  const decisionGroups = stored.map((group, at) => {
    const own = (pages[at] ?? []).map(({ clusters, serial }) =>
      decision(placement, { ...group, clusters }, serial),
    );
    decisions.push(...own);
    return {
      decisionGroupIndex: group.index,
      decisionGroupName: group.name,
      decisions: own.map(({ metadata }) => metadata.name),
      clusterCount: group.clusters.length,
    };
  });
  const numberOfSelectedClusters = groups.reduce((sum, { clusters }) => sum + clusters.length, 0);
  return {
    decisions,
    status: { numberOfSelectedClusters, decisionGroups, decisionsDigest: decisionsDigest(groups) },
  };
}

/** Undefined for a decision whose name Tranche would not have given. */
function pageIn(placement: Placement, held: PlacementDecision): Page | undefined {
  const { name, labels } = held.metadata;
  const serial = Number(/-decision-([1-9]\d{0,8})$/.exec(name)?.[1]);
  if (name !== `${placement.metadata.name}-decision-${serial}`) return undefined;
  return { serial, group: Number(labels?.[LABELS.decisionGroupIndex]), clusters: clustersIn(held) };
}

function decision(placement: Placement, page: DecisionGroup, serial: number): PlacementDecision {
  const { name, namespace, uid } = placement.metadata;
  const { apiVersion, kind } = KINDS.Placement;
  return {
    apiVersion: KINDS.PlacementDecision.apiVersion,
    kind: KINDS.PlacementDecision.kind,
    metadata: {
      name: `${name}-decision-${serial}`,
      namespace,
      labels: {
        [LABELS.placement]: name,
        [LABELS.decisionGroupIndex]: String(page.index),
        [LABELS.decisionGroupName]: page.name,
      },
      ...(uid && { ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] }),
    },
    status: { decisions: page.clusters.map((clusterName) => ({ clusterName, reason: '' })) },
  };
}
