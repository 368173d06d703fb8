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
