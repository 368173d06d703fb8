import { auditRecordName, ROLLOUT_LIMITS, sameJson } from '#api';
import type { Audit, PolicyRollout, RolloutEvent, RolloutRecord } from '#api';
import { keyOf, splitKey } from '../keys.js';
import type { Ports } from '../ports.js';
import { failedAs } from '../store-error.js';
import { auditOf, closed, lastEventOf, type Sighting } from './facts.js';
import { auditRecord, merged } from './merge.js';
import type { Retention } from './retention.js';

/** Steps that come this close together share a write. An order, a start and an outcome do not wait. */
const GATHER_MS = 1000;
/** The longest that a pass waits before it overwrites what is not yet audited. */
const PATIENCE_MS = 1000;
const WRITES_AT_ONCE = 8;
const LONGEST_RETRY_MS = 30_000;
/** A namespace that is being deleted takes no audit record, however long one tries. */
const ATTEMPTS_AFTER_DELETION = 120;
const WARN_EVERY = 20;
const CONFLICTS_IN_A_ROW = 5;
/** A hub that watches but does not run the rollout lets go of what it saw after this long. */
const UNCLAIMED_MS = 600_000;

/** What this hub has yet to write for one PolicyRollout. */
class Backlog {
  /** By rolloutUID. */
  readonly audits = new Map<string, Audit>();
  /** The record of the last sighting, for how earlier rollouts ended. It is held only until that is written. */
  successor?: RolloutRecord;
  /** Changes with all that must be written at once. */
  milestone?: string;
  rolloutUID?: string;
  seenEvent = 0;
  writtenEvent = 0;
  failures = 0;
  deleted = false;
  cancelTimer?: () => void;
  writing: Promise<void> = Promise.resolve();
}

/**
 * Copies what PolicyRollouts say into audit records, beside the passes. Until it is copied, the PolicyRollout is
 * the durable account, from which any hub can go on after a crash. So a pass waits only where it would erase that.
 */
export class Auditor {
  readonly #backlogs = new Map<string, Backlog>();
  /** Orders and deletions that the watch has shown, which the next pass might find overwritten. */
  readonly #unclaimed = new Map<string, Audit[]>();
  readonly #due = new Set<string>();
  readonly #stopping = new AbortController();
  #workers = 0;

  constructor(
    private readonly ports: Ports,
    private readonly retention: Retention,
  ) {}

  start(): void {
    this.ports.records.onChange((next, previous) => {
      if (!previous || next?.metadata.generation === previous.metadata.generation) return;
      const wasPaused = next && (previous.spec?.paused ?? false);
      const audit = this.#auditOf({ rollout: next ?? previous, wasPaused, deleted: !next });
      if (!audit) return;
      const key = keyOf(previous);
      const seen = this.#unclaimed.get(key) ?? [];
      if (seen.length === 0) {
        this.#unclaimed.set(key, seen);
        this.ports.clock.after(
          UNCLAIMED_MS,
          () => this.#unclaimed.get(key) === seen && this.#unclaimed.delete(key),
        );
      }
      const same = seen.at(-1)?.rolloutUID === audit.rolloutUID ? seen.pop() : undefined;
      seen.push(merged(same, audit));
    });
  }

  stop(): void {
    this.#stopping.abort();
    for (const backlog of this.#backlogs.values()) backlog.cancelTimer?.();
  }

  /** Call this as a pass begins. An order is then on its way to the audit record before it is acted on. */
  look(key: string): void {
    const seen = this.#unclaimed.get(key)?.splice(0) ?? [];
    this.#unclaimed.delete(key);
    for (const audit of seen) this.#add(this.#backlog(key), audit);
    const stored = this.ports.records.get(key);
    if (stored) this.#note(key, { rollout: stored });
    const backlog = this.#backlogs.get(key);
    if (backlog) backlog.deleted = !stored;
    if (seen.length > 0 && backlog?.failures === 0) void this.#flush(key);
    else if (backlog?.deleted && backlog.audits.size === 0) this.#backlogs.delete(key);
  }

  /** Of several hubs, only one runs a rollout's last pass. The others let go of it here. */
  forgetAllBut(keys: ReadonlySet<string>): void {
    for (const [key, backlog] of this.#backlogs) {
      backlog.deleted = !keys.has(key);
      if (backlog.deleted && backlog.audits.size === 0) this.#backlogs.delete(key);
    }
  }

  /** Call this before a record is stored in the place of `basis`. It waits if that erases what is not yet copied. */
  async beforeSaving(basis: PolicyRollout, next: RolloutRecord): Promise<void> {
    const key = keyOf(basis);
    const written = this.#backlogs.get(key)?.writtenEvent ?? 0;
    const isReplaced = basis.status?.rolloutUID !== next.rolloutUID;
    const firstKept = next.timeline?.[0]?.id ?? 0;
    if (isReplaced || firstKept > Math.max(written + 1, basis.status?.timeline?.[0]?.id ?? 0))
      await this.secure(key);
  }

  afterSaving(basis: PolicyRollout, record: RolloutRecord, events: readonly RolloutEvent[]): void {
    this.#note(keyOf(basis), { rollout: { ...basis, status: record }, events });
  }

  /** Waits for the backlog to be written. A store that is slow or failing must not hold up a rollout. */
  async secure(key: string): Promise<void> {
    const backlog = this.#backlogs.get(key);
    if (!backlog || backlog.audits.size === 0 || backlog.failures > 0) return;
    await new Promise<void>((resolve) => {
      const cancel = this.ports.clock.after(PATIENCE_MS, resolve);
      void this.#flush(key).then(cancel).then(resolve);
    });
  }

  #note(key: string, sighting: Sighting): void {
    const { metadata, status: record } = sighting.rollout;
    if (!record) return;
    const backlog = this.#backlog(key);
    const { rolloutUID, rolloutStatus, reason } = record;
    const milestone = [metadata.generation, rolloutUID, rolloutStatus, reason === 'RolledBack'].join();
    if (milestone === backlog.milestone && lastEventOf(record) === backlog.seenEvent) return;
    const audit = this.#auditOf(sighting);
    const isUrgent = milestone !== backlog.milestone;
    if (rolloutUID !== backlog.rolloutUID && record.history) backlog.successor = record;
    Object.assign(backlog, { milestone, rolloutUID, seenEvent: lastEventOf(record) });
    if (audit) this.#add(backlog, audit);
    if (backlog.failures === 0) this.#schedule(key, backlog, isUrgent ? 0 : GATHER_MS);
  }

  #add({ audits }: Backlog, audit: Audit): void {
    audits.set(audit.rolloutUID, merged(audits.get(audit.rolloutUID), audit));
    // Only a store that keeps failing lets so many gather.
    const [oldest = ''] = audits.keys();
    if (audits.size > ROLLOUT_LIMITS.history) audits.delete(oldest);
  }

  #schedule(key: string, backlog: Backlog, delayMs: number): void {
    const begin = (): void => {
      this.#due.add(key);
      if (this.#workers < WRITES_AT_ONCE) void this.#work();
    };
    if (delayMs === 0) return begin();
    backlog.cancelTimer ??= this.ports.clock.after(delayMs, () => {
      backlog.cancelTimer = undefined;
      begin();
    });
  }

  async #work(): Promise<void> {
    this.#workers++;
    for (const key of this.#due) {
      this.#due.delete(key);
      await this.#flush(key);
    }
    this.#workers--;
  }

  /** Never rejects. */
  #flush(key: string): Promise<void> {
    const backlog = this.#backlogs.get(key);
    if (!backlog) return Promise.resolve();
    return (backlog.writing = backlog.writing.then(async () => {
      backlog.cancelTimer?.();
      backlog.cancelTimer = undefined;
      try {
        await this.#writeAll(key, backlog);
        backlog.failures = 0;
      } catch (err) {
        if (this.#stopping.signal.aborted) return;
        if (backlog.failures % WARN_EVERY === 0)
          this.ports.log.warn({ rollout: key, err }, 'cannot write an audit record; rollouts go on');
        if (++backlog.failures >= ATTEMPTS_AFTER_DELETION && backlog.deleted) backlog.audits.clear();
        else
          this.#schedule(key, backlog, Math.min(GATHER_MS * 2 ** (backlog.failures - 1), LONGEST_RETRY_MS));
      }
      if (backlog.deleted && backlog.audits.size === 0) this.#backlogs.delete(key);
    }));
  }

  async #writeAll(key: string, backlog: Backlog): Promise<void> {
    const { successor, seenEvent } = backlog;
    const close = (audit: Audit): Audit =>
      successor?.history?.some(({ rolloutUID }) => rolloutUID === audit.rolloutUID)
        ? closed(audit, successor, this.ports.clock.now())
        : audit;
    const audits = new Map(backlog.audits);
    for (const [rolloutUID, audit] of audits) {
      await this.#write(key, rolloutUID, (stored) => close(stored ? merged(stored, audit) : first(audit)));
      if (backlog.audits.get(rolloutUID) === audit) backlog.audits.delete(rolloutUID);
    }
    const before = successor?.history?.[0]?.rolloutUID;
    if (before && !audits.has(before)) await this.#write(key, before, (stored) => stored && close(stored));
    if (backlog.successor === successor) backlog.successor = undefined;
    backlog.writtenEvent = seenEvent;
  }

  async #write(
    key: string,
    rolloutUID: string,
    change: (stored: Audit | undefined) => Audit | undefined,
  ): Promise<void> {
    const { audits, clock } = this.ports;
    const { signal } = this.#stopping;
    const { namespace, name } = splitKey(key);
    for (let attempt = 1; ; attempt++) {
      const stored = await audits.read(`${namespace}/${auditRecordName(name, rolloutUID)}`, signal);
      const spec = change(stored?.spec);
      if (!spec || sameJson(spec, stored?.spec)) return;
      try {
        await audits.save(auditRecord(namespace, spec, stored, clock.now()), signal);
        if (!stored) this.retention.grew(namespace);
        return;
      } catch (error) {
        if (!failedAs(error, 'Conflict') || attempt === CONFLICTS_IN_A_ROW) throw error;
      }
    }
  }

  #auditOf(sighting: Sighting): Audit | undefined {
    const { desired, clock } = this.ports;
    const { namespace } = sighting.rollout.metadata;
    return auditOf(sighting, (kind, name) => desired.cached[kind].get(`${namespace}/${name}`), clock.now());
  }

  #backlog(key: string): Backlog {
    const backlog = this.#backlogs.get(key) ?? new Backlog();
    this.#backlogs.set(key, backlog);
    return backlog;
  }
}

/** A rollout from before audit records were kept may have lost its start from the timeline. */
function first(audit: Audit): Audit {
  const isCut = audit.lastEvent - audit.firstEvent + 1 >= ROLLOUT_LIMITS.timeline && audit.firstEvent > 1;
  return isCut && audit.events[0]?.type !== 'Started' ? { ...audit, incomplete: true } : audit;
}
