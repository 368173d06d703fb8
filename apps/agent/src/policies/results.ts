import { sameJson, type LastReleased } from '#api';
import type { Assignment, Report } from '#protocol';
import { waits } from '../assignments/version.js';
import type { HubLink } from '../hub/link.js';
import { releasedResult } from './report.js';

/** Each policy's latest report, and who depends on it. */
export class Results {
  readonly #reports = new Map<string, Report>();
  /** By dependent: the names of the policies and templates that it looked at. */
  readonly #interests = new Map<string, Set<string>>();

  constructor(
    private readonly link: Pick<HubLink, 'offered'>,
    private readonly wake: (name: string) => void,
  ) {}

  /** Before its first pass, the report that the hub holds. */
  reportOf(name: string): Report | undefined {
    const [own, onHub] = [this.#reports.get(name), this.link.offered(name)?.report];
    // The agent may have stopped after the hub had a break, and before the local copy did.
    const isBehind = own?.stamp === onHub?.stamp && (own?.breaks ?? 0) < (onHub?.breaks ?? 0);
    return own && isBehind ? { ...own, breaks: onHub?.breaks } : (own ?? onHub);
  }

  /** What dependents see, or `undecided` while a released spec has yet to be evaluated. */
  visible(assignment: Assignment): LastReleased | 'undecided' | undefined {
    const report = this.reportOf(assignment.policy);
    const isFresh = report?.stamp === assignment.stamp && report?.rolloutStatus !== 'ToApply';
    return waits(assignment) || (report && isFresh) ? releasedResult(report) : 'undecided';
  }

  record(name: string, report: Report | undefined): void {
    const previous = this.#reports.get(name);
    if (report) this.#reports.set(name, report);
    else this.#reports.delete(name);
    const [before, after] = [previous, report].map(releasedResult);
    if (previous?.stamp === report?.stamp && sameJson(before, after)) return;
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

  list(): Report[] {
    return [...this.#reports.values()];
  }
}
