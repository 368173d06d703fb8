import type { SignOfLife } from '#protocol';
import { Batcher } from './batcher.js';
import type { Database } from './database.js';
import { DatabaseError } from './errors.js';

const PAGE_ROWS = 5000;
/** A large fleet renews all the time. Gathering keeps that from taking up the counter. */
const GATHER_MS = 100;
const SELECT = `SELECT cluster, version, sign, renewed_ms AS "renewedMs", proven_ms AS "provenMs",
  tranche.now_ms() AS "nowMs" FROM tranche.signs WHERE renewed_ms IS NOT NULL`;

/** A cluster's last sign of life. Times are the database's. */
export interface SignRow {
  cluster: string;
  version: number;
  sign: SignOfLife;
  renewedMs: number;
  provenMs: number | null;
  /** When it was read. */
  nowMs: number;
}

export interface Renewal {
  cluster: string;
  sign: SignOfLife;
  /** It is stored only if the last sign is from this instance, or from none. */
  holder: string;
  /** The agent gave the sign at this time or later. A sign that is held up on its way is then not taken for new. */
  atMs: number;
}

export class Signs {
  readonly #renewals = new Batcher((renewals: Renewal[]) => this.#renew(renewals), {
    keyOf: ({ cluster }) => cluster,
    gatherMs: GATHER_MS,
  });

  constructor(private readonly database: Database) {}

  /** Resolves to the sign that was held before, whether this one was stored or not. */
  async renew(renewal: Renewal): Promise<SignOfLife> {
    const stored = await this.#renewals.add(renewal);
    if (stored) return stored.before;
    const [held] = await this.readMany([renewal.cluster]);
    if (held?.sign.instance !== undefined && held.sign.instance !== renewal.holder) return held.sign;
    throw new DatabaseError('the sign of life was not stored; try again');
  }

  /** It is no sign of life, so it is not logged. */
  async contest(cluster: string, rival: string): Promise<void> {
    await this.database.query('UPDATE tranche.signs SET sign = sign || $2 WHERE cluster = $1', [
      cluster,
      { rival },
    ]);
  }

  async readMany(clusters: readonly string[]): Promise<SignRow[]> {
    return (await this.database.read<SignRow>(`${SELECT} AND cluster = ANY($1)`, [clusters])).rows;
  }

  list(): AsyncIterable<SignRow[]> {
    return this.database.pages(`${SELECT} AND cluster > $1`, PAGE_ROWS);
  }

  #renew(renewals: Renewal[]): Promise<({ before: SignOfLife } | undefined)[]> {
    return this.database.change<{ before: SignOfLife }>(
      {
        kind: 'sign',
        columns: 'cluster text, sign jsonb, holder text, "atMs" bigint',
        // `was` is from before the wait for the lock. If the row has changed since, nothing is stored.
        sql: `done AS (
          UPDATE tranche.signs s SET version = position, sign = (s.sign - 'rival') || input.sign,
            renewed_ms = "atMs", proven_ms = CASE WHEN input.sign ? 'proof' THEN "atMs" ELSE s.proven_ms END
          FROM next, input JOIN tranche.signs was USING (cluster)
          WHERE s.cluster = input.cluster AND s.sign = was.sign AND coalesce(s.sign ->> 'instance', holder) = holder
          RETURNING s.cluster, NULL::text AS policy, was.sign AS before
        )`,
      },
      renewals,
    );
  }
}
