import { digest, KINDS, LABELS } from '#api';
import type { Placement, PlacementDecision, PlacementStatus } from '#api';
import { chunks, type DecisionGroup } from './groups.js';

const CLUSTERS_PER_DECISION = 100;

/** Hashes groups that have members, in index order. It is stored, so it must never change. */
export function decisionsDigest(groups: readonly DecisionGroup[]): string {
  return digest(groups.map(({ index, name, clusters }) => [index, name, clusters]));
}

/** The PlacementDecisions that hold the groups, and the part of the Placement's status that describes them. */
export function storeGroups(
  placement: Placement,
  groups: readonly DecisionGroup[],
): { decisions: PlacementDecision[]; status: PlacementStatus } {
  const decisions: PlacementDecision[] = [];
  // One empty decision tells a reader that the result is empty, not missing.
  const stored = groups.length > 0 ? groups : [{ index: 0, name: '', clusters: [] }];
  const decisionGroups = stored.map((group) => {
    const pages = group.clusters.length > 0 ? chunks(group.clusters, CLUSTERS_PER_DECISION) : [[]];
    const own = pages.map((clusters, page) =>
      decision(placement, { ...group, clusters }, decisions.length + page + 1),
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
