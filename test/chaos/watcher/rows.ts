import pg from 'pg';
import type { Change, Item } from './api.js';

/** A row as an API server would show the same replica. `r` is the row. */
const ITEM = `jsonb_build_object(
  'metadata', r.metadata::jsonb || jsonb_build_object('name', r.policy, 'namespace', r.cluster, 'uid', r.uid),
  'spec', (SELECT body::jsonb FROM tranche.contents WHERE hash = r.spec), 'status', r.summary::jsonb)`;

// A back-up of the hub's schema has the triggers and not the history, so a restore takes nothing from that.
const SCHEMA = `
  CREATE SCHEMA watcher;
  CREATE TABLE watcher.history (
    n bigserial, stream text, deleted boolean, item jsonb,
    at_ms float8 DEFAULT extract(epoch FROM clock_timestamp()) * 1000
  );
  CREATE FUNCTION watcher.note_replica() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE r record;
    BEGIN
      IF TG_OP = 'DELETE' THEN r := OLD; ELSE r := NEW; END IF;
      INSERT INTO watcher.history (stream, deleted, item) VALUES ('row', TG_OP = 'DELETE', ${ITEM});
      RETURN NULL;
    END $$;
  CREATE FUNCTION watcher.note_sign() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      INSERT INTO watcher.history (stream, deleted, item)
      VALUES ('sign', false, jsonb_build_object('metadata', jsonb_build_object('name', NEW.cluster)));
      RETURN NULL;
    END $$;
  CREATE TRIGGER watched AFTER INSERT OR UPDATE OR DELETE ON tranche.replicas
    FOR EACH ROW EXECUTE FUNCTION watcher.note_replica();
  CREATE TRIGGER watched AFTER UPDATE ON tranche.signs
    FOR EACH ROW WHEN (NEW.renewed_ms IS DISTINCT FROM OLD.renewed_ms) EXECUTE FUNCTION watcher.note_sign();`;

/** Has PostgreSQL itself record each change to a replica and each sign of life, in the transaction that makes it. */
export class Rows {
  constructor(private readonly url: string) {}

  async start(): Promise<void> {
    await this.#query(SCHEMA);
  }

  /** SQL for a restore to run in its own transaction. */
  static readonly NOTE_RESTORE = `INSERT INTO watcher.history (stream, deleted, item)
    VALUES ('restore', false, '{"metadata":{"name":""}}')`;

  /** The replicas of this name, as they are now. */
  async replicas(name: string): Promise<Item[]> {
    const rows = await this.#query(`SELECT ${ITEM} AS item FROM tranche.replicas r WHERE policy = $1`, [
      name,
    ]);
    return rows.map(({ item }) => item);
  }

  /** The database runs on this machine, so its times can be compared with the watcher's. */
  async history(): Promise<Change[]> {
    const rows = await this.#query('SELECT * FROM watcher.history ORDER BY n');
    return rows.map(({ n, stream, deleted, item, at_ms: atMs }) => ({
      stream,
      deleted,
      item,
      revision: Number(n),
      afterMs: Math.floor(atMs),
      beforeMs: Math.ceil(atMs),
    }));
  }

  async #query(text: string, values?: unknown[]) {
    const client = new pg.Client(this.url).on('error', () => undefined);
    await client.connect();
    try {
      return (await client.query(text, values)).rows;
    } finally {
      await client.end();
    }
  }
}

/** Puts each of the database's changes before the first of etcd's that may have come after it. */
export function interleave(etcd: Change[], database: Change[]): Change[] {
  const merged: Change[] = [];
  const left = [...database];
  let byMs = Infinity;
  // A change had happened by the time at which any later one was seen.
  for (const change of etcd.toReversed()) {
    byMs = Math.min(byMs, change.beforeMs);
    while ((left.at(-1)?.afterMs ?? -Infinity) > byMs) merged.push(left.pop()!);
    merged.push(change);
  }
  return [...left, ...merged.reverse()];
}
