import { KINDS } from '#api';
import { fleetOf, schedulePlacement } from '../src/index.js';

export const NOW = Date.parse('2026-03-01T10:00:00Z');

export function make({ apiVersion, kind, namespaced }, name, { metadata = {}, ...body } = {}) {
  return {
    apiVersion,
    kind,
    metadata: { name, ...(namespaced && { namespace: 'team' }), ...metadata },
    ...body,
  };
}

export function cluster(name, labels = {}, { taints = undefined, ...status } = {}) {
  return make(KINDS.ManagedCluster, name, { metadata: { labels }, spec: { taints }, status });
}

export const numbered = (count) =>
  Array.from({ length: count }, (_, index) => cluster(`c${String(index).padStart(5, '0')}`));
export const bind = (set) => make(KINDS.ManagedClusterSetBinding, set, { spec: { clusterSet: set } });
export const placement = (spec = {}, name = 'p') =>
  make(KINDS.Placement, name, { metadata: { generation: 1 }, spec });
export const where = (...selectors) => ({
  predicates: selectors.map((requiredClusterSelector) => ({ requiredClusterSelector })),
});
export const grouped = (groupStrategy) => ({ decisionStrategy: { groupStrategy } });
export const labelled = (matchLabels) => ({ labelSelector: { matchLabels } });

/** Schedules a spec with the global set bound. `names` are the selected clusters, in the order of the decisions. */
export function run(spec, objects, name = 'p') {
  const result = schedulePlacement(placement(spec, name), fleetOf([bind('global'), ...objects]), NOW);
  const names = result.decisions.flatMap(({ status }) =>
    status.decisions.map(({ clusterName }) => clusterName),
  );
  const [misconfigured, satisfied] = result.status.conditions;
  return {
    ...result,
    names,
    mistake: misconfigured.status === 'True' ? misconfigured.message : undefined,
    reason: satisfied.reason,
  };
}
