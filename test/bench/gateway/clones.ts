import { randomUUID } from 'node:crypto';
import { ANNOTATIONS } from '#api';
import { Members, type Database } from '#database';
import { RECEIPT_ANNOTATION, SEAL_ANNOTATION } from '#protocol';
import { callEtcd, etcdPrefix } from '../fleet/etcd.js';

/** The most that etcd takes in one transaction. */
const AT_ONCE = 128;
const OF_THE_FLEET = `cluster = $1 AND policy LIKE '%.policy-%'`;

/**
 * Makes more clusters like one that has joined, with its replicas and reports, as a restore would: in etcd and in
 * the database, while no hub runs. Joining and rolling out take far longer, and are timed apart.
 *
 * @returns The version of each replica, which is the same on all of them.
 */
export async function cloneCluster(etcd, database: Database, original: string, names: string[]) {
  const folder = `${await etcdPrefix(etcd)}/cluster.open-cluster-management.io/managedclusters`;
  const { kvs } = await callEtcd(etcd, 'kv/range', { key: btoa(`${folder}/${original}`) });
  const stored = atob(kvs[0].value);
  const { uid } = JSON.parse(stored).metadata;
  const members = new Members(database);
  const member = await members.read(original);
  const rows = await database.query<{ policy; version; metadata }>(
    `SELECT policy, version::float8, metadata FROM tranche.replicas WHERE ${OF_THE_FLEET}`,
    [original],
  );
  const seals = JSON.stringify(rows.map((row) => sealIn(original, row)));
  for (let from = 0; from < names.length; from += AT_ONCE) {
    const some = names.slice(from, from + AT_ONCE);
    const uids = some.map(() => randomUUID());
    const success = some.map((name, at) => ({
      request_put: {
        key: btoa(`${folder}/${name}`),
        value: btoa(stored.replaceAll(original, name).replace(uid, uids[at])),
      },
    }));
    await Promise.all([
      callEtcd(etcd, 'kv/txn', { success }),
      database.query(CLONE_ROWS, [original, uid, some, uids, seals], { long: true }),
      ...some.map((cluster) => members.put({ ...member, cluster, over: undefined })),
    ]);
  }
  return Object.fromEntries(rows.map(({ policy, version }) => [policy, version]));
}

/** A replica's seal, and the text that it is the hash of. */
function sealIn(cluster: string, { policy, metadata }) {
  const { annotations } = JSON.parse(metadata);
  const sealed = [ANNOTATIONS.revision, ANNOTATIONS.lastReplicated, ANNOTATIONS.waiting, RECEIPT_ANNOTATION];
  const text = JSON.stringify([cluster, ...sealed.map((key) => annotations[key] ?? '')].join('\n'));
  return { policy, seal: annotations[SEAL_ANNOTATION], text };
}

const renamed = (text: string) => `replace(replace(${text}, $1, clone.name), $2, clone.uid)`;

const CLONE_ROWS = `
  WITH clone AS (SELECT * FROM unnest($3::text[], $4::text[]) AS clone (name, uid)),
  replicas AS (
    INSERT INTO tranche.replicas
    SELECT clone.name, policy, version, assigned, generation, bucket, gen_random_uuid(), created, spec, notes,
      replace(${renamed('metadata')}, seal, left(encode(sha256(convert_to(${renamed('text')}, 'UTF8')), 'hex'), 12)),
      summary
    FROM clone, tranche.replicas JOIN json_to_recordset($5) AS seals (policy text, seal text, text text) USING (policy)
    WHERE ${OF_THE_FLEET} ORDER BY 1, 2
  )
  INSERT INTO tranche.reports SELECT clone.name, policy, body FROM clone, tranche.reports WHERE ${OF_THE_FLEET} ORDER BY 1, 2`;
