/** Through etcd's JSON gateway, which takes keys and values in base64. */
export async function callEtcd({ endpoint }, verb: string, body: object) {
  const response = await fetch(`${endpoint}/v3/${verb}`, { method: 'POST', body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`etcd refused ${verb}: ${await response.text()}`);
  return response.json();
}

/** Of the one API server that uses it. */
export async function etcdPrefix(etcd) {
  const everything = { key: btoa('/'), range_end: btoa('0'), limit: 1, keys_only: true };
  const { kvs } = await callEtcd(etcd, 'kv/range', everything);
  return `/${atob(kvs[0].key).split('/')[1]}`;
}
