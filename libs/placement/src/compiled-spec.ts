import type { PlacementSpec } from '#api';
import { compilePredicates, type ClusterTest } from './cluster-selector.js';
import { compileGrouping, type Grouping } from './groups.js';
import { orMisconfigured, type Misconfigured } from './misconfigured.js';
import { compileRanking, type Ranking } from './prioritizers.js';
import { checkTolerations } from './taints.js';

export interface CompiledSpec {
  matches: ClusterTest;
  rank: Ranking;
  grouping: Grouping;
}

const cache = new WeakMap<PlacementSpec, CompiledSpec | Misconfigured>();

/** Checks the whole spec before any cluster is looked at, so that a mistake shows on an empty hub too. */
export function compiledSpec(spec: PlacementSpec): CompiledSpec | Misconfigured {
  const compiled =
    cache.get(spec) ??
    orMisconfigured(() => {
      checkTolerations(spec.tolerations ?? []);
      return {
        matches: compilePredicates(spec),
        rank: compileRanking(spec),
        grouping: compileGrouping(spec),
      };
    });
  cache.set(spec, compiled);
  return compiled;
}
