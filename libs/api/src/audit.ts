import { digest } from './digest.js';

export const AUDITED_ORDERS = [
  'approve',
  'pause',
  'resume',
  'retry',
  'rollback',
  'skip',
  'expedite',
  'confirm-removal',
] as const;

export const AUDIT_OUTCOMES = [
  'InProgress',
  'Succeeded',
  'Halted',
  'RolledBack',
  'Superseded',
  'Deleted',
] as const;

/** What selects and expires audit records without their being read. */
export const AUDIT_METADATA = {
  /** A label: see `auditSubjectLabel`. */
  subject: 'tranche.dev/subject',
  /** A label, on a record that is not closed. */
  open: 'tranche.dev/open',
  /** A label, on a record that has an order. */
  ordered: 'tranche.dev/ordered',
  /** An annotation. */
  writtenAt: 'tranche.dev/written-at',
} as const;

/** The name of a PolicyRollout as a label's value, which holds 63 characters. */
export function auditSubjectLabel(rollout: string): string {
  return rollout.length <= 63 ? rollout : `${rollout.slice(0, 50)}x${digest(rollout).slice(0, 12)}`;
}

export function auditRecordName(rollout: string, rolloutUID: string): string {
  return `${auditSubjectLabel(rollout)}-${digest(rolloutUID).slice(0, 12)}`;
}
