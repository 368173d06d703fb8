import { AUDIT_METADATA, auditSubjectLabel, parseDurationMs, type AuditRecord } from '#api';
import { auditEntries } from './audit-entries.js';
import type { AuditView } from './schemas/exports.js';

export * from './audit-entries.js';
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
