import { AUDIT_METADATA, auditSubjectLabel, parseDurationMs, type AuditRecord } from '#api';
import type { AuditView } from './schemas/exports.js';

export type { AuditView };

export const SINCE_FORMS = 'a duration such as 720h, or a time such as 2026-03-01T00:00:00Z';
const RFC_3339 = /^\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d))?$/;

/** Undefined if the text is none of `SINCE_FORMS`. */
export function parseSince(text: string, nowMs: number): number | undefined {
  const durationMs = parseDurationMs(text);
  if (durationMs !== undefined) return durationMs > 0 ? nowMs - durationMs : undefined;
  return (RFC_3339.test(text) && Date.parse(text)) || undefined;
}

/** The label selector for the audit records of one PolicyRollout. */
export function auditSelector(rollout: string | undefined): string | undefined {
  return rollout && `${AUDIT_METADATA.subject}=${auditSubjectLabel(rollout)}`;
}

/** Those in which something happened since then, however long ago they started. */
export function auditViews(records: readonly AuditRecord[], sinceMs: number): AuditView[] {
  return records
    .map(({ metadata: { namespace = '', name }, spec }) => ({ namespace, name, ...spec }))
    .filter((view) => sinceMs === -Infinity || auditEntries(view, sinceMs).length > 0);
}

/** An order or an event, as a row of a report. */
export interface AuditEntry {
  audit: AuditView;
  at: string;
  /** An order's name, such as `approve`, or an event's type, such as `Halted`. */
  action: string;
  by?: string;
  reason?: string;
  wave?: string;
  message: string;
}

export function auditEntries(audit: AuditView, sinceMs: number): AuditEntry[] {
  const { orders, events, waves, closed, outcome } = audit;
  const entries = [
    ...events.map(({ type, ...event }) => ({ ...event, action: type })),
    ...orders.map(({ order, event, pendingAfter, message, ...given }) => ({
      ...given,
      id: event ?? Infinity,
      action: order,
      message: pendingAfter === undefined ? message : `${message} (not known to be carried out)`,
    })),
    ...waves.flatMap(({ name: wave, releasedAt: at }) =>
      at ? { id: Infinity, at, action: 'WaveReleased', wave, message: `Released ${wave}` } : [],
    ),
  ];
  if (closed?.by === 'Deletion')
    entries.push({
      id: Infinity,
      at: closed.at,
      action: 'Deleted',
      message: 'The policy or its PolicyRollout was deleted',
    });
  else if (closed && outcome === 'Superseded')
    entries.push({ id: Infinity, at: closed.at, action: outcome, message: 'A new rollout took its place' });
  return entries
    .filter(({ at }) => Date.parse(at) >= sinceMs)
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at) || a.id - b.id || 0)
    .map((entry) => ({ ...entry, audit }));
}

/** The subject's value, or else all that a set's policies have. */
export function annotationOf({ annotations = {}, members = [] }: AuditView, key: string): string {
  const valueIn = (all: Record<string, string>): string[] =>
    Object.hasOwn(all, key) ? [all[key] ?? ''] : [];
  const [own] = valueIn(annotations);
  return own ?? [...new Set(members.flatMap((member) => valueIn(member.annotations)))].join(' ');
}
