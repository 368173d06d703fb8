import { AUDIT_METADATA, auditRecordName, auditSubjectLabel, KINDS, ROLLOUT_LIMITS, rolloutName } from '#api';
import type { Audit, AuditRecord, AuditWave } from '#api';
import { mergeOrders } from './orders.js';

/** With the waves and the annotations, an audit record stays within etcd's 1.5 MiB. */
const ORDERS_BYTES = 700_000;
const EVENTS_BYTES = 200_000;

/**
 * Two accounts of one rollout as one. Adding the same account twice, or an older one, takes nothing away, so any
 * hub may write what it has seen at any time.
 */
export function merged(known: Audit | undefined, news: Audit): Audit {
  const base = known ?? news;
  const [older, newer] = isBehind(news, base) ? [news, base] : [base, news];
  const events = new Map([...base.events, ...news.events].map((event) => [event.id, event]));
  const allEvents = [...events.values()].sort((a, b) => a.id - b.id);
  const allOrders = mergeOrders(base.orders, news.orders);
  const [keptEvents, keptOrders] = [fitted(allEvents, EVENTS_BYTES), fitted(allOrders, ORDERS_BYTES)];
  const isCut = keptEvents.length + keptOrders.length < allEvents.length + allOrders.length;
  const hasGap = newer.firstEvent > older.lastEvent + 1;
  return {
    ...base,
    outcome: newer.outcome,
    message: newer.message,
    finishedAt: newer.finishedAt,
    closed: base.closed ?? news.closed,
    waves: mergeWaves(older.waves, newer.waves),
    orders: keptOrders,
    events: keptEvents,
    firstEvent: Math.min(base.firstEvent, news.firstEvent),
    lastEvent: Math.max(base.lastEvent, news.lastEvent),
    incomplete: base.incomplete ?? news.incomplete ?? (isCut || hasGap || undefined),
  };
}

function isBehind(news: Audit, known: Audit): boolean {
  if (news.lastEvent !== known.lastEvent) return news.lastEvent < known.lastEvent;
  return known.closed !== undefined || (news.outcome === known.outcome && !news.closed);
}

/** A rollout that is reopened or rolled back counts its waves anew. The audit keeps how each went first. */
function mergeWaves(older: readonly AuditWave[], newer: readonly AuditWave[]): AuditWave[] {
  const named = new Set(newer.map(({ name }) => name));
  const waves = new Map(
    older.filter(({ name, releasedAt }) => releasedAt ?? named.has(name)).map((wave) => [wave.name, wave]),
  );
  for (const wave of newer) {
    const before = waves.get(wave.name);
    if (!before?.passedAt)
      waves.set(wave.name, { ...wave, releasedAt: before?.releasedAt ?? wave.releasedAt });
  }
  return [...waves.values()].slice(0, 2 * ROLLOUT_LIMITS.waves);
}

/** Keeps both ends, so that a flood of entries neither pushes out the first nor keeps out the latest. */
function fitted<T>(entries: T[], bytes: number): T[] {
  const size = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));
  if (size(entries) <= bytes) return entries;
  const half = (from: T[]): T[] => {
    let left = bytes / 2;
    return from.filter((entry) => (left -= size(entry) + 1) > 0);
  };
  return [...half(entries), ...half(entries.toReversed()).reverse()];
}

/** It has no owner, so that no garbage collector takes it. */
export function auditRecord(
  namespace: string,
  spec: Audit,
  stored: AuditRecord | undefined,
  nowMs: number,
): AuditRecord {
  const rollout = rolloutName(spec.subject.kind, spec.subject.name);
  const others = Object.entries(stored?.metadata.labels ?? {}).filter(([key]) => key !== AUDIT_METADATA.open);
  const labels = {
    ...Object.fromEntries(others),
    [AUDIT_METADATA.subject]: auditSubjectLabel(rollout),
    ...(!spec.closed && { [AUDIT_METADATA.open]: 'true' }),
    ...(spec.orders.length > 0 && { [AUDIT_METADATA.ordered]: 'true' }),
  };
  const annotations = {
    ...stored?.metadata.annotations,
    [AUDIT_METADATA.writtenAt]: new Date(nowMs).toISOString(),
  };
  const { apiVersion, kind } = KINDS.RolloutRecord;
  const name = auditRecordName(rollout, spec.rolloutUID);
  return { apiVersion, kind, metadata: { ...stored?.metadata, namespace, name, labels, annotations }, spec };
}
