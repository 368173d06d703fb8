import { compareNames, matchesSelector, selectorProblem } from '#api';
import type { ChangeFreeze, LabelSelector, PolicyException, Restraint } from '#api';
import type { Blocker } from '#planner';
import type { HubObjects } from './hub-objects.js';

interface Rule {
  restraint: Restraint;
  untilMs: number;
  clusters?: ReadonlySet<string>;
  selector?: LabelSelector;
}

interface ExceptionRule extends Rule {
  policies: readonly string[] | undefined;
  problem: string | undefined;
}

/** The freezes, and one namespace's exceptions, that are in force at one moment. */
export class Restraints {
  /** When the next one begins or ends. */
  changeAtMs = Infinity;
  /** The one that ends last comes first. */
  readonly #freezes: Rule[];
  /** Inform comes before Hold, since a switch to inform is never held back. */
  readonly #exceptions: ExceptionRule[];

  constructor(
    private readonly objects: HubObjects,
    namespace: string,
    private readonly nowMs: number,
  ) {
    const inOrder = (a: Rule, b: Rule): number =>
      compareNames(b.restraint.action ?? '', a.restraint.action ?? '') ||
      Math.sign(b.untilMs - a.untilMs) ||
      compareNames(a.restraint.name, b.restraint.name);
    this.#freezes = objects
      .freezes()
      .flatMap((freeze) => this.#readFreeze(freeze))
      .sort(inOrder);
    this.#exceptions = objects
      .exceptions(namespace)
      .filter(({ spec }) => !this.#hasCome(Date.parse(spec?.until)))
      .map((exception) => readException(exception))
      .sort(inOrder);
  }

  get hasExceptions(): boolean {
    return this.#exceptions.length > 0;
  }

  freezeOn(cluster: string): Restraint | undefined {
    return this.#freezes.length > 0
      ? this.#freezes.find((rule) => this.#covers(rule, cluster))?.restraint
      : undefined;
  }

  exceptionOn(policy: string, cluster: string): Restraint | undefined {
    return this.#exceptions.find(
      (rule) => !rule.problem && rule.policies?.includes(policy) && this.#covers(rule, cluster),
    )?.restraint;
  }

  /** What keeps a policy on a cluster that is to lose it. A cluster that is gone keeps nothing. */
  onRemoval(policy: string, cluster: string): Restraint | undefined {
    if (!this.objects.cluster(cluster)) return undefined;
    return (
      this.exceptionOn(policy, cluster) ?? this.freezeOn(cluster) ?? this.#unsound([policy])[0]?.restraint
    );
  }

  /** An exception that makes no sense stops the policies that it may be for, since any cluster could be meant. */
  blockersOf(policies: readonly string[]): Blocker[] {
    return this.#unsound(policies).map(({ restraint, problem }) => ({
      reason: 'Misconfigured',
      message: `PolicyException ${restraint.name}: ${problem}. Mend it, or delete it`,
      always: true,
      keepsReplicas: true,
    }));
  }

  #unsound(policies: readonly string[]): ExceptionRule[] {
    return this.#exceptions.filter(
      (rule) => rule.problem && (rule.policies?.some((name) => policies.includes(name)) ?? true),
    );
  }

  /** One that makes no sense freezes every cluster until it is mended. */
  #readFreeze({ metadata: { name }, spec }: ChangeFreeze): Rule[] {
    const { from, until, clusterSelector: selector, reason } = spec ?? {};
    const fromMs = from === undefined ? -Infinity : Date.parse(from);
    const untilMs = until === undefined ? Infinity : Date.parse(until);
    const badSelector = selectorProblem(selector);
    if (!(fromMs < untilMs)) {
      const problem = 'spec.from and spec.until must be RFC 3339 times, in that order; mend them';
      return [{ restraint: { kind: 'ChangeFreeze', name, reason: problem }, untilMs: Infinity }];
    }
    if (this.#hasCome(untilMs) || !this.#hasCome(fromMs)) return [];
    const words = badSelector ? `spec.clusterSelector: ${badSelector}; mend it` : reason;
    const restraint = { kind: 'ChangeFreeze', name, reason: words, until } as const;
    return [{ restraint, untilMs, selector: badSelector ? undefined : selector }];
  }

  #hasCome(atMs: number): boolean {
    if (atMs > this.nowMs) this.changeAtMs = Math.min(this.changeAtMs, atMs);
    return atMs <= this.nowMs;
  }

  #covers({ clusters, selector }: Rule, cluster: string): boolean {
    return (
      clusters?.has(cluster) ?? matchesSelector(selector, this.objects.cluster(cluster)?.metadata.labels)
    );
  }
}

function readException({ metadata: { name }, spec }: PolicyException): ExceptionRule {
  const { policies, clusters, clusterSelector: selector, action, until, reason } = spec ?? {};
  const untilMs = Date.parse(until);
  const problems = [
    !policies && 'spec.policies is missing',
    !clusters === !selector && 'it needs exactly one of spec.clusters and spec.clusterSelector',
    selectorProblem(selector) && `spec.clusterSelector: ${selectorProblem(selector)}`,
    action !== 'Inform' && action !== 'Hold' && 'spec.action must be Inform or Hold',
    Number.isNaN(untilMs) && 'spec.until must be an RFC 3339 time',
  ];
  const problem = problems.find((each) => typeof each === 'string');
  return {
    restraint: {
      kind: 'PolicyException',
      name,
      ...(problem ? { reason: problem } : { action, reason, until }),
    },
    untilMs,
    clusters: clusters && new Set(clusters),
    selector,
    policies,
    problem,
  };
}
