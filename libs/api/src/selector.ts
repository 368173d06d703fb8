import type { LabelSelector, SelectorRequirement } from './kinds/common.js';
import { LIMITS } from './limits.js';

type Labels = Readonly<Record<string, string>>;

/**
 * Whether labels satisfy a selector. An absent or empty selector matches everything. A malformed requirement
 * matches nothing; `selectorProblem` says what is wrong with it.
 */
export function matchesSelector(selector: LabelSelector | undefined, labels: Labels = {}): boolean {
  for (const key in selector?.matchLabels) {
    if (!Object.hasOwn(labels, key) || labels[key] !== selector.matchLabels[key]) return false;
  }
  return selector?.matchExpressions?.every((requirement) => meets(requirement, labels)) ?? true;
}

function meets({ key, operator, values }: SelectorRequirement, labels: Labels): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (!values?.length) return operator === (value === undefined ? 'DoesNotExist' : 'Exists');
  return operator === (value !== undefined && isListed(values, value) ? 'In' : 'NotIn');
}

const SHORT_LIST = 16;
const valueSets = new WeakMap<readonly string[], Set<string>>();

/** A list may name thousands of clusters, and is asked about each cluster of the fleet. */
function isListed(values: readonly string[], value: string): boolean {
  if (values.length <= SHORT_LIST) return values.includes(value);
  let set = valueSets.get(values);
  if (!set) valueSets.set(values, (set = new Set(values)));
  return set.has(value);
}

const NAME = /^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$/;
const PREFIX = /^(?=.{1,253}\/)[a-z0-9]([-a-z0-9.]*[a-z0-9])?\//;

/** Why Kubernetes would refuse a selector, or undefined if it is valid. */
export function selectorProblem(selector: LabelSelector | undefined): string | undefined {
  const equalities = Object.entries(selector?.matchLabels ?? {}).map(([key, value]) => ({
    key,
    operator: 'In',
    values: [value],
  }));
  const requirements = [...equalities, ...(selector?.matchExpressions ?? [])];
  if (requirements.length > LIMITS.selectorTerms) {
    return `has ${requirements.length} terms, over the limit of ${LIMITS.selectorTerms}; list values under In or NotIn`;
  }
  for (const requirement of requirements) {
    const problem = requirementProblem(requirement) ?? labelSyntaxProblem(requirement);
    if (problem) return problem;
  }
  return undefined;
}

/** What is wrong with a requirement's operator or its number of values. */
export function requirementProblem({ key, operator, values }: SelectorRequirement): string | undefined {
  if (operator === 'In' || operator === 'NotIn') {
    return values?.length ? undefined : `operator ${operator} on "${key}" needs at least one value`;
  }
  if (operator === 'Exists' || operator === 'DoesNotExist') {
    return values?.length ? `operator ${operator} on "${key}" takes no values` : undefined;
  }
  return `"${operator}" is not a valid label selector operator; use In, NotIn, Exists or DoesNotExist`;
}

function labelSyntaxProblem({ key, values = [] }: SelectorRequirement): string | undefined {
  if (!NAME.test(key.replace(PREFIX, ''))) return `"${key}" is not a valid label key`;
  const bad = values.find((value) => value !== '' && !NAME.test(value));
  return bad === undefined ? undefined : `"${bad}" is not a valid label value`;
}
