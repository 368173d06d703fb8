import { digest, KINDS, sameJson, stampOf, type Policy, type PolicyStatus } from '#api';
import { isNotFound, type Informer } from '#kube';
import { HUB_CALL, type Context } from '../context.js';
import { WorkQueue } from '../work-queue.js';

/** Writes reports to the hub, apart from evaluation, so that a hub out of reach holds up no repair. */
export class Reporter {
  readonly queue: WorkQueue;
  readonly #reports = new Map<string, PolicyStatus>();
  /** An older CRD drops fields that it does not know. What it made of a report counts as that report. */
  readonly #written = new Map<string, string>();

  /** `onStored` runs whenever the hub is found to hold a replica's latest report. */
  constructor(
    private readonly context: Context,
    private readonly policies: Informer<Policy>,
    private readonly onStored: (replica: Policy, report: PolicyStatus) => void,
  ) {
    this.queue = new WorkQueue(context.log, 'cannot report to the hub', (name) => this.#send(name));
    policies.onChange((next, _previous, source) => {
      if (next && source !== 'write' && this.#reports.has(next.metadata.name))
        this.queue.add(next.metadata.name);
    });
  }

  offer(name: string, report: PolicyStatus): void {
    if (sameJson(this.#reports.get(name), report)) return;
    this.#reports.set(name, report);
    this.queue.add(name);
  }

  hasOffered(name: string, stamp: string | undefined): boolean {
    return this.#reports.has(name) && this.#reports.get(name)?.lastReplicated === stamp;
  }

  withdraw(name: string): void {
    this.#reports.delete(name);
    this.#written.delete(name);
  }

  async #send(name: string): Promise<undefined> {
    const { hub, clusterName: namespace } = this.context;
    const report = this.#reports.get(name);
    const replica = this.policies.get({ namespace, name });
    if (!report || !replica || report.lastReplicated !== stampOf(replica)) return;
    if (!sameJson(replica.status, report) && this.#written.get(name) !== digest([report, replica.status])) {
      try {
        const patch = [{ op: 'add', path: '/status', value: report }];
        const stored = await hub.patchStatus<Policy>(KINDS.Policy, replica.metadata, patch, HUB_CALL);
        this.#written.set(name, digest([report, stored.status]));
        this.policies.absorb(stored);
      } catch (error) {
        if (isNotFound(error)) return;
        throw error;
      }
    }
    this.onStored(replica, report);
  }
}
