import { Inject, Injectable } from '@nestjs/common';
import { isKind, KINDS, sameJson, type PolicyAutomation, type PolicyAutomationStatus } from '#api';
import { KubeClient, KubeError, objectKey } from '#kube';
import { msOf, timeOf } from '#planner/words';
import type { Logger } from '#telemetry';
import { CachedWrites } from '../cache/cached-writes.js';
import { LOGGER } from '../logging.js';
import { WorkQueue } from '../queue/work-queue.js';
import { AUTOMATION_WORK, Automations } from './automations.js';
import { Courier } from './courier.js';
import { consumption, decide, type Decision } from './decide.js';
import { afterFailure, withReadiness } from './status.js';
import { subjectRef, Subjects, type Subject } from './subjects.js';

/** A pass mostly waits for its receiver, and it takes this many slow ones before any other has to wait. */
const CONCURRENCY = 256;
/** How soon to look again when the cache is behind. The event that it lacks usually comes first. */
const CATCH_UP_MS = 200;

/** One pass over one automation: decide, record, deliver one thing, and record that. */
@Injectable()
export class AutomationReconciler {
  readonly #writes: CachedWrites<PolicyAutomation>;

  constructor(
    private readonly queue: WorkQueue,
    private readonly client: KubeClient,
    private readonly automations: Automations,
    private readonly subjects: Subjects,
    private readonly courier: Courier,
    @Inject(LOGGER) private readonly log: Logger,
  ) {
    this.#writes = new CachedWrites(client, automations.informer);
    queue.register(AUTOMATION_WORK, {
      concurrency: CONCURRENCY,
      keys: () => automations.informer.keys(),
      reconcile: async (key, signal) => {
        const wakeAtMs = await this.#pass(key, signal);
        return wakeAtMs === Infinity ? undefined : { wakeAtMs };
      },
    });
  }

  /** @returns When the next pass is due. */
  async #pass(key: string, signal: AbortSignal): Promise<number> {
    const cached = this.automations.informer.get(key);
    if (!cached || cached.metadata.deletionTimestamp) return Infinity;
    const subject = this.subjects.of(cached);
    let automation = await this.#setOwner(cached, 'reason' in subject ? undefined : subject, signal);
    if ('reason' in subject) {
      const status = withReadiness(automation.status ?? {}, automation, Date.now(), subject);
      await this.#writes.setStatus(automation, status, signal);
      return Infinity;
    }

    const { status, next, wakeAtMs } = decide(
      automation,
      this.subjects.facts(automation, subject),
      Date.now(),
    );
    automation = await this.#writes.setStatus(
      automation,
      withReadiness(status, automation, Date.now()),
      signal,
    );
    const patch = status.pendingRun && consumption(automation, status.pendingRun);
    if (patch) automation = await this.#writes.patch(automation, patch, signal);
    if (!next) return wakeAtMs;

    const retryAtMs = msOf(status.retry?.at) ?? 0;
    if (retryAtMs > Date.now()) return Math.min(wakeAtMs, retryAtMs);
    // Another hub may have made this very delivery a moment ago.
    if (automation === cached && !(await this.#isLive(cached, signal))) return Date.now() + CATCH_UP_MS;
    await this.#deliver(automation, subject, next, signal);
    this.queue.enqueue(AUTOMATION_WORK, key);
    return Infinity;
  }

  async #deliver(
    automation: PolicyAutomation,
    subject: Subject,
    { delivery, after }: NonNullable<Decision['next']>,
    signal: AbortSignal,
  ): Promise<void> {
    const key = objectKey(automation.metadata);
    const receipt = await this.courier.deliver(automation, subject, delivery, signal);
    const nowMs = Date.now();
    let status: PolicyAutomationStatus;
    if ('failure' in receipt) {
      status = afterFailure(automation, receipt.failure, nowMs);
      this.log.warn({ automation: key, reason: receipt.failure, retry: status.retry }, 'a delivery failed');
    } else {
      status = {
        ...automation.status,
        ...after,
        retry: undefined,
        lastDelivery: { ...receipt, at: timeOf(nowMs) },
      };
      this.log.info({ automation: key, ...receipt }, 'delivered');
    }
    // An edit of the spec while the receiver was answering is no reason to deliver again.
    const latest = this.automations.informer.get(key);
    const onlyEdited =
      latest?.metadata.uid === automation.metadata.uid && sameJson(latest?.status, automation.status);
    await this.#writes.setStatus(
      (onlyEdited && latest) || automation,
      withReadiness(status, automation, nowMs),
      signal,
    );
  }

  /** The subject owns the automation, so that they are deleted together. A former subject or a selected policy does not. */
  async #setOwner(
    automation: PolicyAutomation,
    subject: Subject | undefined,
    signal: AbortSignal,
  ): Promise<PolicyAutomation> {
    const { ownerReferences: before = [] } = automation.metadata;
    const { kind, name } = subjectRef(automation);
    const uid = subject?.owner?.metadata.uid;
    const ownerReferences = before.filter(
      (owner) =>
        !(isKind(owner, KINDS.Policy) || isKind(owner, KINDS.PolicySet)) ||
        (owner.kind === kind && owner.name === name && owner.uid === (uid ?? owner.uid)),
    );
    if (uid && kind !== 'PolicySelector' && !ownerReferences.some((owner) => owner.uid === uid)) {
      ownerReferences.push({ apiVersion: KINDS[kind].apiVersion, kind, name, uid });
    }
    if (sameJson(before, ownerReferences)) return automation;
    return this.#writes
      .patch(automation, { metadata: { ownerReferences } }, signal)
      .catch((error: unknown) => {
        // OpenShift lets only those who may delete an object give it an owner. An automation works without one.
        if (error instanceof KubeError && error.status === 403) return automation;
        throw error;
      });
  }

  async #isLive({ metadata }: PolicyAutomation, signal: AbortSignal): Promise<boolean> {
    const live = await this.client.get(KINDS.PolicyAutomation, metadata, { metadataOnly: true, signal });
    return live?.metadata.resourceVersion === metadata.resourceVersion;
  }
}
