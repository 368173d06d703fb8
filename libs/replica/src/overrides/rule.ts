import { canonicalJson, digest, LIMITS, nestingProblem, selectorProblem, stringifyJson } from '#api';
import type { OverrideMatch, OverridePatch, PolicyOverride } from '#api';
import { regexSize } from '#api/regex';
import { CopyFault, within } from '../fault.js';
import { departures } from '../json.js';
import type { Pass } from '../pass.js';
import { ReadLog } from '../reads.js';
import type { Budget } from './budget.js';
import { applyOperation, entriesAlong, parsePointer } from './patch.js';
import { checkedRegex, compileSelect, testRegex } from './select.js';
import type { Hit } from './select.js';
import { compileValue } from './value.js';

type Match = (object: unknown, budget: Budget) => boolean;
type Patch = (object: unknown, budget: Budget, pass: Pass) => unknown;

/** A compiled PolicyOverride. Both functions throw `CopyFault`. */
export interface Rule {
  /** Of what it does to an object; not of its name, or of whom it selects. */
  digest: string;
  matches: Match;
  /** Returns the same object if nothing changes. */
  patch: Patch;
}

export function compileRule({ spec }: PolicyOverride): Rule {
  const { match = [], patch } = spec;
  const tooDeep = nestingProblem({ spec });
  if (tooDeep) throw new CopyFault(`the override ${tooDeep}`);
  const badSelector = selectorProblem(spec.clusterSelector);
  if (badSelector) throw new CopyFault(`clusterSelector: ${badSelector}`);
  if (Math.max(match.length, patch.length) > LIMITS.rulesPerOverride) {
    throw new CopyFault(`match and patch may each have at most ${LIMITS.rulesPerOverride} entries`);
  }
  if (match.reduce((sum, { matchRegex = '' }) => sum + regexSize(matchRegex), 0) > LIMITS.regexSize) {
    throw new CopyFault(
      `match: the regexes come to more than ${LIMITS.regexSize} instructions once their repetitions are written out; use * or + for counts such as {1000}`,
      true,
    );
  }
  const matches = match.map((entry, index) => within(`match[${index}]`, () => compileMatch(entry)));
  const patches = patch.map((entry, index) => within(`patch[${index}]`, () => compilePatch(entry)));
  return {
    digest: digest(patch),
    matches: (object, budget) =>
      matches.every((holds, index) => within(`match[${index}]`, () => holds(object, budget))),
    patch(object, budget, pass) {
      const patched = patches.reduce(
        (before, apply, index) => within(`patch[${index}]`, () => apply(before, budget, pass)),
        object,
      );
      return departures(patched, object) ? patched : object;
    },
  };
}

/** Why an override can never apply, whatever the policy. */
export function overrideProblem(override: PolicyOverride): string | undefined {
  try {
    compileRule(override);
    return undefined;
  } catch (error) {
    if (error instanceof CopyFault) return error.message;
    throw error;
  }
}

function compileMatch({ select, matchValue, matchValues, matchRegex, negate = false }: OverrideMatch): Match {
  const find = compileSelect(select);
  if (matchRegex !== undefined) checkedRegex(matchRegex);
  const wanted = matchValue === undefined ? undefined : textOf(matchValue);
  const choices = matchValues && new Set(matchValues.map(textOf));
  const onlyExists = matchRegex === undefined && wanted === undefined && !choices;
  const holds = ({ value }: Hit, budget: Budget): boolean => {
    if (onlyExists) return true;
    const text = textOf(value);
    budget.spend('steps', text.length / (text === value ? 64 : 16));
    return (
      (wanted ?? text) === text &&
      (choices?.has(text) ?? true) &&
      (matchRegex === undefined || testRegex(matchRegex, 'search', text, budget))
    );
  };
  return (object, budget) => find(object, budget).some((hit) => holds(hit, budget)) !== negate;
}

/** Values are compared as text, so `matchValue: 3` and `matchValue: "3"` mean the same. */
function textOf(value: unknown): string {
  return typeof value === 'string' ? value : canonicalJson(value);
}

const PLACEHOLDER = /^#(\d+)$/;

function compilePatch({ op, select, path, value }: OverridePatch): Patch {
  const pointer = parsePointer(path);
  const find = select === undefined ? undefined : compileSelect(select);
  if (!find && pointer.some((token) => PLACEHOLDER.test(token))) {
    throw new CopyFault(`the path ${path} has a placeholder, so it needs a select`);
  }
  if (op !== 'remove' && value === undefined) throw new CopyFault(`${op} needs a value`);
  const valueFor = compileValue(op === 'remove' ? undefined : value);
  // Removing or inserting an item moves those after it, so such hits are taken from the end.
  const shiftsItems = op !== 'replace' && PLACEHOLDER.test(pointer.at(-1) ?? '');

  return (object, budget, pass) => {
    const hits = find?.(object, budget) ?? [{ value: undefined, indexes: [] }];
    budget.spend('patches', hits.length);
    const removed = new Set<string>();
    const sources = { ...pass.sources, spend: (steps: number) => budget.spend('templateSteps', steps) };
    let patched = object;
    for (const hit of shiftsItems ? hits.toSorted(lastFirst) : hits) {
      const target = pointer.map((token) => filledIn(token, hit));
      // Two hits inside one item name that item twice; the second removal would take its neighbour.
      if (op === 'remove' && removed.size === removed.add(target.join('/')).size) continue;
      const added = valueFor(valueContext(object, hit, pass), sources);
      budget.spend('addedBytes', stringifyJson(added ?? null).length);
      budget.spend('copiedEntries', entriesAlong(patched, target));
      patched = applyOperation(patched, { op, path: target, value: added });
    }
    return patched;
  };
}

function lastFirst(a: Hit, b: Hit): number {
  const differing = a.indexes.findIndex((index, depth) => index !== b.indexes[depth]);
  return (b.indexes[differing] ?? 0) - (a.indexes[differing] ?? 0);
}

function filledIn(token: string, { indexes }: Hit): string {
  const position = PLACEHOLDER.exec(token)?.[1];
  if (position === undefined) return token;
  const index = indexes[Number(position)];
  if (index === undefined) {
    throw new CopyFault(`the path uses ${token}, but the select passed through ${indexes.length} list(s)`);
  }
  return String(index);
}

function valueContext(object: unknown, hit: Hit, pass: Pass): object {
  // Sprig's `set` and `merge` write to their argument, and other clusters share these objects.
  const guarded = (value: unknown): unknown =>
    typeof value === 'object' && value !== null ? new ReadLog().view(value, []) : value;
  return Object.assign(pass.context(), { Target: guarded(object), SelectedItem: guarded(hit.value) });
}
