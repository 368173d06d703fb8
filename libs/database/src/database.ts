import pg from 'pg';
import { closedError, DatabaseError } from './errors.js';
import { MIGRATIONS } from './migrations.js';

/** Wakes every follower. It carries nothing, and one that is lost costs a second. */
export const CHANNEL = 'tranche';
/** The same for reports and signs of life, which are many, and which only hubs are in a hurry to hear of. */
export const HUBS_CHANNEL = 'tranche_hubs';

const CONNECTIONS = 6;
const CALL_MS = 10_000;
/** For what may touch every row. */
const LONG_CALL_MS = 600_000;
/** A process that freezes in a transaction must not keep the others from writing for long. */
const IDLE_TRANSACTION_MS = 15_000;
const MIGRATION_LOCK = 0x7472616e;

/** The store as a whole, at the moment of a read. */
export interface Head {
  /** New each time that a hub opens the store. What was read under another one counts for nothing. */
  epoch: string;
  /** The number of the latest change. */
  position: number;
  /** The positions of the latest change by a hub, and of the latest report. */
  assigned: number;
  reported: number;
  /** The loss of any change up to here would be noticed. No agent is given a later assignment. */
  witnessed: number;
  /** The log has nothing up to here. */
  trimmed: number;
  /** By the database's clock. */
  nowMs: number;
}

export type ChangeKind = 'assignment' | 'report' | 'member' | 'sign';

/** One batch, as one statement. */
export interface Statement {
  kind: ChangeKind;
  /** What it touches, for `Custody` to tell what a restore has lost. */
  marks?: readonly string[];
  /** The columns of `input`. */
  columns: string;
  /**
   * Common table expressions over `input` and `next.position`. Each write must read `next`, so that it comes after
   * the lock. One of them, `done`, has `cluster` and `policy` for each row that was changed. Join no two
   * of them: the server takes each for a few rows, and would compare every pair.
   */
  sql: string;
  /** `$4`, as JSON. */
  extra?: unknown;
}

/** No two inputs of a statement have the same key. */
export interface Keyed {
  cluster: string;
  policy?: string | null;
}

export function rowKey({ cluster, policy }: Keyed): string {
  return `${cluster}/${policy ?? ''}`;
}

export type Query = <Row>(text: string, values?: unknown[]) => Promise<Row[]>;

const HEAD = `json_build_object('epoch', epoch, 'position', position, 'assigned', assigned, 'reported', reported,
  'witnessed', witnessed, 'trimmed', trimmed, 'nowMs', tranche.now_ms())`;
export const IS_OPEN = `coalesce(incarnation = tranche.incarnation(), false)`;

/** The URL holds a password, so no message repeats it. */
export function checkDatabaseUrl(url: string): void {
  if (!/^postgres(ql)?:\/\//.test(url) || !URL.canParse(url))
    throw new Error('--database-url must look like postgres://user:password@host:5432/database');
}

/** The connections to PostgreSQL. Reads and changes are refused until a hub has opened the store. */
export class Database {
  readonly #config: pg.ClientConfig;
  readonly #pool: pg.Pool;

  /** Connects at the first call. */
  constructor(url: string, applicationName: string) {
    checkDatabaseUrl(url);
    this.#config = {
      connectionString: url,
      application_name: applicationName,
      connectionTimeoutMillis: CALL_MS,
      query_timeout: CALL_MS,
      keepAlive: true,
    };
    this.#pool = new pg.Pool({ ...this.#config, max: CONNECTIONS, idleTimeoutMillis: 60_000 });
    // A connection that breaks while idle is dropped, and the next call finds out the rest.
    this.#pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  }

  /** Any statement, whether the store is open or not. */
  query<Row>(text: string, values?: unknown[], { long = false } = {}): Promise<Row[]> {
    return run(this.#pool, text, values, long ? LONG_CALL_MS : CALL_MS);
  }

  /** The rows of a SELECT, and the head in the same snapshot. */
  async read<Row>(select: string, values?: unknown[]): Promise<{ head: Head; rows: Row[] }> {
    const [found] = await this.query<{ head: Head; rows: Row[] | null }>(
      `SELECT ${HEAD} AS head, (SELECT json_agg(found) FROM (${select}) found) AS rows
       FROM tranche.store WHERE ${IS_OPEN}`,
      values,
    );
    if (!found) throw closedError();
    return { head: found.head, rows: found.rows ?? [] };
  }

  /** The rows of a SELECT that takes the clusters after `$1`, one for each. Each page is from a snapshot of its own. */
  async *pages<Row extends { cluster: string }>(select: string, size: number): AsyncIterable<Row[]> {
    for (let after: string | undefined = ''; after !== undefined;) {
      const { rows }: { rows: Row[] } = await this.read<Row>(`${select} ORDER BY cluster LIMIT ${size}`, [
        after,
      ]);
      yield rows;
      after = rows[size - 1]?.cluster;
    }
  }

  /**
   * Raises the counter, makes the changes and logs them. It is one statement, so the counter's lock is never held
   * while the server waits for this process.
   *
   * @returns For each input, its row of `done` with the new version, if it was changed.
   */
  async change<Done extends object = object>(
    { kind, marks = [], columns, sql, extra }: Statement,
    inputs: readonly Keyed[],
  ): Promise<((Done & { version: number }) | undefined)[]> {
    const latest =
      marks.length === 0 ? '' : `, ${kind === 'report' ? 'reported' : 'assigned'} = position + 1`;
    const channel = kind === 'report' || kind === 'sign' ? HUBS_CHANNEL : CHANNEL;
    const [outcome] = await this.query<{ position: string; done: (Done & Keyed)[] | null }>(
      `WITH next AS (
         UPDATE tranche.store SET position = position + 1 ${latest},
           marks = coalesce(marks || (SELECT jsonb_object_agg(mark, position + 1) FROM unnest($2::text[]) mark), marks)
         WHERE ${IS_OPEN} RETURNING position
       ), input AS (SELECT * FROM json_to_recordset($1) AS (${columns})),
       ${sql},
       logged AS (
         INSERT INTO tranche.changes (position, kind, clusters, policies)
         SELECT next.position, $3, array_agg(done.cluster), array_agg(done.policy) FROM next, done GROUP BY 1
       )
       SELECT position, (SELECT json_agg(done) FROM done) AS done, pg_notify('${channel}', '') FROM next`,
      [
        JSON.stringify(inputs),
        [...new Set(marks)],
        kind,
        ...(extra === undefined ? [] : [JSON.stringify(extra)]),
      ],
    );
    if (!outcome) throw closedError();
    const version = Number(outcome.position);
    const done = new Map(outcome.done?.map((row) => [rowKey(row), Object.assign(row, { version })]));
    return inputs.map((input) => done.get(rowKey(input)));
  }

  async transaction<T>(work: (query: Query) => Promise<T>): Promise<T> {
    const client = await this.#pool.connect().catch(rethrow);
    const query: Query = (text, values) => run(client, text, values, LONG_CALL_MS);
    try {
      await run(client, `BEGIN; SET LOCAL idle_in_transaction_session_timeout = ${IDLE_TRANSACTION_MS}`);
      const result = await work(query);
      await query('COMMIT');
      client.release();
      return result;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  /** Makes every missing step, or none. Any number of hubs may do so at once. */
  migrate(steps: readonly string[] = MIGRATIONS): Promise<void> {
    return this.transaction(async (query) => {
      await query('SELECT pg_advisory_xact_lock($1)', [MIGRATION_LOCK]);
      await query(`CREATE SCHEMA IF NOT EXISTS tranche;
        CREATE TABLE IF NOT EXISTS tranche.migrations (step integer PRIMARY KEY, at timestamptz DEFAULT now())`);
      const made = await stepsMade(query, steps);
      for (const [index, step] of steps.slice(made).entries()) {
        await query(step);
        await query('INSERT INTO tranche.migrations (step) VALUES ($1)', [made + index + 1]);
      }
    });
  }

  /** For a process that leaves migrating to the hubs. */
  async requireSchema(): Promise<void> {
    if ((await stepsMade((text) => this.query(text), MIGRATIONS)) < MIGRATIONS.length)
      throw new DatabaseError("the database's schema is of an older release; upgrade the hub first");
  }

  /** Resolves to what ends the listening. `onEnd` runs if the connection breaks. */
  async listen(channels: readonly string[], onWake: () => void, onEnd: () => void): Promise<() => void> {
    const client = new pg.Client(this.#config);
    const end = (): void => void client.end().catch(ignore);
    client.on('notification', onWake).on('error', ignore).once('end', onEnd);
    try {
      await client.connect();
      for (const channel of channels) await client.query(`LISTEN ${channel}`);
      return end;
    } catch (error) {
      end();
      return rethrow(error);
    }
  }

  close(): Promise<void> {
    return this.#pool.end();
  }
}

async function stepsMade(query: Query, known: readonly string[]): Promise<number> {
  const [row] = await query<{ made: number | null }>('SELECT max(step) AS made FROM tranche.migrations');
  const made = row?.made ?? 0;
  if (made <= known.length) return made;
  throw new DatabaseError(
    `the database's schema is at step ${made}, and this release knows ${known.length}; run the newer release`,
  );
}

async function run<Row>(
  on: pg.Pool | pg.PoolClient,
  text: string,
  values?: unknown[],
  timeoutMs = CALL_MS,
): Promise<Row[]> {
  const config = { text, values, query_timeout: timeoutMs };
  return (await on.query(config).catch(rethrow)).rows as Row[];
}

function rethrow(error: unknown): never {
  const { message, code } = error as NodeJS.ErrnoException;
  throw new DatabaseError(`cannot use the database: ${message || code}`, code ?? '');
}

function ignore(): void {}
