import { randomUUID } from 'node:crypto';
import { Members, type Database } from '#database';
import { callEtcd, etcdPrefix } from '../fleet/etcd.js';

/** The most that etcd takes in one transaction. */
const AT_ONCE = 128;

/**
 * Makes more clusters like one that has joined, as a restore would: in etcd and in the database, while no hub runs.
 * Joining takes several requests to the API server, and is timed apart.
 */
export async function cloneCluster(etcd, database: Database, original: string, names: string[]) {
  const folder = `${await etcdPrefix(etcd)}/cluster.open-cluster-management.io/managedclusters`;
  const { kvs } = await callEtcd(etcd, 'kv/range', { key: btoa(`${folder}/${original}`) });
  const stored = atob(kvs[0].value);
  const { uid } = JSON.parse(stored).metadata;
  const members = new Members(database);
  const member = await members.read(original);
  for (let from = 0; from < names.length; from += AT_ONCE) {
    const some = names.slice(from, from + AT_ONCE);
    const success = some.map((name) => ({
      request_put: {
        key: btoa(`${folder}/${name}`),
        value: btoa(stored.replaceAll(original, name).replace(uid, randomUUID())),
      },
    }));
    await callEtcd(etcd, 'kv/txn', { success });
    await Promise.all(some.map((cluster) => members.put({ ...member, cluster, over: undefined })));
  }
}
