import { sameJson } from '#api';
import type { Assignment, Report } from '#protocol';
import type { Context } from '../context.js';
import { WorkQueue } from '../work-queue.js';
import type { HubLink } from './link.js';
import type { Seat } from './seat.js';

/** Sends reports to the hub, apart from evaluation, so that a hub out of reach holds up no repair. */
export class Reporter {
  readonly queue: WorkQueue;
  readonly #reports = new Map<string, Report>();
  /** By policy: the report that the hub is known to hold. */
  readonly #stored = new Map<string, Report>();
  readonly #doubted = new Set<string>();
  /** Policies whose pass is under way, and has yet to submit a report. */
  readonly #silent = new Set<string>();

  /** `onStored` runs whenever the hub is found to hold a policy's latest report. */
  constructor(
    private readonly context: Context,
    private readonly link: HubLink,
    private readonly seat: Pick<Seat, 'state' | 'agent'>,
    private readonly onStored: (assignment: Assignment, report: Report) => void,
  ) {
    this.queue = new WorkQueue(context, 'cannot report to the hub', (name) => this.#send(name));
  }

  submit(name: string, report: Report): void {
    this.#doubted.delete(name);
    this.#silent.delete(name);
    if (sameJson(this.#reports.get(name), report)) return;
    this.#reports.set(name, report);
    this.queue.add(name);
  }

  /** Begins a pass, and returns what ends it. After one that submits nothing, the last report may be untrue. */
  doubtUnlessSubmitted(name: string): () => void {
    this.#silent.add(name);
    return () => {
      if (this.#silent.delete(name) && this.#reports.has(name)) this.#doubted.add(name);
    };
  }

  submitted(name: string): Report | undefined {
    return this.#reports.get(name);
  }

  hasSubmitted({ policy, stamp }: Assignment): boolean {
    return this.#reports.has(policy) && this.#reports.get(policy)?.stamp === stamp;
  }

  withdraw(name: string): void {
    this.#reports.delete(name);
    this.#stored.delete(name);
    this.#doubted.delete(name);
  }

  /** The hub's copy has changed, and may no longer hold the report. */
  hear(name: string): void {
    if (this.#reports.has(name)) this.queue.add(name);
  }

  /** Whether another writer has replaced a report that the hub held. */
  isOverwritten(name: string): boolean {
    const [stored, held] = [this.#stored.get(name), this.link.offered(name)?.report];
    return (
      !!stored && stored === this.#reports.get(name) && !!held && !sameJson(held.details, stored.details)
    );
  }

  /** Tries once to send what the hub lacks, so that no bad news is left behind a sign of life. */
  async flush(): Promise<void> {
    const unsent = [...this.#reports].filter(([name, report]) => this.#stored.get(name) !== report);
    await Promise.all(unsent.map(([name]) => this.queue.run(name, this.context.stopping)));
  }

  /** The policies for which the hub holds a success that this agent does not, or not yet, stand by. */
  unconfirmed(): string[] {
    return this.link
      .offers()
      .filter(({ assignment, report }) => report?.stamp === assignment.stamp && isSuccess(report))
      .map(({ assignment }) => assignment.policy)
      .filter((name) => {
        const report = this.#reports.get(name);
        return !isSuccess(report) || this.#doubted.has(name) || this.#stored.get(name) !== report;
      });
  }

  async #send(name: string): Promise<undefined> {
    const report = this.#reports.get(name);
    const assignment = this.link.offered(name)?.assignment;
    if (!report || !assignment || report.stamp !== assignment.stamp || this.seat.state === 'Yielded') return;
    await this.link.report(name, { ...report, agent: this.seat.agent });
    this.#stored.set(name, report);
    this.onStored(assignment, report);
  }
}

function isSuccess(report: Report | undefined): boolean {
  return report?.rolloutStatus === 'Succeeded' && !report.removed;
}
