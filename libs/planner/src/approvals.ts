import type { ApprovalTerms, RolloutOrders, RolloutRecord } from '#api';
import type { WaveProgress } from './fleet-progress.js';
import { booked, noted } from './timeline.js';

type Approval = NonNullable<RolloutOrders['approvals']>[number];

/** What approvals are given for now. */
export type Terms = Pick<ApprovalTerms, 'scope' | 'leavers'>;

/** Whether clusters wait in this group or wave that came after an approval was given on these terms. */
export type Outgrown = (group: string, given: Terms) => boolean;

const keyOf = ({ group, at = '' }: Approval): string => `${group}@${at}`;

/** Undefined for one that the record has not taken. */
function termsOf(approval: Approval, { rolloutUID, bookkeeping }: RolloutRecord): ApprovalTerms | undefined {
  return bookkeeping.approvalTerms?.find(
    (terms) => terms.order === keyOf(approval) && (terms.rolloutUID ?? rolloutUID) === approval.rolloutUID,
  );
}

/** Those that name the rolloutUID, and those that were taken before a staged removal changed it. */
function approvalsFor({ approvals = [] }: RolloutOrders, record: RolloutRecord): Approval[] {
  return approvals.filter(
    (approval) => approval.rolloutUID === record.rolloutUID || termsOf(approval, record),
  );
}

/** The approvals that are for this rollout, and have not lapsed. */
export function standingApprovals(orders: RolloutOrders, record: RolloutRecord): Approval[] {
  return approvalsFor(orders, record).filter((approval) => !termsOf(approval, record)?.lapsed);
}

/**
 * Binds each new approval to the terms on the stored record, which are those that its approver could see. It
 * lapses, for good, once an edit has brought in clusters beyond them.
 */
export function takeApprovals(
  record: RolloutRecord,
  orders: RolloutOrders,
  { terms, outgrown }: { terms: Terms; outgrown: Outgrown },
  nowMs: number,
): RolloutRecord {
  const { approvals: shown, approvers, scope = terms.scope, leavers } = record.bookkeeping;
  const given = approvalsFor(orders, record).map((approval) => {
    const entry = termsOf(approval, record) ?? { order: keyOf(approval), scope, leavers };
    const lapsed = entry.lapsed === true || outgrown(approval.group, entry);
    return { ...approval, entry: lapsed ? { ...entry, lapsed } : entry };
  });
  const standing = given.filter(({ entry }) => !entry.lapsed);
  const books = {
    ...terms,
    approvals: standing.length > 0 ? standing.map(({ group }) => group) : undefined,
    approvers: standing.some(({ by }) => by) ? standing.map(({ by = '' }) => by) : undefined,
    approvalTerms: given.length > 0 ? given.map(({ entry }) => entry) : undefined,
  };
  const news = standing
    .filter(
      ({ group, by = '' }) => !shown?.some((name, at) => name === group && (approvers?.[at] ?? by) === by),
    )
    .map(({ group, by, reason }) => ({
      type: 'Approved' as const,
      message: `Approved ${group}`,
      wave: group,
      by,
      reason,
    }));
  return noted(booked(record, books), nowMs, ...news);
}

/** The different people whose approval of the wave stands. An approval that names nobody is an empty name. */
export function approversOf({ name, group }: WaveProgress, { bookkeeping }: RolloutRecord): string[] {
  const { approvals = [], approvers = [] } = bookkeeping;
  return [
    ...new Set(
      approvals.flatMap((given, at) => (given === name || given === group ? (approvers[at] ?? '') : [])),
    ),
  ];
}

export function approvalOf(wave: WaveProgress, record: RolloutRecord): 'Required' | 'Given' | undefined {
  const { approvals: needed } = wave.pacing;
  if (needed === 0) return undefined;
  // One that names nobody may be anybody's second.
  const people = approversOf(wave, record).filter((name) => needed === 1 || name !== '');
  return people.length >= needed ? 'Given' : 'Required';
}
