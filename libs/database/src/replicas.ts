import { randomUUID } from 'node:crypto';
import { extended, kubeTime, type Policy, type PolicyStatus } from '#api';
import { Batcher } from './batcher.js';
import { Contents } from './contents.js';
import { rowKey, type Database, type Head } from './database.js';
import { assignmentsMark, bucketOf, reportsMark } from './marks.js';
import { decodeReplica, encodeReplica, summaryOf, type ReplicaRow } from './replica-encoding.js';

/** A whole report may be a megabyte, and a manifest may name thousands of policies. */
const PAGE_ROWS = 200;
/** A statement costs the server as much as a few dozen rows do. */
const BUSY_GATHER_MS = 20;
const COLUMNS = 'cluster, policy, version, assigned, uid, created, generation, spec, notes, metadata';
const SUMMARIES = `SELECT ${COLUMNS}, summary AS status FROM tranche.replicas`;
const WHOLE = `SELECT ${COLUMNS}, body AS status FROM tranche.replicas LEFT JOIN tranche.reports USING (cluster, policy)`;
const MANIFESTS = 'SELECT cluster, json_object_agg(policy, version) AS versions FROM tranche.replicas';
const IS_INPUT = 'r.cluster = input.cluster AND r.policy = input.policy AND r.version = input.over';

export interface ReplicaKey {
  cluster: string;
  /** The replica's name, `<namespace>.<name>`. */
  policy: string;
}

/** A change that holds only while the replica is at this version. */
type Conditional = ReplicaKey & { over: number };

export interface Found {
  head: Head;
  replica?: Policy;
  /** The position of the last write by a hub, or 0 if there is no replica. */
  assigned: number;
}

/** The version of each of a cluster's replicas, by name. */
export interface Manifest {
  cluster: string;
  versions: Record<string, number>;
}

type Selection = { cluster?: string; policies?: readonly string[] };
type Stored = ReplicaRow & { assigned: number };
type Put = ReturnType<typeof encodeReplica> & { replica: Policy };

/** Replicas as rows. Calls that come together share a statement. */
export class Replicas {
  readonly #contents: Contents;
  readonly #puts = new Batcher((puts: Put[]) => this.#put(puts), {
    keyOf: ({ replica: { metadata } }) => `${metadata.namespace}/${metadata.name}`,
    bytesOf: ({ metadata }) => metadata.length,
  });
  readonly #deletions = new Batcher((keys: Conditional[]) => this.#delete(keys), { keyOf: rowKey });
  readonly #reports = new Batcher((all: (Conditional & { body: string })[]) => this.#report(all), {
    keyOf: rowKey,
    bytesOf: ({ body }) => body.length,
    busyGatherMs: BUSY_GATHER_MS,
  });
  readonly #reads = new Batcher((keys: ReplicaKey[]) => this.#read(WHOLE, keys), {
    busyGatherMs: BUSY_GATHER_MS,
  });
  readonly #manifests = new Batcher((clusters: string[]) => this.#manifest(clusters), {
    busyGatherMs: BUSY_GATHER_MS,
  });

  constructor(private readonly database: Database) {
    this.#contents = new Contents(database);
  }

  /**
   * Creates the replica, or replaces it if it still has the resourceVersion given. Its report stays. A UID, a
   * generation or a creation time that it brings is kept, for a replica that moves here from an API server.
   *
   * @returns The replica with the summary of its report, or undefined on a conflict.
   */
  put(replica: Policy, signal?: AbortSignal): Promise<Policy | undefined> {
    return this.#puts.add(extended(encodeReplica(replica), { replica }), signal);
  }

  /** The deletion's position, or undefined if there is no replica at that version. */
  async delete(key: Conditional, signal?: AbortSignal): Promise<number | undefined> {
    return (await this.#deletions.add(key, signal))?.version;
  }

  /** The replica's new version, or undefined if there is none at that version. */
  async report(key: Conditional, status: PolicyStatus): Promise<number | undefined> {
    const texts = { body: JSON.stringify(status), summary: JSON.stringify(summaryOf(status)) };
    return (await this.#reports.add(extended(key, texts)))?.version;
  }

  /** With its whole report. */
  read(key: ReplicaKey, signal?: AbortSignal): Promise<Found> {
    return this.#reads.add(key, signal);
  }

  /** With the summaries of their reports. */
  readSummaries(keys: readonly ReplicaKey[]): Promise<Found[]> {
    return this.#read(SUMMARIES, keys);
  }

  manifest(cluster: string): Promise<{ head: Head; versions: Record<string, number> }> {
    return this.#manifests.add(cluster);
  }

  manifests(): AsyncIterable<Manifest[]> {
    return this.database.pages(`${MANIFESTS} WHERE cluster > $1 GROUP BY cluster`, PAGE_ROWS);
  }

  /** With their whole reports, in the order of cluster and name. What the selection leaves out is not restricted. */
  async page({ cluster, policies }: Selection, after = ''): Promise<{ items: Policy[]; continue?: string }> {
    const [afterCluster, afterPolicy = ''] = after.split('/');
    // Only an equality lets the index by policy give the order.
    const named =
      policies?.length === 1 ? 'policy = ($4::text[])[1]' : '($4::text[] IS NULL OR policy = ANY($4))';
    const { rows } = await this.database.read<Stored>(
      `${WHOLE} WHERE (cluster, policy) > ($1, $2) AND cluster >= $1 AND ($3::text IS NULL OR cluster = $3) AND ${named}
       ORDER BY cluster, policy LIMIT ${PAGE_ROWS}`,
      [afterCluster, afterPolicy, cluster, policies],
    );
    const contents = await this.#contentsOf(rows);
    const last = rows[PAGE_ROWS - 1];
    return { items: rows.map((row) => decodeReplica(row, contents)), continue: last && rowKey(last) };
  }

  async #read(select: string, keys: readonly ReplicaKey[]): Promise<Found[]> {
    const { head, rows } = await this.database.read<Stored>(
      `${select} WHERE (cluster, policy) IN (SELECT * FROM unnest($1::text[], $2::text[]))`,
      [keys.map(({ cluster }) => cluster), keys.map(({ policy }) => policy)],
    );
    const contents = await this.#contentsOf(rows);
    const byKey = new Map(rows.map((row) => [rowKey(row), row]));
    return keys.map((key) => {
      const row = byKey.get(rowKey(key));
      return { head, replica: row && decodeReplica(row, contents), assigned: row?.assigned ?? 0 };
    });
  }

  async #manifest(clusters: string[]): Promise<{ head: Head; versions: Record<string, number> }[]> {
    const { head, rows } = await this.database.read<Manifest>(
      `${MANIFESTS} WHERE cluster = ANY($1) GROUP BY cluster`,
      [clusters],
    );
    const byCluster = new Map(rows.map(({ cluster, versions }) => [cluster, versions]));
    return clusters.map((cluster) => ({ head, versions: byCluster.get(cluster) ?? {} }));
  }

  #contentsOf(rows: readonly ReplicaRow[]): Promise<ReadonlyMap<string, object>> {
    return this.#contents.read(rows.flatMap(({ spec, notes }) => [spec, notes]));
  }

  async #put(puts: Put[]): Promise<(Policy | undefined)[]> {
    const created = kubeTime(Date.now());
    const inputs = puts.map(({ replica: { metadata: given }, spec, notes, metadata }) => ({
      cluster: given.namespace ?? '',
      policy: given.name,
      over: given.resourceVersion === undefined ? null : Number(given.resourceVersion),
      bucket: bucketOf(given.name),
      uid: given.uid ?? randomUUID(),
      created: given.creationTimestamp ?? created,
      generation: given.generation,
      spec: spec.hash,
      notes: notes.hash,
      metadata,
    }));
    const contents = new Map(puts.flatMap(({ spec, notes }) => [spec, notes]).map((one) => [one.hash, one]));
    const done = await this.database.change<Omit<ReplicaRow, 'version' | 'spec' | 'notes' | 'metadata'>>(
      {
        kind: 'assignment',
        marks: inputs.map(({ bucket }) => assignmentsMark(bucket)),
        extra: [...contents.values()],
        columns: `cluster text, policy text, "over" bigint, bucket smallint, uid text, created text,
          generation integer, spec text, notes text, metadata text`,
        sql: `shared AS (
            INSERT INTO tranche.contents (hash, used, body)
            SELECT hash, position, body FROM next, json_to_recordset($4) AS (hash text, body text)
            ON CONFLICT (hash) DO UPDATE SET used = excluded.used
          ), made AS (
            INSERT INTO tranche.replicas (cluster, policy, version, assigned, generation, bucket, uid, created, spec, notes, metadata)
            SELECT cluster, policy, position, position, coalesce(generation, 1), bucket, uid, created, spec, notes, metadata
            FROM next, input WHERE input.over IS NULL
            ON CONFLICT DO NOTHING RETURNING cluster, policy, uid, created, generation, summary AS status
          ), replaced AS (
            UPDATE tranche.replicas r SET version = position, assigned = position,
              generation = coalesce(input.generation, r.generation + (r.spec <> input.spec)::integer),
              spec = input.spec, notes = input.notes, metadata = input.metadata
            FROM next, input WHERE ${IS_INPUT} RETURNING r.cluster, r.policy, r.uid, r.created, r.generation, r.summary
          ), done AS (TABLE made UNION ALL TABLE replaced)`,
      },
      inputs,
    );
    const values = new Map<string, object>(puts.map(({ replica, spec }) => [spec.hash, replica.spec]));
    for (const { notes } of puts)
      if (!values.has(notes.hash)) values.set(notes.hash, JSON.parse(notes.body) as object);
    return puts.map(({ spec, notes, metadata }, n) => {
      const row = done[n];
      return row && decodeReplica(extended(row, { spec: spec.hash, notes: notes.hash, metadata }), values);
    });
  }

  #delete(keys: Conditional[]): Promise<({ version: number } | undefined)[]> {
    return this.database.change(
      {
        kind: 'assignment',
        marks: keys.map(({ policy }) => assignmentsMark(bucketOf(policy))),
        columns: 'cluster text, policy text, "over" bigint',
        sql: `done AS (
          DELETE FROM tranche.replicas r USING next, input WHERE ${IS_INPUT} RETURNING r.cluster, r.policy
        )`,
      },
      keys,
    );
  }

  #report(reports: Conditional[]): Promise<({ version: number } | undefined)[]> {
    return this.database.change(
      {
        kind: 'report',
        marks: reports.map(({ policy }) => reportsMark(bucketOf(policy))),
        columns: 'cluster text, policy text, "over" bigint, summary text, body text',
        sql: `taken AS (
            UPDATE tranche.replicas r SET version = position, summary = input.summary
            FROM next, input WHERE ${IS_INPUT} RETURNING r.cluster, r.policy, body
          ), whole AS (
            INSERT INTO tranche.reports TABLE taken
            ON CONFLICT (cluster, policy) DO UPDATE SET body = excluded.body
          ), done AS (SELECT cluster, policy FROM taken)`,
      },
      reports,
    );
  }
}
