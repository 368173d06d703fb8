import { expect, it } from 'vitest';
import { LABELS } from '#api';
import { readAssignment, replicaAnnotations } from '#protocol';
import { amendedAnnotations } from '#targeting';
import { configMapPolicy, unique } from '../../../test/support/builders.js';

const { signal } = new AbortController();
const agent = { version: '0.2.0', capabilities: ['proof', 'removal'] };
const conflict = { failure: 'Conflict' };

/**
 * What every `ReplicaTransport` must do. `open` gives, for each test:
 * - `connect()`: one more hub's transport;
 * - `newCluster()`: `{ name, report(replicaName, report), renew(sign), put(policy) }`, the agent's or a user's end;
 * - `eventually(check)`.
 *
 * With `areObjects` false, replicas are rows: no user can write one, and `watchedVersion` does not count them.
 */
export function transportContract(open, { areObjects = true } = {}) {
  async function begin() {
    const { connect, newCluster, eventually } = await open();
    const [hub, other, cluster] = [await connect(), await connect(), await newCluster()];
    const policy = `${unique('team')}/web`;
    const name = policy.replace('/', '.');
    const held = (transport = hub) => transport.of(policy).get(cluster.name);
    const replica = (revision, current = held(), to = cluster.name) => {
      const stamp = new Date(Date.UTC(2026, 0, Number(revision))).toISOString();
      const receipt = {
        record: 'r',
        round: 1,
        wave: 'w',
        cluster: 'u',
        shape: 's',
        spec: revision,
        generation: Number(revision),
      };
      const annotations = replicaAnnotations(to, { revision, stamp, order: { to: 'Wait' } }, receipt);
      const resourceVersion = current ? String(current.version) : undefined;
      const made = configMapPolicy(`${to}/${name}`, { revision });
      return {
        ...made,
        metadata: { ...made.metadata, resourceVersion, annotations, labels: { [LABELS.rootPolicy]: name } },
      };
    };
    const report = async (fields) => {
      const { stamp } = readAssignment(await hub.read(policy, cluster.name)).assignment;
      await cluster.report(name, { stamp, compliant: 'Compliant', agent, ...fields });
    };
    return { hub, other, cluster, policy, held, replica, report, eventually, connect, newCluster };
  }

  it('shows a write at once to its own hub, soon to another, and to one that starts later', async () => {
    const { hub, other, cluster, policy, held, replica, eventually, connect } = await begin();
    const heard = [];
    other.onChange((next, _, source) => next?.policy === policy && heard.push(source));
    await hub.write(replica('1'), signal);
    expect(held()).toMatchObject({ revision: '1', waiting: true, edited: false, outcome: 'Unreported' });
    expect(hub.policies(cluster.name)).toEqual([policy]);
    await eventually(() => expect(heard).toEqual(['watch']));
    if (areObjects) expect(other.watchedVersion).toBeGreaterThanOrEqual(held().version);
    expect(held(await connect())).toMatchObject({ revision: '1', uid: held().uid });
  });

  it('brings a report, which counts only for the stamp that it names', async () => {
    const { hub, held, replica, report, eventually } = await begin();
    await hub.write(replica('1'), signal);
    const before = held();
    await report();
    expect(await hub.isCurrent(before, signal)).toBe(false);
    await eventually(() => expect(held()).toMatchObject({ outcome: 'Succeeded', agent }));
    expect(await hub.isCurrent(held(), signal)).toBe(true);
    await hub.write(replica('2'), signal);
    expect(held()).toMatchObject({ revision: '2', outcome: 'Unreported', agent });
  });

  it('lets no write, amendment or deletion rest on a version that has passed', async () => {
    const { hub, other, cluster, policy, held, replica } = await begin();
    await hub.write(replica('1'), signal);
    const stale = held();
    await expect(other.write(replica('2', null), signal)).rejects.toMatchObject(conflict);
    await hub.write(replica('2'), signal);
    await expect(other.write(replica('3', stale), signal)).rejects.toMatchObject(conflict);
    await expect(other.amend(stale, { note: 'late' }, signal)).rejects.toMatchObject(conflict);
    await expect(other.delete(stale, signal)).rejects.toMatchObject(conflict);
    await other.refresh(policy, cluster.name, signal);
    expect(held(other)).toMatchObject({ revision: '2', version: held().version });
  });

  it('carries a removal with the content untouched, then its acknowledgement, and then lets go', async () => {
    const { hub, other, cluster, policy, held, replica, report, eventually } = await begin();
    await hub.write(replica('1'), signal);
    const removal = { cause: 'Left', removal: { prune: true }, reserved: ['/ConfigMap/shop/web'] };
    await hub.amend(held(), amendedAnnotations(held(), removal, 0), signal);
    const removing = () => hub.removing(policy).get(cluster.name);
    expect([held(), removing().removal]).toEqual([undefined, { prune: true, done: false }]);
    expect(readAssignment(await hub.read(policy, cluster.name))).toMatchObject({
      integrity: 'Sealed',
      assignment: {
        order: { to: 'Remove', prune: true },
        cause: 'Left',
        reserved: removal.reserved,
        content: { spec: replica('1').spec },
      },
    });
    await report({ removed: true });
    await eventually(() => expect(removing().removal.done).toBe(true));
    const last = removing();
    await hub.delete(last, signal);
    expect(hub.policies(cluster.name)).toEqual([]);
    await hub.delete(last, signal);
    await expect(hub.amend(last, { note: 'late' }, signal)).rejects.toMatchObject(conflict);
    await eventually(() => expect(other.policies(cluster.name)).toEqual([]));
  });

  it("reads by cluster and by policy, and never takes a user's own Policy for a replica", async () => {
    const { hub, cluster, policy, replica, newCluster } = await begin();
    const [second, taken] = [await newCluster(), await newCluster()];
    for (const { name } of [cluster, second]) await hub.write(replica('1', null, name), signal);
    const own = replica('1', null, taken.name);
    if (areObjects) {
      await taken.put({ ...own, metadata: { name: own.metadata.name, namespace: taken.name } });
      await expect(hub.write(own, signal)).rejects.toMatchObject({ failure: 'Refused' });
    }
    expect(await hub.read(policy, taken.name)).toBeUndefined();

    const found = async (selection) => {
      const clusters = [];
      for await (const { items } of hub.readAll(selection))
        clusters.push(...items.map(({ metadata }) => metadata.namespace));
      return clusters.sort();
    };
    expect(await found({ policies: [policy] })).toEqual([cluster.name, second.name].sort());
    expect(await found({ cluster: second.name })).toEqual([second.name]);
    expect(await found({ cluster: second.name, policies: ['team/other'] })).toEqual([]);
    expect(await found({ policies: [] })).toEqual([]);
  });

  it.runIf(areObjects)('takes back a replica that lost its label', async () => {
    const { hub, cluster, policy, held, replica, eventually } = await begin();
    await hub.write(replica('1'), signal);
    const live = await hub.read(policy, cluster.name);
    await cluster.put({ ...live, metadata: { ...live.metadata, labels: {} } });
    await eventually(() => expect(held()).toBeUndefined());
    await expect(hub.write(replica('1'), signal)).rejects.toMatchObject(conflict);
    await eventually(() => expect(held()).toMatchObject({ uid: live.metadata.uid }));
  });

  it('tells a renewal from a proof, and dates only those that it saw happen', async () => {
    const { hub, cluster, eventually, connect } = await begin();
    const heard = [];
    hub.onPresence((name) => name === cluster.name && heard.push(hub.presence(name)));
    expect(hub.presence(cluster.name)).toBeUndefined();
    for (const [index, sign] of [{}, { agent, proof: '1' }, {}].entries()) {
      await cluster.renew(sign);
      await eventually(() => expect(heard).toHaveLength(index + 1));
    }
    expect(heard.map(({ provenAtMs }) => provenAtMs)).toEqual([
      undefined,
      heard[1].renewedAtMs,
      heard[1].renewedAtMs,
    ]);
    expect(heard[2].renewedAtMs).toBeGreaterThan(heard[1].renewedAtMs);
    expect((await connect()).presence(cluster.name)).toMatchObject({
      agent,
      renewedAtMs: undefined,
      provenAtMs: undefined,
    });
  });
}
