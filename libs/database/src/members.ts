import { Batcher } from './batcher.js';
import type { Database, Keyed, Statement } from './database.js';
import { MEMBERS_MARK } from './marks.js';

const PAGE_ROWS = 2000;
const SELECT = `SELECT cluster, version, lease_seconds AS "leaseSeconds", key, token, token_until_ms AS "tokenUntilMs",
  sealed_keys AS "sealedKeys", sealed_digest AS "sealedDigest", proposed_key AS "proposedKey",
  proposed_by AS "proposedBy", status FROM tranche.members`;
const DONE = 'RETURNING m.cluster, NULL::text AS policy';

/** What a hub copies from a ManagedCluster, so that gateways need no API server. */
export interface Terms {
  cluster: string;
  leaseSeconds: number;
  /** The agent's public key. */
  key: string | null;
  /** The hash of a join token that has not been used. */
  token: string | null;
  tokenUntilMs: number | null;
  /** The cluster's encryption keys, which only the holder of `key` can read, and a digest of both. */
  sealedKeys: string | null;
  sealedDigest: string | null;
}

export interface Member extends Terms {
  version: number;
  /** A key that waits for a hub to record it, and the token or key that vouches for it. */
  proposedKey: string | null;
  proposedBy: string | null;
  /** JSON: what the agent says of its cluster. */
  status: string | null;
}

/** The clusters that may use a gateway. Each write resolves to whether it was made. */
export class Members {
  readonly #reads = new Batcher(async (clusters: string[]) => {
    const found = new Map((await this.readMany(clusters)).map((member) => [member.cluster, member]));
    return clusters.map((cluster) => found.get(cluster));
  });

  /** Creates the member, or replaces its terms if it is still at the version `over`. */
  readonly put = this.#writer<Terms & { over: number | undefined }>({
    kind: 'member',
    marks: [MEMBERS_MARK],
    columns: `cluster text, "over" bigint, "leaseSeconds" integer, key text, token text, "tokenUntilMs" bigint,
      "sealedKeys" text, "sealedDigest" text`,
    sql: `made AS (
        INSERT INTO tranche.members (cluster, version, lease_seconds, key, token, token_until_ms, sealed_keys, sealed_digest)
        SELECT cluster, position, "leaseSeconds", key, token, "tokenUntilMs", "sealedKeys", "sealedDigest"
        FROM next, input WHERE input.over IS NULL ON CONFLICT DO NOTHING RETURNING cluster, version
      ), unsigned AS (
        INSERT INTO tranche.signs (cluster, version) TABLE made
      ), replaced AS (
        UPDATE tranche.members m SET version = position, lease_seconds = "leaseSeconds", key = input.key,
          token = input.token, token_until_ms = "tokenUntilMs", sealed_keys = "sealedKeys", sealed_digest = "sealedDigest",
          proposed_key = CASE WHEN proposed_by IN (input.key, input.token) THEN proposed_key END,
          proposed_by = CASE WHEN proposed_by IN (input.key, input.token) THEN proposed_by END
        FROM next, input WHERE m.cluster = input.cluster AND m.version = input.over ${DONE}
      ), done AS (SELECT cluster, NULL::text AS policy FROM made UNION ALL TABLE replaced)`,
  });

  readonly delete = this.#writer<Keyed & { over: number }>({
    kind: 'member',
    marks: [MEMBERS_MARK],
    columns: 'cluster text, "over" bigint',
    sql: `done AS (
      DELETE FROM tranche.members m USING next, input WHERE m.cluster = input.cluster AND m.version = input.over ${DONE}
    )`,
  });

  /**
   * Puts a key forward. A token vouches for the first key that comes with it, and for no other. The present key
   * vouches for its successor, unless a token has been used since, which is how a stolen key is replaced.
   */
  readonly propose = this.#writer<Keyed & { key: string; by: string }>({
    kind: 'member',
    columns: 'cluster text, key text, "by" text',
    sql: `done AS (
      UPDATE tranche.members m SET version = position, proposed_key = input.key, proposed_by = input.by
      FROM next, input WHERE m.cluster = input.cluster AND (
        input.by = m.token AND m.token_until_ms > tranche.now_ms()
          AND (m.proposed_by IS DISTINCT FROM m.token OR m.proposed_key = input.key)
        OR input.by = m.key AND coalesce(m.proposed_by, m.key) = m.key
      ) ${DONE}
    )`,
  });

  /** Writes nothing if the status is already so. */
  readonly setStatus = this.#writer<Keyed & { status: string }>({
    kind: 'member',
    columns: 'cluster text, status text',
    sql: `done AS (
      UPDATE tranche.members m SET version = position, status = input.status
      FROM next, input WHERE m.cluster = input.cluster AND m.status IS DISTINCT FROM input.status ${DONE}
    )`,
  });

  constructor(private readonly database: Database) {}

  read(cluster: string): Promise<Member | undefined> {
    return this.#reads.add(cluster);
  }

  async readMany(clusters: readonly string[]): Promise<Member[]> {
    return (await this.database.read<Member>(`${SELECT} WHERE cluster = ANY($1)`, [clusters])).rows;
  }

  list(): AsyncIterable<Member[]> {
    return this.database.pages(`${SELECT} WHERE cluster > $1`, PAGE_ROWS);
  }

  #writer<Input extends Keyed>(statement: Statement): (input: Input) => Promise<boolean> {
    const batcher = new Batcher((inputs: Input[]) => this.database.change(statement, inputs), {
      keyOf: ({ cluster }) => cluster,
    });
    return async (input) => (await batcher.add(input)) !== undefined;
  }
}
