import { isWaiting, sameJson, stampOf, type LastReleased, type Policy, type PolicyStatus } from '#api';
import { releasedResult } from './report.js';

/** Each policy's latest report, and who depends on it. */
export class Results {
  readonly #reports = new Map<string, PolicyStatus>();
  /** By dependent: the names of the policies and templates that it looked at. */
  readonly #interests = new Map<string, Set<string>>();

  constructor(private readonly wake: (name: string) => void) {}

  /** Before its first pass, the report that came with the replica. */
  reportOf(replica: Policy): PolicyStatus | undefined {
    return this.#reports.get(replica.metadata.name) ?? replica.status;
  }

  /** What dependents see, or `undecided` while a released spec has yet to be evaluated. */
  visible(replica: Policy): LastReleased | 'undecided' | undefined {
    const report = this.reportOf(replica);
    const isFresh = report?.lastReplicated === stampOf(replica) && report?.rolloutStatus !== 'ToApply';
    return isWaiting(replica) || (report && isFresh) ? releasedResult(report) : 'undecided';
  }

  record(name: string, report: PolicyStatus | undefined): void {
    const previous = this.#reports.get(name);
    if (report) this.#reports.set(name, report);
    else this.#reports.delete(name);
    const [before, after] = [previous, report].map(releasedResult);
    if (previous?.lastReplicated === report?.lastReplicated && sameJson(before, after)) return;
    const templates = [before, after].flatMap((result) => result?.templates ?? []);
    this.announce([name, ...templates.map((template) => template.name)]);
  }

  /** Wakes those that depend on a policy or template of one of these names. */
  announce(names: string[]): void {
    for (const [dependent, interests] of this.#interests) {
      if (names.some((name) => interests.has(name))) this.wake(dependent);
    }
  }

  setInterests(dependent: string, names: string[]): void {
    if (names.length > 0) this.#interests.set(dependent, new Set(names));
    else this.#interests.delete(dependent);
  }

  list(): PolicyStatus[] {
    return [...this.#reports.values()];
  }
}
