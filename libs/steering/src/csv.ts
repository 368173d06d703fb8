import { stringify } from 'csv-stringify/sync';
import { printable } from '#api';
import { annotationOf, annotationsOf, type AuditEntry, type AuditView } from './audit.js';
import type { ComplianceRow } from './compliance-export.js';

type Value = string | boolean | undefined;

/** A spreadsheet's cell holds 32,767 characters. */
const CELL_LENGTH = 32_000;

/** Whole lines. No cell is a formula to a spreadsheet, or acts on a terminal. */
export function csv(rows: readonly (readonly Value[])[]): string {
  // Some spreadsheets trim a cell before they look for a formula, and the library looks only at its first character.
  const cell = (value: Value = ''): string =>
    printable(String(value), CELL_LENGTH).replace(/^(?=\s+[-=+@])/, "'");
  return stringify(
    rows.map((row) => row.map(cell)),
    { escape_formulas: true, quoted: true },
  );
}

export const COMPLIANCE_COLUMNS = [
  'cluster',
  'namespace',
  'policy',
  'revision',
  'verdict',
  'health',
  'time',
  'report',
  'waiting',
  'recordedAt',
] as const;

export function complianceCsv(rows: readonly ComplianceRow[], withHeader: boolean): string {
  const cells = rows.map((row) => COMPLIANCE_COLUMNS.map((column) => row[column]));
  return csv(withHeader ? [COMPLIANCE_COLUMNS, ...cells] : cells);
}

const AUDIT_COLUMNS: Record<string, (entry: AuditEntry) => Value> = {
  time: ({ at }) => at,
  namespace: ({ audit }) => audit.namespace,
  kind: ({ audit }) => audit.subject.kind,
  name: ({ audit }) => audit.subject.name,
  action: ({ action }) => action,
  wave: ({ wave }) => wave,
  by: ({ by }) => by,
  reason: ({ reason }) => reason,
  message: ({ message }) => message,
  rolloutUID: ({ audit }) => audit.rolloutUID,
  revision: ({ audit }) => audit.revision,
  outcome: ({ audit }) => audit.outcome,
  complete: ({ audit }) => !audit.incomplete,
  annotations: ({ audit }) => annotationsText(audit),
};

/** @param annotations Keys that get a column of their own. */
export function auditCsv(
  entries: readonly AuditEntry[],
  withHeader: boolean,
  annotations: readonly string[] = [],
): string {
  const cells = entries.map((entry) => [
    ...Object.values(AUDIT_COLUMNS).map((column) => column(entry)),
    ...annotations.map((key) => annotationOf(entry.audit, key)),
  ]);
  return csv(withHeader ? [[...Object.keys(AUDIT_COLUMNS), ...annotations], ...cells] : cells);
}

function annotationsText(audit: AuditView): string {
  const entries = annotationsOf(audit);
  return entries.length > 0 ? JSON.stringify(Object.fromEntries(entries)) : '';
}
