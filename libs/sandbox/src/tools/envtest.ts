import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { ARCHITECTURE, KUBERNETES_VERSION } from './catalog.js';
import { download } from './download.js';

const INDEX_URL =
  'https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml';
const RELEASE = `envtest-${KUBERNETES_VERSION}-${process.platform}-${ARCHITECTURE}`;

interface ReleaseIndex {
  releases?: Record<string, Record<string, { hash: string; selfLink: string } | undefined> | undefined>;
}

export function envtestFolder(cache: string): string {
  return join(cache, RELEASE);
}

/** Downloads the release for this platform, and unpacks it only if its SHA-512 is the index's. */
export async function installEnvtest(cache: string, env: NodeJS.ProcessEnv): Promise<void> {
  const indexUrl = env.TRANCHE_ENVTEST_INDEX || INDEX_URL;
  const index = parse((await download(indexUrl, env)).toString()) as ReleaseIndex | null;
  const release = index?.releases?.[KUBERNETES_VERSION]?.[`${RELEASE}.tar.gz`];
  if (!release) throw new Error(`${indexUrl} does not list ${RELEASE}`);
  const archive = await download(release.selfLink, env);
  if (createHash('sha512').update(archive).digest('hex') !== release.hash) {
    throw new Error(`${release.selfLink} does not have the checksum that the index gives`);
  }
  await unpack(archive, cache);
}

async function unpack(archive: Buffer, cache: string): Promise<void> {
  await mkdir(cache, { recursive: true });
  const staging = await mkdtemp(join(cache, 'unpacking-'));
  try {
    const tar = promisify(execFile)('tar', ['-xzf', '-', '-C', staging]);
    // If tar gives up early, its own message says more than the broken pipe does.
    tar.child.stdin?.on('error', () => undefined).end(archive);
    await tar;
    await rename(join(staging, 'controller-tools', 'envtest'), envtestFolder(cache));
  } catch (error) {
    const wonByAnother = existsSync(envtestFolder(cache));
    if (!wonByAnother) throw error;
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
