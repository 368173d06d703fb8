// This file imports only the vocabulary, so a browser can load it.
import type { AuditView } from './schemas/exports.js';
import { ORDER_NAMES } from './vocabulary.js';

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

/** The annotations of the subject and of a set's policies, together. */
export function annotationsOf(audit: AuditView): [key: string, value: string][] {
  const keys = [audit, ...(audit.members ?? [])].flatMap(({ annotations = {} }) => Object.keys(annotations));
  return [...new Set(keys)].map((key) => [key, annotationOf(audit, key)]);
}

export interface AuditSearch {
  search?: string;
  only?: 'orders';
}

/** Each word must be somewhere in the entry, or in the name, revision or annotations of its rollout. */
export function searchEntries(
  entries: readonly AuditEntry[],
  { search = '', only }: AuditSearch,
): AuditEntry[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return entries.filter((entry) => {
    if (only === 'orders' && !(ORDER_NAMES as readonly string[]).includes(entry.action)) return false;
    const text = words.length > 0 ? textOf(entry) : '';
    return words.every((word) => text.includes(word));
  });
}

function textOf({ audit, at, action, by, reason, wave, message }: AuditEntry): string {
  const { namespace, subject, revision, rolloutUID } = audit;
  const annotations = annotationsOf(audit).map(([key, value]) => `${key}=${value}`);
  const ofRollout = [`${namespace}/${subject.name}`, revision, rolloutUID, ...annotations];
  return [at, action, by, reason, wave, message, ...ofRollout].join(' ').toLowerCase();
}
