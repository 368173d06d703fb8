import { groupOf, LIMITS, selectorProblem } from '#api';
import type { HealthRule, HealthSettings, HealthWatch } from '#api';
import { ExpressionError } from '#cel';
import { dialect, EXPRESSIONS } from './expressions.js';

const MODES = ['Workloads', 'None'];
const API_VERSION = /^([a-z0-9][-a-z0-9.]*\/[a-z][a-z0-9]*|v1)$/;
const KIND = /^[A-Z][A-Za-z0-9]*$/;
const NAMESPACE = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** What is wrong with `rolloutStrategy.health`, as `health.<field>: <reason>`. Undefined if nothing is. */
export function healthProblem(health: HealthSettings | undefined): string | undefined {
  const { mode = 'Workloads', rules = [], watch = [] } = health ?? {};
  if (!MODES.includes(mode)) return `health.mode: "${mode}" is not one of ${MODES.join(', ')}`;
  return listProblem('rules', rules, ruleProblem) ?? listProblem('watch', watch, watchProblem);
}

/** A rule covers every version of its kind, so that a template which moves to another keeps it. */
export function ruleFor(
  rules: readonly HealthRule[],
  { apiVersion, kind }: { apiVersion: string; kind: string },
): HealthRule | undefined {
  return rules.find((rule) => rule.kind === kind && groupOf(rule.apiVersion) === groupOf(apiVersion));
}

function listProblem<T>(
  name: string,
  entries: readonly T[],
  problemOf: (entry: T, all: readonly T[]) => string | undefined,
): string | undefined {
  if (entries.length > LIMITS.healthEntries) {
    return `health.${name}: has ${entries.length} entries, over the limit of ${LIMITS.healthEntries}`;
  }
  for (const [index, entry] of entries.entries()) {
    const problem = problemOf(entry, entries);
    if (problem) return `health.${name}[${index}].${problem}`;
  }
  return undefined;
}

function ruleProblem(rule: HealthRule, rules: readonly HealthRule[]): string | undefined {
  const { apiVersion = '', kind = '' } = rule;
  if (!API_VERSION.test(apiVersion)) {
    return `apiVersion: "${apiVersion}" is not a group and a version; write it like cert-manager.io/v1`;
  }
  if (!KIND.test(kind)) return `kind: "${kind}" is not a kind; write it as its objects do, like Certificate`;
  if (ruleFor(rules, rule) !== rule) return `kind: ${kind} has a rule already; join the two`;
  if (!rule.current) return 'current: is missing; write an expression that is true of a healthy object';
  for (const name of EXPRESSIONS) {
    try {
      if (rule[name] !== undefined) dialect.compile(rule[name]);
    } catch (error) {
      if (error instanceof ExpressionError) return `${name}: ${error.message}`;
      throw error;
    }
  }
  return undefined;
}

function watchProblem({ namespace = '', labelSelector }: HealthWatch): string | undefined {
  if (!NAMESPACE.test(namespace)) {
    return `namespace: "${namespace}" is not the name of a namespace; give each namespace an entry of its own`;
  }
  const problem = selectorProblem(labelSelector);
  return problem && `labelSelector: ${problem}`;
}
