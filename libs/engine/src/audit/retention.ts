import { AUDIT_METADATA, auditRecordName, compareNames, rolloutName, type ObjectMeta } from '#api';
import type { Ports } from '../ports.js';
import { failedAs } from '../store-error.js';
import { closed } from './facts.js';
import { auditRecord } from './merge.js';

const RETENTION_WORK = 'audit-retention';
/** The other keys are namespaces. */
const EVERYWHERE = '*';
const EVERYWHERE_MS = 6 * 3_600_000;
/** New audit records that come this close together share a count. */
const COUNT_MS = 600_000;

/** Deletes audit records past their age or their namespace's count, and closes those whose end no hub saw. */
export class Retention {
  #nextEverywhereMs = 0;

  constructor(private readonly ports: Ports) {
    ports.queue.register(RETENTION_WORK, {
      concurrency: 1,
      keys: () => (ports.clock.now() >= this.#nextEverywhereMs ? [EVERYWHERE] : []),
      reconcile: (key, signal) => this.#run(key, signal),
    });
  }

  grew(namespace: string): void {
    this.ports.queue.enqueueAt(RETENTION_WORK, namespace, this.ports.clock.now() + COUNT_MS);
  }

  /** Holds the metadata of one namespace at a time. */
  async #run(key: string, signal: AbortSignal): Promise<void> {
    const { audits, clock, log } = this.ports;
    const tidy = (records: ObjectMeta[]): Promise<void> =>
      this.#tidy(records, signal).catch((err: unknown) => {
        if (!failedAs(err, 'Refused')) throw err;
        log.warn({ namespace: records[0]?.namespace, err }, 'cannot expire audit records');
      });
    let records: ObjectMeta[] = [];
    for await (const metadata of audits.list(key === EVERYWHERE ? '' : key, signal)) {
      if (records[0] && records[0].namespace !== metadata.namespace) {
        await tidy(records);
        records = [];
      }
      records.push(metadata);
    }
    await tidy(records);
    if (key === EVERYWHERE) this.#nextEverywhereMs = clock.now() + EVERYWHERE_MS;
  }

  async #tidy(all: readonly ObjectMeta[], signal: AbortSignal): Promise<void> {
    const { audits, auditRetention, records, clock } = this.ports;
    const latest = new Set(
      records
        .inNamespace(all[0]?.namespace ?? '')
        .map(({ metadata, status }) => auditRecordName(metadata.name, status?.rolloutUID ?? '')),
    );
    const past = all.filter(({ name }) => !latest.has(name));
    const isOpen = ({ labels }: ObjectMeta): boolean => labels?.[AUDIT_METADATA.open] !== undefined;
    const ended = past.filter((metadata) => !isOpen(metadata));
    for (const metadata of expired(ended, auditRetention, clock.now())) await audits.delete(metadata, signal);
    for (const metadata of past.filter(isOpen)) await this.#close(metadata, signal);
  }

  async #close({ namespace = '', name }: ObjectMeta, signal: AbortSignal): Promise<void> {
    const { audits, records, clock } = this.ports;
    const stored = await audits.read(`${namespace}/${name}`, signal);
    if (!stored) return;
    const { subject, rolloutUID } = stored.spec;
    const key = `${namespace}/${rolloutName(subject.kind, subject.name)}`;
    const liveVersion = await records.liveVersion(key, signal);
    const cached = records.get(key);
    // A cache that lags would take a rollout which has just begun for one that is gone.
    if (liveVersion !== cached?.metadata.resourceVersion || cached?.status?.rolloutUID === rolloutUID) return;
    const spec = closed(stored.spec, cached?.status, clock.now());
    await audits.save(auditRecord(namespace, spec, stored, clock.now()), signal);
  }
}

/**
 * Of one namespace's closed audit records. Past the count, the policy that has the most gives way, first with
 * those that hold no order. So churn erases neither another policy's past nor an approval.
 */
function expired(
  records: readonly ObjectMeta[],
  { ageMs, count }: Ports['auditRetention'],
  nowMs: number,
): ObjectMeta[] {
  const entries = records.map((metadata) => ({
    metadata,
    writtenMs: Date.parse(
      metadata.annotations?.[AUDIT_METADATA.writtenAt] ?? metadata.creationTimestamp ?? '',
    ),
    ordered: Number(metadata.labels?.[AUDIT_METADATA.ordered] !== undefined),
  }));
  const isOld = ({ writtenMs }: { writtenMs: number }): boolean => nowMs - writtenMs > ageMs;
  const counts = new Map<string | undefined, number>();
  const ranked = entries
    .filter((entry) => !isOld(entry))
    .sort(
      (a, b) =>
        b.ordered - a.ordered || b.writtenMs - a.writtenMs || compareNames(a.metadata.name, b.metadata.name),
    )
    .map(({ metadata }) => {
      const subject = metadata.labels?.[AUDIT_METADATA.subject];
      const rank = (counts.get(subject) ?? 0) + 1;
      counts.set(subject, rank);
      return { metadata, rank };
    })
    .sort((a, b) => a.rank - b.rank);
  return [...entries.filter(isOld), ...ranked.slice(count)].map(({ metadata }) => metadata);
}
