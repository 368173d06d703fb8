import { Pool } from 'undici';
import { ANNOTATIONS, isWaiting, LABELS, POLICY_GROUP } from '#api';
import { NAMESPACE, type Rig } from './rig.js';

const IN_FLIGHT = 32;

/**
 * The least that the protocol can take: a bare keep-alive client makes each replica write, and waits for the
 * agents' reports between waves. It keeps no record and writes no status.
 */
export async function timeFloor(rig: Rig, policies, waveCount: number) {
  const pool = new Pool(rig.api.url, { connections: IN_FLIGHT, connect: { ca: rig.api.ca } });
  const headers = { authorization: `Bearer ${rig.api.token('hub')}`, 'content-type': 'application/json' };
  const size = rig.names.length / waveCount;
  const waves = Array.from({ length: waveCount }, (_, wave) =>
    rig.names.slice(wave * size, (wave + 1) * size),
  );
  const versions = new Map();
  let awaited = { count: 0, done: () => undefined };
  rig.onReplica = (replica, reported) => {
    versions.set(`${replica.metadata.namespace}/${replica.metadata.name}`, replica.metadata.resourceVersion);
    if (reported && !isWaiting(replica) && --awaited.count === 0) awaited.done();
  };

  async function write({ policy, cluster, waiting }) {
    const name = `${NAMESPACE}.${policy.metadata.name}`;
    const collection = `/apis/${POLICY_GROUP}/v1/namespaces/${cluster}/policies`;
    for (let exists = versions.has(`${cluster}/${name}`); ; exists = true) {
      const metadata = {
        name,
        resourceVersion: versions.get(`${cluster}/${name}`),
        labels: {
          [LABELS.rootPolicy]: name,
          [LABELS.clusterName]: cluster,
          [LABELS.clusterNamespace]: cluster,
        },
        annotations: {
          [ANNOTATIONS.revision]: '0'.repeat(32),
          [ANNOTATIONS.lastReplicated]: new Date().toISOString(),
          ...(waiting && { [ANNOTATIONS.waiting]: 'true' }),
        },
      };
      const spec = { ...policy.spec, remediationAction: waiting ? 'inform' : 'enforce' };
      const { statusCode, body } = await pool.request({
        method: exists ? 'PUT' : 'POST',
        path: exists ? `${collection}/${name}` : collection,
        headers,
        body: JSON.stringify({ ...policy, metadata, spec }),
      });
      await body.dump();
      if (statusCode < 300) return;
      if (statusCode !== 409) throw new Error(`the floor's write got ${statusCode}`);
    }
  }

  const tasks = (clusters, waiting) =>
    policies.flatMap((policy) => clusters.map((cluster) => ({ policy, cluster, waiting })));
  const startedMs = performance.now();
  for (const [index, wave] of waves.entries()) {
    const reported = new Promise((done) => (awaited = { count: wave.length * policies.length, done }));
    const queue = [...tasks(wave, false), ...tasks(index === 0 ? rig.names.slice(size) : [], true)].values();
    const worker = async () => {
      for (const task of queue) await write(task);
    };
    await Promise.all([reported, ...Array.from({ length: IN_FLIGHT }, worker)]);
  }
  const seconds = (performance.now() - startedMs) / 1000;
  await pool.close();
  return seconds;
}
