import type { AutomationCursor, PolicyAutomation, PolicyRollout, RolloutEvent, RolloutEventType } from '#api';

/** A PolicyRollout that an automation follows, whether or not it exists yet. */
export interface Source {
  name: string;
  rollout?: PolicyRollout;
}

export interface Outbox {
  /** Each stands just before the next wanted event of its rollout, or at the end of the timeline. */
  cursors: AutomationCursor[];
  /** The oldest wanted event. */
  next?: { rollout: PolicyRollout; event: RolloutEvent };
  /** How many entries were pushed off a timeline unread. */
  missed: number;
}

/** A policy and its automation are applied together, in either order, and the start must not fall between. */
const TOGETHER_MS = 60_000;

/** Timelines are the durable queue of events, and an automation's cursors are its place in them. */
export function readOutbox(
  automation: PolicyAutomation,
  sources: readonly Source[],
  wanted: ReadonlySet<RolloutEventType>,
  nowMs: number,
): Outbox {
  const outbox: Outbox = { cursors: [], missed: 0 };
  for (const { name, rollout } of sources) {
    const stored = automation.status?.cursors?.find((cursor) => cursor.rollout === name);
    if (!rollout?.status) {
      outbox.cursors.push(stored ?? { rollout: name, uid: '', event: 0 });
      continue;
    }
    const { uid = '' } = rollout.metadata;
    // Under another UID than the stored one, the whole timeline is new.
    const position = stored
      ? stored.uid === uid
        ? stored.event
        : 0
      : firstPosition(automation, rollout, nowMs);
    const unread = rollout.status.timeline?.filter(({ id }) => id > position) ?? [];
    outbox.missed += (unread[0]?.id ?? position + 1) - position - 1;
    const event = unread.find(({ type }) => wanted.has(type));
    outbox.cursors.push({
      rollout: name,
      uid,
      event: event ? event.id - 1 : (unread.at(-1)?.id ?? position),
    });
    if (event && (!outbox.next || event.at < outbox.next.event.at)) outbox.next = { rollout, event };
  }
  return outbox;
}

export function movedPast(
  cursors: readonly AutomationCursor[] | undefined,
  { rollout, event }: NonNullable<Outbox['next']>,
): AutomationCursor[] | undefined {
  return cursors?.map((cursor) =>
    cursor.rollout === rollout.metadata.name ? { ...cursor, event: event.id } : cursor,
  );
}

/** History is not sent, but for a rollout that has only just begun. */
function firstPosition(
  { metadata, status }: PolicyAutomation,
  rollout: PolicyRollout,
  nowMs: number,
): number {
  const createdAtMs = Date.parse(metadata.creationTimestamp ?? '') || nowMs;
  const sinceMs = status ? nowMs : createdAtMs;
  const past = rollout.status?.timeline?.filter(({ at }) => Date.parse(at) < sinceMs) ?? [];
  const start = past.findLast(({ type }) => type === 'Started' || type === 'Reopened');
  const isNews =
    start &&
    Date.parse(start.at) > sinceMs - TOGETHER_MS &&
    !past.some(({ id, type, at }) => id > start.id && type === 'Succeeded' && Date.parse(at) < createdAtMs);
  if (isNews) return start.id - 1;
  return past.at(-1)?.id ?? (rollout.status?.timeline?.[0]?.id ?? 1) - 1;
}
