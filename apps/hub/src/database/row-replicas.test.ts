import { expect, it } from 'vitest';
import { configMapPolicy } from '../../../../test/support/builders.js';
import { RowReplicas } from './row-replicas.js';

const HEAD = { epoch: 'one', position: 9 };

/** Follows a log that names the row at each of these positions. The row is then read at the last. */
async function follow(...reads: number[][]) {
  const replica = configMapPolicy('edge/team.web', {});
  const replicas = new RowReplicas({ readSummaries: async () => [{ head: HEAD, replica }] });
  for (const positions of reads) {
    Object.assign(replica.metadata, { uid: 'u', resourceVersion: String(positions.at(-1)) });
    const changes = positions.map((position) => ({ position, clusters: ['edge'], policies: ['team.web'] }));
    await replicas.follow(changes, positions.at(-1), HEAD);
  }
  return replicas.held('team/web', 'edge');
}

it('dates an outcome anew if the row has changed twice since it was read', async () => {
  expect(await follow([1], [2], [3])).toMatchObject({ version: 3, outcomeVersion: 1 });
  expect(await follow([1], [2, 3])).toMatchObject({ version: 3, outcomeVersion: 3 });
});

it('reads again only the rows that differ, also where they have gone back, and drops those that are gone', async () => {
  const names = Array.from({ length: 2500 }, (_, n) => `team.p${n}`);
  let stored = { a: Object.fromEntries(names.map((name) => [name, 5])), b: { 'team.p0': 5 } };
  const read = [];
  const replicas = new RowReplicas({
    manifests: () => [Object.entries(stored).map(([cluster, versions]) => ({ cluster, versions }))],
    readSummaries: async (keys) =>
      keys.map(({ cluster, policy }) => {
        read.push(policy);
        const replica = configMapPolicy(`${cluster}/${policy}`, {});
        Object.assign(replica.metadata, { uid: 'u', resourceVersion: String(stored[cluster][policy]) });
        return { head: HEAD, replica };
      }),
  });
  await replicas.relist();
  expect(read.splice(0)).toEqual([...names, 'team.p0']);
  expect(replicas.policies('a')).toHaveLength(names.length);

  stored = { a: { 'team.p0': 5, 'team.p1': 4, 'team.p2': 6 } };
  await replicas.relist();
  expect(read).toEqual(['team.p1', 'team.p2']);
  expect(replicas.policies().map((policy) => replicas.held(policy, 'a').version)).toEqual([5, 4, 6]);
  expect(replicas.policies('b')).toEqual([]);
});
