import { expect, it } from 'vitest';
import { hubObjectsFrom, Targeting } from '#targeting';
import { configMapPolicy, perGroup } from '../../../test/support/builders.js';
import { rollout } from '../test/builders.js';
import { rollbackEffect } from './rollback-effect.js';

const root = configMapPolicy('policies/web', {}, perGroup());
const kept = { revision: 'aaaa1111', rolloutUID: 'r1', round: 1 };
const holding = (revision, release, more) => ({
  revision,
  enforces: true,
  release: { record: '', cluster: '', round: 2, ...release },
  ...more,
});

/** What a dry run says of one cluster, for which the kept revision renders as `revision`. */
async function effectOn(replica, { revision, exact = true, to = undefined, isHub = false }) {
  const real = new Targeting(hubObjectsFrom([root]), 'policies');
  const reach = { clusters: new Map([['prod', 'policy-web']]), offline: new Map() };
  const targeting = {
    objects: real.objects,
    namespace: 'policies',
    rollout: () => ({ members: [{ root, reach }] }),
  };
  const source = { root, overrides: [] };
  const { groups } = await rollbackEffect(
    rollout({ lastSucceeded: kept, revisions: [kept] }),
    { to },
    {
      targeting,
      nowMs: 0,
      isHub,
      shelf: { current: [{ source }], stored: [{ ...kept, source }], mayRead: async () => true },
      replicas: () => new Map([['prod', replica]]),
      render: async () => ({ copies: new Map([['prod', { revision, enforces: true }]]), exact }),
    },
  );
  return groups.map(({ effect, summary }) => `${effect}: ${summary}`).join();
}

it('takes a cluster to the copy that it last finished with, however that was rendered', async () => {
  const said = await effectOn(holding('pink', { good: 'blue' }), { revision: 'blue', exact: false });
  expect(said).toBe('Return: would go to revision aaaa1111');
});

it.each([
  [false, /^Unknown: .*REST API/],
  [true, /^Unknown: .*was not kept/],
])("does not take today's inputs for those of a chosen revision (on the hub: %s)", async (isHub, words) => {
  const replica = holding('pink', { good: 'blue', round: 1 });
  expect(await effectOn(replica, { revision: 'pink', exact: false, to: 'previous', isHub })).toMatch(words);
});

it('says that a cluster whose replica was made again goes on informing', async () => {
  const said = await effectOn(holding('pink', {}, { waiting: true }), { revision: 'blue' });
  expect(said).toMatch(/^Stay: would go on only informing/);
});
