/**
 * The schema, a step at a time. A step that has been released is never edited: add one.
 * JSON is kept as text, since `jsonb` refuses a NUL and nothing here looks inside it.
 */
export const MIGRATIONS: readonly string[] = [
  `
  -- One row. Every change raises its position, and so changes commit in the order of their numbers.
  CREATE TABLE tranche.store (
    is_only boolean PRIMARY KEY DEFAULT true CHECK (is_only),
    hub text,
    epoch text NOT NULL DEFAULT '',
    incarnation text,
    position bigint NOT NULL DEFAULT 0,
    marks jsonb NOT NULL DEFAULT '{}',
    assigned bigint NOT NULL DEFAULT 0,
    reported bigint NOT NULL DEFAULT 0,
    witnessed bigint NOT NULL DEFAULT 0,
    trimmed bigint NOT NULL DEFAULT 0
  );
  INSERT INTO tranche.store DEFAULT VALUES;

  -- A restore or a fail-over either starts a server or makes the tables again, and so changes this.
  CREATE FUNCTION tranche.incarnation() RETURNS text LANGUAGE sql STABLE AS $$
    SELECT extract(epoch FROM pg_postmaster_start_time()) || '/' || pg_relation_filenode('tranche.store')
  $$;

  CREATE FUNCTION tranche.now_ms() RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint
  $$;

  CREATE TABLE tranche.changes (
    position bigint PRIMARY KEY,
    at_ms bigint NOT NULL DEFAULT tranche.now_ms(),
    kind text NOT NULL,
    clusters text[] NOT NULL,
    policies text[] NOT NULL
  );

  CREATE TABLE tranche.contents (hash text PRIMARY KEY, used bigint NOT NULL, body text NOT NULL);

  CREATE TABLE tranche.replicas (
    cluster text COLLATE "C",
    policy text COLLATE "C",
    version bigint NOT NULL,
    assigned bigint NOT NULL,
    generation integer NOT NULL,
    bucket smallint NOT NULL,
    uid text NOT NULL,
    created text NOT NULL,
    spec text NOT NULL,
    notes text NOT NULL,
    metadata text NOT NULL,
    summary text,
    PRIMARY KEY (cluster, policy)
  ) WITH (fillfactor = 70);
  CREATE INDEX ON tranche.replicas (policy, cluster);

  CREATE TABLE tranche.reports (
    cluster text COLLATE "C",
    policy text COLLATE "C",
    body text NOT NULL,
    PRIMARY KEY (cluster, policy),
    FOREIGN KEY (cluster, policy) REFERENCES tranche.replicas ON DELETE CASCADE
  ) WITH (fillfactor = 70);

  CREATE TABLE tranche.members (
    cluster text COLLATE "C" PRIMARY KEY,
    version bigint NOT NULL,
    lease_seconds integer NOT NULL,
    key text,
    token text,
    token_until_ms bigint,
    sealed_keys text,
    sealed_digest text,
    proposed_key text,
    proposed_by text,
    status text
  );

  CREATE TABLE tranche.signs (
    cluster text COLLATE "C" PRIMARY KEY REFERENCES tranche.members ON DELETE CASCADE,
    version bigint NOT NULL,
    sign jsonb NOT NULL DEFAULT '{}',
    renewed_ms bigint,
    proven_ms bigint
  ) WITH (fillfactor = 50);
  `,
];
