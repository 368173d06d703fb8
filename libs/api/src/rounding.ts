// Release 0.1.0 rounded integers past 2^53, in what it hashed and in what it delivered. To deliver the true digits
// under that revision would skip the waves, and to hash them would start a rollout at the upgrade. So a spec
// that it last acted on stays rounded until it is edited. A hub that reads one exactly records so in a condition.
import { findCondition, setCondition } from './conditions.js';
import { parseJson } from './exact-json.js';
import { sameJson } from './json.js';
import type { Condition } from './kinds/common.js';

const EXACT_INTEGERS = 'ExactIntegers';

interface Source {
  metadata: { generation?: number };
  spec: object;
  status?: { observedGeneration?: number; conditions?: Condition[] };
}

/** A Policy or a PolicyOverride with the spec that its revisions stand for. */
export function asDelivered<T extends Source>(source: T): T {
  const spec = staysRounded(source) && rounded(source.spec);
  return spec ? { ...source, spec } : source;
}

/** The conditions to store with `observedGeneration`. A spec that rounding would not change adds none. */
export function withExactness(conditions: Condition[], source: Source, nowMs: number): Condition[] {
  if (!rounded(source.spec)) return conditions;
  const message =
    'Its integers past 2^53 are delivered rounded; any edit of the spec rolls out their true digits';
  const state = staysRounded(source)
    ? ({ status: 'False', reason: 'RoundedBeforeUpgrade', message } as const)
    : ({ status: 'True', reason: 'Exact', message: 'Its integers are delivered exactly' } as const);
  return setCondition(conditions, { type: EXACT_INTEGERS, ...state }, nowMs);
}

function staysRounded({ metadata: { generation }, status }: Source): boolean {
  const isObserved = generation !== undefined && status?.observedGeneration === generation;
  return isObserved && findCondition(status.conditions, EXACT_INTEGERS)?.status !== 'True';
}

/** Undefined if it changes nothing. */
function rounded(spec: object): unknown {
  if (!holdsBigint(spec)) return undefined;
  const text = JSON.stringify(spec, (_, value: unknown) =>
    typeof value === 'bigint' ? Number(value) : value,
  );
  const result = parseJson(text);
  return sameJson(result, spec) ? undefined : result;
}

/** It does not recurse, since it sees a spec before any limit on nesting does. */
function holdsBigint(root: unknown): boolean {
  const pending = [root];
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value === 'bigint') return true;
    if (typeof value === 'object' && value) for (const item of Object.values(value)) pending.push(item);
  }
  return false;
}
