import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { VirtualClock } from '#scheduling';
import { StoredIdentity } from './identity.js';

/** A cluster with room for one Secret, and an agent that has joined from it. */
async function joined() {
  const folder = mkdtempSync(join(tmpdir(), 'tranche-identity-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const tokenFile = join(folder, 'token');
  const cluster = {
    secret: undefined,
    get: async () => cluster.secret,
    patch: async (_kind, _ref, secret) => (cluster.secret = secret),
  };
  const runtime = { clock: new VirtualClock(1000), log: { info() {}, warn() {} } };
  const start = () =>
    new StoredIdentity(cluster, runtime, { secretName: 'key', tokenFile, keyLifetimeMs: 1e9 });
  const invite = (token: string) => writeFileSync(tokenFile, token);
  invite('first');
  const identity = start();
  const { key } = await identity.credentials();
  await identity.accepted();
  return { cluster, identity, start, invite, key: key.publicKey };
}

it('keeps its key for as long as its token is the same', async () => {
  const { start, key } = await joined();
  const again = await start().credentials();
  expect([again.key.publicKey, again.previous]).toEqual([key, undefined]);
});

it('makes a new key for a new token, and holds on to the old one until it is let in', async () => {
  const { identity, start, invite, key } = await joined();
  invite('expired');
  const next = await identity.credentials();
  expect(next.key.publicKey).not.toBe(key);

  invite('good');
  const last = await start().credentials();
  expect([last.key.publicKey, last.previous.publicKey, last.token]).toEqual([
    next.key.publicKey,
    key,
    'good',
  ]);
});

it('stores its key again if the Secret is deleted', async () => {
  const { cluster, identity, start, key } = await joined();
  cluster.secret = undefined;
  await identity.keepStored();
  expect((await start().credentials()).key.publicKey).toBe(key);
});
