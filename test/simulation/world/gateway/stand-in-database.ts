import { kubeTime, type Policy } from '#api';
import { StoreError } from '#engine';
import { FIRST_ROW_VERSION } from '#protocol';
import type { Clock } from '#scheduling';
import {
  assignmentsMark,
  bucketOf,
  lossOf,
  marksOf,
  reportsMark,
} from '../../../../libs/database/src/marks.js';
import { summaryOf } from '../../../../libs/database/src/replica-encoding.js';

const CALL_MS = 10_000;
/** Nothing may rest on the database's clock agreeing with a hub's. */
const SKEW_MS = 3_600_000;

interface Row {
  replica: Policy;
  /** The position of the last write by a hub. */
  assigned: number;
}

/** All that a back-up holds. Its parts are replaced and never changed, so that keeping one costs nothing. */
interface Contents {
  rows: ReadonlyMap<string, Row>;
  signs: ReadonlyMap<string, object>;
  marks: Record<string, number>;
}

export interface DatabaseListener {
  onRow(replica: Policy, gone: boolean): void;
  /** A restore has taken an assignment away, and left an earlier one or none. */
  onLoss(was: Policy | undefined, now: Policy | undefined): void;
  /** Something is new in the log, or in whether the database answers. */
  onNews(kind: 'assignment' | 'report' | 'sign' | 'member' | 'state'): void;
}

const EMPTY: Contents = { rows: new Map(), signs: new Map(), marks: {} };

/** A stand-in for PostgreSQL and the SQL of `libs/database`: its tables, its change log and its custody. */
export class StandInDatabase {
  log: { position: number; kind: string; clusters: string[]; policies: (string | null)[] }[] = [];
  #state: 'up' | 'down' | 'frozen' = 'up';
  #isOpen = true;
  #head = { epoch: 0, position: FIRST_ROW_VERSION, assigned: 0, witnessed: 0 };
  #contents = EMPTY;
  /** The marks in the hub's Lease. */
  #witness: Contents['marks'] = {};
  /** The rows as the listener last knew them, while a restore has yet to be looked at. */
  #beforeRestore?: Contents['rows'];
  readonly #backUps: Contents[] = [EMPTY];
  readonly #waiting = new Set<() => void>();

  constructor(
    private readonly clock: Clock,
    private readonly listener: DatabaseListener,
  ) {}

  get head() {
    return { ...this.#head, nowMs: this.clock.now() + SKEW_MS };
  }

  get isServing(): boolean {
    return this.#state === 'up' && this.#isOpen;
  }

  /** After a stop it is closed, until a hub has looked at it. */
  set state(state: 'up' | 'down' | 'frozen') {
    this.#state = state;
    this.#isOpen &&= state !== 'down';
    for (const resume of this.#waiting) resume();
    this.listener.onNews('state');
  }

  /** Puts back what it held so many changes of rows ago. */
  restore(changesAgo: number) {
    this.#beforeRestore ??= this.#contents.rows;
    this.#backUps.length = Math.max(1, this.#backUps.length - changesAgo);
    this.#contents = this.#backUps.at(-1)!;
    this.#isOpen = false;
    this.listener.onNews('state');
  }

  /** How far back a restore must go to lose the last assignment of the replicas of this name. */
  changesSinceAssignment(policy: string): number {
    const mark = assignmentsMark(bucketOf(policy));
    return this.#backUps.filter(({ marks }) => marks[mark] === this.#contents.marks[mark]).length;
  }

  /** As `Custody.keep`. It does nothing to a database that does not answer. */
  keep() {
    if (this.#state !== 'up') return;
    if (!this.#isOpen) this.#open();
    this.#witness = this.#contents.marks;
    this.#head.witnessed = this.#head.position;
  }

  /** The tables' methods, for a process whose statements each go through `send`. */
  tables(send: (writes: boolean, run: () => unknown, signal?: AbortSignal) => unknown) {
    const call = (writes: boolean, run) => async (input?, more?) => {
      if (this.#state === 'frozen') await this.#thaw();
      const checked = () => {
        if (!this.isServing) throw new StoreError('Unavailable', 'the database is down or closed');
        return run(input, more);
      };
      return send(writes, checked, more instanceof AbortSignal ? more : undefined);
    };
    const list = (read) =>
      async function* () {
        yield await call(false, read)();
      };
    const rows = () => [...this.#contents.rows.values()].map(({ replica }) => replica.metadata);
    const versionsOn = (cluster: string) =>
      Object.fromEntries(
        rows()
          .filter(({ namespace }) => namespace === cluster)
          .map(({ name, resourceVersion }) => [name, Number(resourceVersion)]),
      );
    const signs = (clusters = [...this.#contents.signs.keys()]) =>
      clusters
        .flatMap((cluster) => this.#contents.signs.get(cluster) ?? [])
        .map((row) => ({ ...row, nowMs: this.head.nowMs }));
    return {
      changes: call(false, (cursor) => ({
        head: this.head,
        rows: this.log.filter(({ position }) => position > cursor),
      })),
      replicas: {
        put: call(true, (replica) => this.#put(replica)),
        delete: call(true, (key) => this.#at(key) && this.#write('assignment', key, () => undefined)),
        report: call(true, (key, status) => this.#report(key, status)),
        read: call(false, (key) => ({
          head: this.head,
          assigned: 0,
          ...this.#contents.rows.get(keyOf(key)),
        })),
        readSummaries: call(false, (keys) =>
          keys.map((key) => ({
            head: this.head,
            replica: summarised(this.#contents.rows.get(keyOf(key))?.replica),
          })),
        ),
        manifest: call(false, (cluster) => ({ head: this.head, versions: versionsOn(cluster) })),
        manifests: list(() =>
          [...new Set(rows().map(({ namespace }) => namespace))]
            .sort()
            .map((cluster) => ({ cluster, versions: versionsOn(cluster) })),
        ),
      },
      signs: {
        renew: call(true, (renewal) => this.#renew(renewal)),
        contest: call(true, (cluster, rival) => {
          const row = this.#contents.signs.get(cluster);
          if (row) this.#setSign(cluster, { ...row, sign: { ...row.sign, rival } });
        }),
        readMany: call(false, signs),
        list: list(signs),
      },
    };
  }

  /** A cluster's sign goes with its ManagedCluster, and no restore brings it back here. */
  forget(cluster: string) {
    for (const [index, backUp] of this.#backUps.entries())
      this.#backUps[index] = { ...backUp, signs: withEntry(backUp.signs, cluster, undefined) };
    this.#setSign(cluster, undefined);
    this.#note('member', cluster, null);
  }

  #thaw(): Promise<void> {
    return new Promise((resolve, reject) => {
      const resume = () => (this.#waiting.delete(resume), cancel(), resolve());
      const cancel = this.clock.after(CALL_MS, () => {
        this.#waiting.delete(resume);
        reject(new StoreError('Unavailable', 'the database does not answer'));
      });
      this.#waiting.add(resume);
    });
  }

  /** The row, if it is at the version that a change is conditional on. */
  #at({ over, ...key }): Row | undefined {
    const row = this.#contents.rows.get(keyOf(key));
    return Number(row?.replica.metadata.resourceVersion) === over ? row : undefined;
  }

  #put(given: Policy): Policy | undefined {
    const { apiVersion, kind, metadata, spec } = JSON.parse(JSON.stringify(given));
    const key = { cluster: metadata.namespace, policy: metadata.name };
    const held = this.#contents.rows.get(keyOf(key))?.replica;
    if (held?.metadata.resourceVersion !== metadata.resourceVersion) return undefined;
    const isEdit = JSON.stringify(held?.spec) !== JSON.stringify(spec);
    this.#write('assignment', key, (position) => {
      const { uid = `row-${position}`, creationTimestamp = kubeTime(this.clock.now()) } =
        held?.metadata ?? metadata;
      const generation = metadata.generation ?? (held?.metadata.generation ?? 0) + Number(isEdit);
      const stored = { ...metadata, uid, creationTimestamp, generation };
      return {
        replica: atVersion({ apiVersion, kind, metadata: stored, spec, status: held?.status }, position),
        assigned: position,
      };
    });
    return summarised(this.#contents.rows.get(keyOf(key))!.replica);
  }

  #report(key, status): number | undefined {
    const row = this.#at(key);
    return (
      row &&
      this.#write('report', key, (position) => ({
        ...row,
        replica: atVersion({ ...row.replica, status }, position),
      }))
    );
  }

  #write(kind: 'assignment' | 'report', key, make: (position: number) => Row | undefined): number {
    const position = this.#head.position + 1;
    const [before, row] = [this.#contents.rows.get(keyOf(key)), make(position)];
    const mark = (kind === 'report' ? reportsMark : assignmentsMark)(bucketOf(key.policy));
    const { rows, signs, marks } = this.#contents;
    this.#contents = { rows: withEntry(rows, keyOf(key), row), signs, marks: { ...marks, [mark]: position } };
    this.#backUps.push(this.#contents);
    if (kind === 'assignment') this.#head.assigned = position;
    this.listener.onRow((row ?? before)!.replica, !row);
    this.#note(kind, key.cluster, key.policy);
    return position;
  }

  #renew({ cluster, sign, holder, atMs }) {
    const row = this.#contents.signs.get(cluster);
    const { rival, ...kept } = row?.sign ?? {};
    if ((kept.instance ?? holder) !== holder) return row.sign;
    const provenMs = sign.proof ? atMs : (row?.provenMs ?? null);
    const version = this.#head.position + 1;
    this.#setSign(cluster, { cluster, version, sign: { ...kept, ...sign }, renewedMs: atMs, provenMs });
    this.#note('sign', cluster, null);
    return row?.sign ?? {};
  }

  #setSign(cluster: string, row: object | undefined) {
    this.#contents = { ...this.#contents, signs: withEntry(this.#contents.signs, cluster, row) };
  }

  #note(kind, cluster: string, policy: string | null) {
    this.log.push({ position: ++this.#head.position, kind, clusters: [cluster], policies: [policy] });
    this.listener.onNews(kind);
  }

  #open() {
    const position = ++this.#head.position;
    const loss = lossOf(this.#contents.marks, this.#witness) ?? {
      assignments: [],
      reports: [],
      members: false,
    };
    const rows = new Map<string, Row>();
    for (const [key, row] of this.#contents.rows) {
      const bucket = bucketOf(row.replica.metadata.name);
      if (loss.assignments.includes(bucket)) continue;
      const replica = atVersion({ ...row.replica, status: undefined }, position);
      rows.set(key, loss.reports.includes(bucket) ? { ...row, replica } : row);
    }
    const marks = {
      ...this.#contents.marks,
      ...Object.fromEntries(marksOf(loss).map((mark) => [mark, position])),
    };
    this.#contents = { ...this.#contents, rows, marks };
    this.#backUps.push(this.#contents);
    const before = this.#beforeRestore ?? rows;
    [this.#isOpen, this.#beforeRestore, this.log] = [true, undefined, []];
    this.#head.epoch++;
    for (const key of new Set([...before.keys(), ...rows.keys()])) {
      const [was, now] = [before.get(key), rows.get(key)];
      if (was?.assigned !== now?.assigned) this.listener.onLoss(was?.replica, now?.replica);
      else if (was !== now) this.listener.onRow(now!.replica, false);
    }
    this.listener.onNews('state');
  }
}

function keyOf({ cluster, policy }): string {
  return `${cluster}/${policy}`;
}

function atVersion(replica: Policy, position: number): Policy {
  return { ...replica, metadata: { ...replica.metadata, resourceVersion: String(position) } };
}

function summarised(replica: Policy | undefined): Policy | undefined {
  return replica?.status ? { ...replica, status: summaryOf(replica.status) } : replica;
}

function withEntry<T>(map: ReadonlyMap<string, T>, key: string, value: T | undefined): Map<string, T> {
  const next = new Map(map);
  if (value) next.set(key, value);
  else next.delete(key);
  return next;
}
