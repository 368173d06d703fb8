import type { PlacementSpec } from '#api';
import { compileExpression } from './expression.js';
import { compilePredicates, type ClusterTest } from './cluster-selector.js';
import { compileGrouping, type Grouping } from './groups.js';
import { orMisconfigured, type Misconfigured } from './misconfigured.js';
import { compileRanking, type Ranking } from './prioritizers.js';
import { checkSpecSize, expressionsOf } from './spec-size.js';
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
      checkSpecSize(spec);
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

/** The same, with a yield after each expression, since CEL is slow to parse. */
export function* compilingSpec(spec: PlacementSpec): Generator<void, CompiledSpec | Misconfigured> {
  if (!cache.has(spec) && !orMisconfigured(() => checkSpecSize(spec))) {
    for (const source of expressionsOf(spec)) {
      // This only fills the cache of expressions. A mistake is found again below, with its field.
      orMisconfigured(() => compileExpression(source, ''));
      yield;
    }
  }
  return compiledSpec(spec);
}
