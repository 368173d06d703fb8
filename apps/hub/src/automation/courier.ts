import { Injectable } from '@nestjs/common';
import type { AutomationRun, PolicyAutomation } from '#api';
import { Metrics, type Counter } from '#telemetry';
import { CredentialReader } from '../outbound/credentials.js';
import { OutboundError } from '../outbound/errors.js';
import { describeStatus, isSuccess, OutboundClient } from '../outbound/outbound-client.js';
import type { Delivery } from './decide.js';
import { JobLauncher } from './job-launcher.js';
import { eventNotice, runNotice, type Notice } from './notices.js';
import { Subjects, type Subject } from './subjects.js';
import { webhookCall } from './webhook-call.js';

const MAX_VIOLATIONS = 1000;

export type Receipt = { id: string } | { failure: string };

/** Makes one attempt at one delivery. */
@Injectable()
export class Courier {
  readonly #attempts: Counter<'action' | 'outcome'>;

  constructor(
    private readonly outbound: OutboundClient,
    private readonly secrets: CredentialReader,
    private readonly jobs: JobLauncher,
    private readonly subjects: Subjects,
    metrics: Metrics,
  ) {
    this.#attempts = metrics.counter({
      name: 'tranche_automation_deliveries_total',
      help: 'Attempts to call a webhook or to create a job, by outcome: delivered or failed.',
      labelNames: ['action', 'outcome'],
    });
  }

  /** Rejects only for a fault of the hub's own. */
  async deliver(
    automation: PolicyAutomation,
    subject: Subject,
    delivery: Delivery,
    signal: AbortSignal,
  ): Promise<Receipt> {
    const action = automation.spec.automationDef ? 'job' : 'webhook';
    try {
      const about = 'run' in delivery ? this.subjects.ofRun(subject, delivery.run) : subject;
      const id = await this.#attempt(automation, about, delivery, signal);
      this.#attempts.inc({ action, outcome: 'delivered' });
      return { id };
    } catch (error) {
      if (!(error instanceof OutboundError)) throw error;
      this.#attempts.inc({ action, outcome: 'failed' });
      return { failure: error.message };
    }
  }

  async #attempt(
    automation: PolicyAutomation,
    subject: Subject,
    delivery: Delivery,
    signal: AbortSignal,
  ): Promise<string> {
    const { automationDef, webhook } = automation.spec;
    if (automationDef && 'run' in delivery) {
      await this.jobs.launch(automation, automationDef, { ...delivery, subject }, signal);
      return delivery.run.id;
    }
    if (!webhook) throw new OutboundError('set one of spec.automationDef and spec.webhook');
    const notice =
      'run' in delivery
        ? this.#runNotice(automation, subject, delivery.run)
        : eventNotice(delivery.rollout, delivery.event);
    const credentials = await this.secrets.read(subject.namespace, webhook.secretName, signal);
    const { status } = await this.outbound.send(
      webhookCall(webhook, credentials, notice, Date.now()),
      signal,
    );
    if (!isSuccess(status)) throw new OutboundError(`the receiver answered ${describeStatus(status)}`);
    return notice.id;
  }

  #runNotice({ metadata }: PolicyAutomation, subject: Subject, run: AutomationRun): Notice {
    const clusters = this.subjects.clustersOf(run.clusters);
    const complaints = clusters.slice(0, MAX_VIOLATIONS).flatMap((cluster): [string, string][] => {
      const message = this.subjects.complaintOf(subject, cluster);
      return message ? [[cluster, message]] : [];
    });
    return runNotice(run, {
      automation: metadata.name,
      subject,
      clusters,
      violations: Object.fromEntries(complaints),
    });
  }
}
