import { sameJson } from '#api';
import { FIRST_ROW_VERSION } from '#protocol';
import { CHANNEL, IS_OPEN, type Database, type Query } from './database.js';
import { DatabaseError, lacksSchema } from './errors.js';
import { lossOf, marksOf, type Loss, type Marks } from './marks.js';

/** A follower that is away for longer reads everything again. That takes minutes in a large fleet, and must end sooner. */
const LOG_MS = 3_600_000;
/** More than the store can take. Opening it skips ahead at this rate, so that no number is ever used twice. */
const CHANGES_PER_MS = 20;

/** Keeps a copy of the marks where no restore of the database reaches. */
export interface Witness {
  /** Tells this hub from any other. */
  hub(): Promise<string>;
  /** `replace` fails if the copy has changed since this read. */
  read(): Promise<{ marks: Marks | undefined; replace(marks: Marks): Promise<void> }>;
}

/** What opening the store found. */
export interface Opening {
  /** The policies whose replicas were out of date, and are gone. */
  dropped: string[];
  loss: Loss | undefined;
}

interface State {
  hub: string | null;
  epoch: string;
  isOpen: boolean;
  incarnation: string;
  position: number;
  marks: Marks;
}

/**
 * A hub's care of the store. After any restart the store is closed, since it may have been restored. A hub opens
 * it once it has thrown out all that is older than the witness has seen. So an agent may find an assignment
 * missing, which tells it nothing, and never finds one that was taken back.
 */
export class Custody {
  #isMigrated = false;

  constructor(
    private readonly database: Database,
    private readonly witness: Witness,
  ) {}

  /** Opens the store if it is closed or behind, and then has its marks witnessed. Any hub may, at any time. */
  async keep(): Promise<Opening | undefined> {
    if (!this.#isMigrated) await this.database.migrate();
    this.#isMigrated = true;
    try {
      return await this.#keep();
    } catch (error) {
      if (lacksSchema(error)) this.#isMigrated = false;
      throw error;
    }
  }

  /** Drops the old end of the log, and contents that no replica has. */
  async tidy(logMs = LOG_MS): Promise<void> {
    const long = { long: true };
    const [unused] = await this.database.query<{ position: string; hashes: string[] }>(
      `SELECT position, ARRAY(
         SELECT hash FROM tranche.contents
         EXCEPT SELECT unnest(ARRAY[spec, notes]) FROM (SELECT DISTINCT spec, notes FROM tranche.replicas) used
       ) AS hashes FROM tranche.store`,
      [],
      long,
    );
    // A content that a write has taken up since has a later `used`.
    await this.database.query(
      `WITH locked AS (SELECT FROM tranche.store FOR UPDATE)
       DELETE FROM tranche.contents USING locked WHERE hash = ANY($1) AND used <= $2`,
      [unused?.hashes, unused?.position],
      long,
    );
    await this.database.query(
      `WITH old AS (DELETE FROM tranche.changes WHERE at_ms <= tranche.now_ms() - $1 RETURNING position)
       UPDATE tranche.store SET trimmed = greatest(trimmed, (SELECT max(position) FROM old))`,
      [logMs],
      long,
    );
  }

  async #keep(): Promise<Opening | undefined> {
    // In this order, so that the store is never behind the witness merely for having been read first.
    const [hub, seen] = await Promise.all([this.witness.hub(), this.witness.read()]);
    let state = await stateOf((text) => this.database.query(text));
    if ((state.hub ?? hub) !== hub)
      throw new DatabaseError('the database belongs to another hub; give --database-url an empty one');
    // A store that has stayed open has lost nothing, whatever became of the witness.
    const loss = lossOf(state.marks, seen.marks ?? (state.isOpen ? {} : undefined));
    let opening: Opening | undefined;
    if (loss || !state.isOpen) [state, opening] = await this.#open(state, hub, loss);
    if (!sameJson(state.marks, seen.marks)) await seen.replace(state.marks);
    await this.database.query(
      `UPDATE tranche.store SET witnessed = $1
       WHERE epoch = $2 AND incarnation = tranche.incarnation() AND witnessed < $1 AND witnessed < greatest(assigned, reported)
       RETURNING pg_notify('${CHANNEL}', '')`,
      [state.position, state.epoch],
    );
    return opening;
  }

  #open(found: State, hub: string, loss: Loss | undefined): Promise<[State, Opening]> {
    return this.database.transaction(async (query) => {
      const [opened] = await query<{ position: string }>(
        `UPDATE tranche.store SET hub = $1, epoch = gen_random_uuid(), incarnation = $2,
           position = greatest(position + 1, ${FIRST_ROW_VERSION} + ${CHANGES_PER_MS} * tranche.now_ms())
         WHERE epoch = $3 AND tranche.incarnation() = $2 RETURNING position, pg_notify('${CHANNEL}', '')`,
        [hub, found.incarnation, found.epoch],
      );
      if (!opened) throw new DatabaseError('another hub has opened the database; looking again');
      const dropped = loss ? await discard(query, loss, Number(opened.position)) : [];
      return [await stateOf(query), { dropped, loss }];
    });
  }
}

async function stateOf(query: Query): Promise<State> {
  const [state] = await query<State>(
    `SELECT hub, epoch, marks, position::float8, tranche.incarnation() AS incarnation,
       ${IS_OPEN} AS "isOpen"
     FROM tranche.store`,
  );
  if (!state) throw new DatabaseError('the table tranche.store is empty; is a restore still under way?');
  return state;
}

/** Hubs write their assignments again, each in its turn, and copy the members again. Agents report again. */
async function discard(query: Query, loss: Loss, position: number): Promise<string[]> {
  const dropped = await query<{ policy: string }>(
    `WITH gone AS (DELETE FROM tranche.replicas WHERE bucket = ANY($1) RETURNING policy)
     SELECT DISTINCT policy FROM gone ORDER BY 1`,
    [loss.assignments],
  );
  await query(
    `WITH cleared AS (
       UPDATE tranche.replicas SET summary = NULL, version = $2 WHERE bucket = ANY($1) RETURNING cluster, policy
     ) DELETE FROM tranche.reports WHERE (cluster, policy) IN (SELECT * FROM cleared)`,
    [loss.reports, position],
  );
  if (loss.members) await query('DELETE FROM tranche.members');
  await query('UPDATE tranche.store SET marks = marks || $1, assigned = position', [
    Object.fromEntries(marksOf(loss).map((mark) => [mark, position])),
  ]);
  return dropped.map(({ policy }) => policy);
}
