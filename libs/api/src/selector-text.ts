import type { LabelSelector, SelectorRequirement } from './kinds/common.js';
import { LIMITS } from './limits.js';
import { selectorProblem } from './selector.js';

const EXISTENCE = /^(!?)\s*([^\s!=()]+)$/;
const EQUALITY = /^([^\s!=()]+)\s*(==|=|!=)\s*(\S*)$/;
const MEMBERSHIP = /^([^\s!=()]+)\s+(in|notin)\s*\(([^()]*)\)$/;

/** A selector as kubectl's `-l` takes it, such as `tier=web,env in (a, b),!legacy`. Undefined if invalid. */
export function parseSelector(text: string): LabelSelector | undefined {
  const terms = text.match(/(?:[^,(]|\([^)]*\)?)+/g) ?? [];
  const written = terms.filter((term) => term.trim());
  if (written.length > LIMITS.selectorTerms) return undefined;
  const requirements = written.map((term) => parseRequirement(term.trim()));
  if (!requirements.every((requirement) => requirement !== undefined)) return undefined;
  const selector = { matchExpressions: requirements };
  return selectorProblem(selector) ? undefined : selector;
}

function parseRequirement(term: string): SelectorRequirement | undefined {
  const [, not, label] = EXISTENCE.exec(term) ?? [];
  if (label) return { key: label, operator: not ? 'DoesNotExist' : 'Exists' };
  const [, key, operator, values = ''] = EQUALITY.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  if (!key) return undefined;
  return {
    key,
    operator: operator === '!=' || operator === 'notin' ? 'NotIn' : 'In',
    values: values.split(',').map((value) => value.trim()),
  };
}

/** A valid selector as the API server takes it in a query. Empty for one that selects everything. */
export function selectorText({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const terms = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator === 'In' || operator === 'NotIn')
      return `${key} ${operator.toLowerCase()} (${values.join()})`;
    return operator === 'Exists' ? key : `!${key}`;
  });
  return [...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`), ...terms].join();
}
