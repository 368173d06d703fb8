import {
  enforces,
  isWaiting,
  kubeTime,
  stampOf,
  type Compliance,
  type HistoryEntry,
  type LastReleased,
  type ObjectDiff,
  type Policy,
  type PolicyStatus,
  type TemplateDetails,
} from '#api';
import { isIgnoredPending, type Outcome } from '../templates/outcome.js';
import { rootAnnotations } from './replica.js';

const MAX_HISTORY = 10;
const MAX_MESSAGE_CHARACTERS = 4096;
const MAX_DIFFS_PER_TEMPLATE = 50;
/** A replica's spec may take 1 MiB of etcd's 1.5. Each of these is shared out evenly among the templates. */
const HISTORY_BYTES = 192 * 1024;
const DIFF_BYTES = 64 * 1024;

export interface ReportInput {
  replica: Policy;
  /** One for each of the replica's templates, in order. */
  results: { name: string; outcome: Outcome }[];
  previous: PolicyStatus | undefined;
  nowMs: number;
}

/** The replica's status. The same outcomes give the same report again, so that nothing is written twice. */
export function buildReport(input: ReportInput): PolicyStatus {
  const { replica, results, previous } = input;
  const waiting = isWaiting(replica);
  const details = results.map(({ name, outcome }): TemplateDetails => {
    const earlier = previous?.details?.find(({ templateMeta }) => templateMeta?.name === name);
    return {
      templateMeta: { name },
      compliant: outcome.compliant,
      history: historyOf(input, outcome.messages, earlier?.history ?? []),
      objects: outcome.related?.filter(({ object }) => object.metadata.name !== '-').length,
      diffs: waiting ? diffsOf(outcome, DIFF_BYTES / results.length) : undefined,
    };
  });
  const compliant = worstOf(details.map((detail) => detail.compliant));
  return {
    lastReplicated: stampOf(replica),
    compliant,
    rolloutStatus: rolloutStatusOf(input, compliant),
    annotations: rootAnnotations(replica),
    details,
    lastReleased: waiting ? releasedResult(previous) : undefined,
  };
}

/** What dependents see: the report's own result, or for a waiting replica the last one before the wait. */
export function releasedResult(report: PolicyStatus | undefined): LastReleased | undefined {
  if (!report || report.rolloutStatus === 'ToApply') return report?.lastReleased;
  const templates = (report.details ?? []).map(({ templateMeta, compliant, history }) => ({
    name: templateMeta?.name ?? '',
    compliant: compliant === 'Pending' || isIgnoredPending(history?.[0]?.message) ? undefined : compliant,
  }));
  return { compliant: report.compliant, templates };
}

function worstOf(states: (Compliance | undefined)[]): Compliance | undefined {
  if (states.includes('NonCompliant')) return 'NonCompliant';
  if (states.includes('Pending')) return 'Pending';
  return states.includes(undefined) ? undefined : 'Compliant';
}

function rolloutStatusOf(
  { replica, results }: ReportInput,
  compliant?: Compliance,
): PolicyStatus['rolloutStatus'] {
  if (isWaiting(replica)) return 'ToApply';
  if (results.some(({ outcome }) => outcome.failed)) return 'Failed';
  return compliant === 'Compliant' || !enforces(replica.spec) ? 'Succeeded' : 'Progressing';
}

function historyOf(
  { replica, results, nowMs }: ReportInput,
  messages: string[],
  earlier: HistoryEntry[],
): HistoryEntry[] {
  const budget = HISTORY_BYTES / results.length;
  const history = [...earlier];
  for (const [index, text] of messages.entries()) {
    const message = shorten(text, Math.min(MAX_MESSAGE_CHARACTERS, Math.floor(budget / 2)));
    if (message === history[0]?.message) continue;
    const nanoseconds = BigInt(nowMs) * 1_000_000n + BigInt(index);
    const eventName = `${replica.metadata.name}.${nanoseconds.toString(16)}`;
    history.unshift({ lastTimestamp: kubeTime(nowMs), message, eventName });
  }
  const kept = within(history.slice(0, MAX_HISTORY), budget);
  return kept.length > 0 ? kept : history.slice(0, 1);
}

function shorten(text: string, length: number): string {
  const mark = '...[truncated]';
  return text.length <= length ? text : text.slice(0, length - mark.length).replace(/\p{Cs}$/u, '') + mark;
}

/** The engine has already redacted each diff. One that does not fit is left out before its object is. */
function diffsOf({ related = [] }: Outcome, budget: number): ObjectDiff[] | undefined {
  const violations = related.filter(({ compliant }) => compliant === 'NonCompliant');
  const rows = violations.slice(0, MAX_DIFFS_PER_TEMPLATE).map(({ object, reason = '' }) => ({
    object: { apiVersion: object.apiVersion, kind: object.kind, ...object.metadata },
    reason,
  }));
  const diffs: ObjectDiff[] = within(rows, budget);
  let left = budget - sizeOf(diffs);
  for (const [index, row] of diffs.entries()) {
    const diff = violations[index]?.properties?.diff;
    if (diff === undefined || sizeOf({ diff }) > left) continue;
    left -= sizeOf({ diff });
    row.diff = diff;
  }
  return diffs.length > 0 ? diffs : undefined;
}

/** The leading items that fit in `budget` bytes. */
function within<T>(items: T[], budget: number): T[] {
  let used = 0;
  return items.filter((item) => (used += sizeOf(item)) <= budget);
}

function sizeOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}
