import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { resolveTool } from '#sandbox';
import { run } from './cli.js';
import type { World } from './world.js';

/** Takes a real snapshot of the world's etcd, and gives its file. */
export async function saveSnapshot({ etcd, sandbox }: World): Promise<string> {
  const file = join(sandbox.newDirectory('snapshot'), 'etcd.db');
  await succeed('etcdctl', ['--endpoints', etcd.endpoint, 'snapshot', 'save', file]);
  return file;
}

/**
 * Stops the hub's API server, restores etcd and starts it again. The etcd on conda-forge is older than
 * `--bump-revision --mark-compacted`, so `bumped` stands in for those flags: before the API server starts, it
 * writes to a key of its own until the revision is past the lost one, and compacts all history.
 */
export async function restoreSnapshot(world: World, file: string, { bumped = false } = {}): Promise<void> {
  const { etcd, api } = world;
  await api.service.kill();
  const lostRevision = await advanceRevision(world);
  await etcd.service.kill();
  rmSync(etcd.dataDirectory, { recursive: true });
  await succeed('etcdutl', ['snapshot', 'restore', file, ...etcd.memberFlags]);
  await etcd.service.start();
  if (bumped) await askEtcd(world, 'compaction', { revision: await advanceRevision(world, lostRevision) });
  await api.service.start();
}

/** Writes outside every cluster until etcd's revision is past the one given. Gives the revision. */
export async function advanceRevision(world: World, past = 0): Promise<number> {
  for (;;) {
    const revision = Number((await askEtcd(world, 'put', { key: btoa('/filler') })).header.revision);
    if (revision > past) return revision;
  }
}

async function askEtcd({ etcd }: World, call: string, request: object) {
  const reply = await fetch(`${etcd.endpoint}/v3/kv/${call}`, {
    method: 'POST',
    body: JSON.stringify(request),
  });
  expect(reply.status).toBe(200);
  return reply.json();
}

async function succeed(tool: 'etcdctl' | 'etcdutl', args: string[]): Promise<void> {
  const { code, stderr } = await run(await resolveTool(tool), args);
  expect(code, stderr).toBe(0);
}
