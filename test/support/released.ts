import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { digest, type Unstructured } from '#api';
import { cacheFolder } from '#sandbox/tools/resolve';
import { yaml } from './world.js';

const run = promisify(execFile);
const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const COMMITS = { '0.1.0': '2cf746a' };

/** The `tranche` command of a release, built from its commit on first use and kept in the cache. */
export async function releasedBin(version: keyof typeof COMMITS): Promise<string> {
  // It runs on this checkout's dependencies, so each checkout has its own.
  const modules = realpathSync(join(ROOT, 'node_modules'));
  const releases = join(cacheFolder(process.env), 'releases');
  const folder = join(releases, `${version}-${digest(modules).slice(0, 8)}`);
  if (!existsSync(folder)) {
    mkdirSync(releases, { recursive: true });
    // Published by a rename, so that a build which is interrupted is never mistaken for a whole one.
    const draft = mkdtempSync(`${folder}.`);
    try {
      await buildCommit(COMMITS[version], draft, modules);
      if (!existsSync(folder)) renameSync(draft, folder);
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }
  return join(folder, 'bin/tranche.js');
}

/** The CRDs that a release's `tranche crds` prints. */
export async function releasedCrds(version: keyof typeof COMMITS): Promise<Unstructured[]> {
  return yaml((await run(process.execPath, [await releasedBin(version), 'crds'], { maxBuffer: 1e8 })).stdout);
}

async function buildCommit(commit: string, folder: string, modules: string): Promise<void> {
  const archive = join(folder, 'source.tar');
  await run('git', ['archive', '--output', archive, commit], { cwd: ROOT }).catch((cause) => {
    throw new Error(`this checkout lacks commit ${commit}: run "git fetch --unshallow"`, { cause });
  });
  await run('tar', ['-xf', archive], { cwd: folder });
  rmSync(archive);
  symlinkSync(modules, join(folder, 'node_modules'));
  const tsc = join(modules, 'typescript/bin/tsc');
  await run(process.execPath, [tsc, '--build', '--noCheck', 'apps/cli'], { cwd: folder });
}
