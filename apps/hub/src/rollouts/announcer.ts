import { Inject, Injectable } from '@nestjs/common';
import { KINDS, kubeTime, printable, type KubeObject, type RolloutEvent, type RolloutEventType } from '#api';
import type { EventSink, Step } from '#engine';
import { KubeClient } from '#kube';
import { Metrics, type Histogram, type Logger } from '#telemetry';
import { LOGGER } from '../logging.js';

const WARNINGS: ReadonlySet<RolloutEventType> = new Set([
  'Degraded',
  'Stalled',
  'Halted',
  'RollingBack',
  'RolledBack',
  'RollbackFailed',
  'RemovalHeld',
]);
const MAX_MESSAGE = 1024;

/** Tells of a rollout's steps once they are stored: in the log, in a metric and as Kubernetes Events. */
@Injectable()
export class Announcer implements EventSink {
  readonly #gateSeconds: Histogram<never>;

  constructor(
    private readonly client: KubeClient,
    @Inject(LOGGER) private readonly log: Logger,
    metrics: Metrics,
  ) {
    this.#gateSeconds = metrics.histogram({
      name: 'tranche_gate_latency_seconds',
      help: 'From the report, heartbeat, timer or order that opened a wave to the start of its writes.',
      buckets: [0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
    });
  }

  announce({ event, rollout: { namespace, name, owner }, record, calledAtMs }: Step): void {
    const { type, rolloutUID, wave, by, message } = event;
    this.log.info(
      { namespace, rollout: name, rolloutUID, event: type, wave, by, message },
      'a rollout moved',
    );
    if (type === 'WaveReleased' && calledAtMs > 0)
      this.#gateSeconds.observe((Date.now() - calledAtMs) / 1000);
    // The next wave's opening says as much, and the record's timeline keeps it.
    if (type === 'WavePassed') return;
    // No gate waits for an Event, and one that is lost is still on the timeline.
    this.client
      .withoutReplies()
      .create(KINDS.Event, asKubeEvent(event, owner, record))
      .catch((err: unknown) => this.log.warn({ namespace, rollout: name, err }, 'cannot record an Event'));
  }
}

function asKubeEvent(
  event: RolloutEvent,
  owner: KubeObject,
  record: KubeObject,
): KubeObject & Record<string, unknown> {
  const { apiVersion, kind } = owner;
  const { name, namespace, uid } = owner.metadata;
  const at = kubeTime(Date.parse(event.at));
  return {
    apiVersion: KINDS.Event.apiVersion,
    kind: KINDS.Event.kind,
    metadata: { name: `${name.slice(0, 200)}.${record.metadata.uid?.slice(0, 8)}.${event.id}`, namespace },
    involvedObject: { apiVersion, kind, name, namespace, uid },
    type: WARNINGS.has(event.type) ? 'Warning' : 'Normal',
    reason: event.type,
    message: printable(`${event.message}${event.by ? ` (by ${event.by})` : ''}`, MAX_MESSAGE),
    source: { component: 'tranche-hub' },
    firstTimestamp: at,
    lastTimestamp: at,
    count: 1,
  };
}
