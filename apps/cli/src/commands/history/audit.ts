import { KINDS, rolloutName, type AuditRecord } from '#api';
import {
  annotationOf,
  auditEntries,
  auditSelector,
  auditViews,
  parseSince,
  SINCE_FORMS,
} from '#steering/audit';
import type { AuditEntry, AuditView } from '#steering/audit';
import { auditCsv } from '#steering/csv';
import type { Connection } from '../../connection.js';
import { CliError } from '../../errors.js';
import { emit, type ExportOptions } from '../../export-command.js';
import { formatName, type Subject } from '../../names.js';
import { print, warn } from '../../output.js';
import { wholeSeconds } from '../../steering/times.js';
import { statusCell, table } from '../../table.js';

export interface HistoryOptions extends ExportOptions {
  since?: string;
  annotation?: string[];
}

export const SHORT_ID = 8;
const ROWS_AT_ONCE = 1000;

export function sinceMsOf({ since }: HistoryOptions): number {
  const sinceMs = since === undefined ? -Infinity : parseSince(since, Date.now());
  if (sinceMs === undefined) throw new CliError(`--since must be ${SINCE_FORMS}, not "${since}"`);
  return sinceMs;
}

export async function readAudits(
  { client, namespace }: Connection,
  subject: Subject | undefined,
  { allNamespaces }: HistoryOptions,
  sinceMs: number,
): Promise<AuditView[]> {
  const pages = client.listPages<AuditRecord>(KINDS.RolloutRecord, {
    namespace: allNamespaces ? undefined : namespace,
    labelSelector: auditSelector(subject && rolloutName(subject.kind, subject.name)),
  });
  const audits: AuditView[] = [];
  for await (const { items } of pages) audits.push(...auditViews(items, sinceMs));
  return audits.sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt));
}

export async function printAudits(
  items: AuditView[],
  options: HistoryOptions,
  sinceMs: number,
): Promise<void> {
  const { output, annotation = [] } = options;
  for (const { namespace, name } of items.filter(({ incomplete }) => incomplete))
    warn(`RolloutRecord ${namespace}/${name} lacks some of its rollout's events`);
  const entries = items
    .flatMap((audit) => auditEntries(audit, sinceMs))
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  if (output !== 'csv') return print({ output }, { items }, () => entriesTable(entries, options));
  await emit(auditCsv([], true, annotation));
  for (let at = 0; at < entries.length; at += ROWS_AT_ONCE)
    await emit(auditCsv(entries.slice(at, at + ROWS_AT_ONCE), false, annotation));
}

function entriesTable(entries: AuditEntry[], { allNamespaces, annotation = [] }: HistoryOptions): string {
  if (entries.length === 0) return 'No audit record matches.';
  const rows = entries.map(({ audit, at, action, by, reason, message }) => [
    wholeSeconds(at),
    ...(allNamespaces ? [audit.namespace] : []),
    formatName(audit.subject),
    audit.rolloutUID.slice(0, SHORT_ID),
    ...annotation.map((key) => annotationOf(audit, key)),
    statusCell(action),
    by,
    reason ? `${message}: ${reason}` : message,
  ]);
  const scope = allNamespaces ? ['NAMESPACE'] : [];
  return table(['TIME', ...scope, 'NAME', 'ROLLOUT', ...annotation, 'ACTION', 'BY', 'MESSAGE'], rows);
}
