import { actsOnDelivery, ANNOTATIONS, kubeTime, remediates } from '#api';
import type { Compliance, HistoryEntry, LastReleased, ObjectDiff, TemplateDetails } from '#api';
import { objectKey } from '#compliance';
import type { Assignment, Report } from '#protocol';
import { waits } from '../assignments/version.js';
import type { PruneRefusal } from '../pruning/pruner.js';
import { isIgnoredPending, type TemplateResult } from '../templates/template-result.js';

const MAX_HISTORY = 10;
const MAX_MESSAGE_CHARACTERS = 4096;
const MAX_DIFFS_PER_TEMPLATE = 50;
/** A replica's spec may take 1 MiB of etcd's 1.5. Each of these is shared out evenly among the templates. */
const HISTORY_BYTES = 192 * 1024;
const DIFF_BYTES = 64 * 1024;

const DELIVERY_ANNOTATIONS = new Set<string>([
  ANNOTATIONS.lastApplied,
  ANNOTATIONS.lastReplicated,
  ANNOTATIONS.encryptionIv,
  ANNOTATIONS.argoCompareOptions,
]);
/** The hub copies no annotation of a root that starts with this. */
const BOOKKEEPING_PREFIX = 'tranche.dev/';

interface NamedResult {
  name: string;
  result: TemplateResult;
}

export interface ReportInput {
  assignment: Assignment;
  /** One for each of the assignment's templates, in order. */
  templates: NamedResult[];
  refusals?: PruneRefusal[];
  preview?: Report['preview'];
  /** Something is yet to be pruned, so the change is not complete. */
  prunesSoon?: boolean;
  health?: Report['health'];
  leftovers?: Report['leftovers'];
  previous: Report | undefined;
  nowMs: number;
}

/** The same results give the same report again, so that nothing is written twice. */
export function buildReport(input: ReportInput): Report {
  const { assignment, previous, nowMs } = input;
  const { stamp } = assignment;
  const waiting = waits(assignment);
  const templates = withRefusals(input.templates, input.refusals);
  const details = templates.map(({ name, result }): TemplateDetails => {
    const earlier = previous?.details?.find(({ templateMeta }) => templateMeta?.name === name);
    const log = { policy: assignment.policy, nowMs, budget: HISTORY_BYTES / templates.length };
    return {
      templateMeta: { name },
      compliant: result.compliant,
      history: historyOf(log, result.messages, earlier?.history ?? []),
      objects: result.related?.filter(({ object }) => object.metadata.name !== '-').length,
      diffs: diffsOf(result, DIFF_BYTES / templates.length, waiting),
    };
  });
  const compliant = worstOf(details.map((detail) => detail.compliant));
  const rolloutStatus = rolloutStatusOf({ ...input, templates }, compliant);
  const before = previous?.stamp === stamp ? previous : undefined;
  const hasBroken = before?.rolloutStatus === 'Succeeded' && rolloutStatus !== 'Succeeded';
  return {
    stamp,
    compliant,
    rolloutStatus,
    breaks: (before?.breaks ?? 0) + Number(hasBroken) || undefined,
    annotations: rootAnnotations(assignment),
    details,
    health: input.health,
    leftovers: input.leftovers,
    preview: input.preview,
    lastReleased: waiting ? releasedResult(previous) : undefined,
  };
}

/** How far a stated removal has come. With `isDone` it is the acknowledgement. */
export function buildRemovalReport({
  removal,
  isDone,
  ...input
}: Pick<ReportInput, 'refusals' | 'previous' | 'nowMs'> & { removal: Assignment; isDone: boolean }): Report {
  const { stamp, compliant, details } = buildReport({ ...input, assignment: removal, templates: [] });
  if (isDone) return { stamp, rolloutStatus: 'Succeeded', removed: true };
  return details?.length
    ? { stamp, rolloutStatus: 'Failed', compliant, details }
    : { stamp, rolloutStatus: 'Progressing' };
}

/** A refused prune fails the template that let go of the object, even one that the policy has dropped. */
function withRefusals(templates: NamedResult[], refusals: PruneRefusal[] = []): NamedResult[] {
  const all = [...templates];
  for (const { template: name, text } of refusals) {
    const index = all.findIndex((each) => each.name === name);
    const messages = [`NonCompliant; violation - ${text}`];
    const result = { ...all[index]?.result, compliant: 'NonCompliant', messages, failed: true } as const;
    all[index < 0 ? all.length : index] = { name, result };
  }
  return all;
}

/** The root's own annotations: the content's, less those that delivery added. */
function rootAnnotations({ content }: Assignment): Record<string, string> | undefined {
  const own = Object.entries(content.annotations).filter(
    ([key]) => !DELIVERY_ANNOTATIONS.has(key) && !key.startsWith(BOOKKEEPING_PREFIX),
  );
  return own.length > 0 ? Object.fromEntries(own) : undefined;
}

/** What dependents see: the report's own result, or for a waiting replica the last one before the wait. */
export function releasedResult(report: Report | undefined): LastReleased | undefined {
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
  { assignment, templates, prunesSoon, health }: ReportInput,
  compliant?: Compliance,
): Report['rolloutStatus'] {
  const { spec } = assignment.content;
  if (waits(assignment)) return 'ToApply';
  if (templates.some(({ result }) => result.failed)) return 'Failed';
  // Under inform a violation is no failure, but a template that acts on delivery still has to be accepted.
  const isDelivered = spec['policy-templates'].every(
    (template, index) => !actsOnDelivery(template) || templates[index]?.result.compliant === 'Compliant',
  );
  const succeeds = compliant === 'Compliant' || (!remediates(spec) && isDelivered);
  // Degraded is not Failed here, which means that it cannot be applied. The hub reads the health itself.
  const works = !health || health.state === 'Healthy';
  const isComplete = !prunesSoon && !templates.some(({ result }) => result.underway);
  return succeeds && works && isComplete ? 'Succeeded' : 'Progressing';
}

function historyOf(
  { policy, nowMs, budget }: { policy: string; nowMs: number; budget: number },
  messages: string[],
  earlier: HistoryEntry[],
): HistoryEntry[] {
  const history = [...earlier];
  for (const [index, text] of messages.entries()) {
    const message = shorten(text, Math.min(MAX_MESSAGE_CHARACTERS, Math.floor(budget / 2)));
    if (message === history[0]?.message) continue;
    const nanoseconds = BigInt(Math.floor(nowMs)) * 1_000_000n + BigInt(index);
    const eventName = `${policy}.${nanoseconds.toString(16)}`;
    history.unshift({ lastTimestamp: kubeTime(nowMs), message, eventName });
  }
  const kept = within(history.slice(0, MAX_HISTORY), budget);
  return kept.length > 0 ? kept : history.slice(0, 1);
}

function shorten(text: string, length: number): string {
  const mark = '...[truncated]';
  return text.length <= length ? text : text.slice(0, length - mark.length).replace(/\p{Cs}$/u, '') + mark;
}

/**
 * The engine has already redacted each diff. One that does not fit is left out before its object is. A released
 * template only names the fields: a diff shows a status that may change all the time, and each report is a write.
 */
function diffsOf(
  { related = [], differences }: TemplateResult,
  budget: number,
  whole: boolean,
): ObjectDiff[] | undefined {
  const violations = related
    .filter(({ compliant }) => compliant === 'NonCompliant')
    .slice(0, MAX_DIFFS_PER_TEMPLATE);
  const rows = violations.map(({ object, reason = '' }) => ({
    object: { apiVersion: object.apiVersion, kind: object.kind, ...object.metadata },
    reason,
    fields: differences?.get(objectKey(object)),
  }));
  const diffs: ObjectDiff[] = within(rows, budget);
  let left = whole ? budget - sizeOf(diffs) : 0;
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
