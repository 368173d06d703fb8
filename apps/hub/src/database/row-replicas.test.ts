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
