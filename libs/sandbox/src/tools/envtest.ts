import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { EnvHttpProxyAgent, fetch } from 'undici';
import { parse } from 'yaml';
import { KUBERNETES_MINOR } from './catalog.js';

const VERSION = `v${KUBERNETES_MINOR}.1`;
const INDEX_URL =
  'https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml';
const ARCHITECTURE = process.arch === 'x64' ? 'amd64' : process.arch;
const RELEASE = `envtest-${VERSION}-${process.platform}-${ARCHITECTURE}`;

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
  const release = index?.releases?.[VERSION]?.[`${RELEASE}.tar.gz`];
  if (!release) throw new Error(`${indexUrl} does not list ${RELEASE}`);
  const archive = await download(release.selfLink, env);
  if (createHash('sha512').update(archive).digest('hex') !== release.hash) {
    throw new Error(`${release.selfLink} does not have the checksum that the index gives`);
  }
  await unpack(archive, cache);
}

async function download(url: string, env: NodeJS.ProcessEnv): Promise<Buffer> {
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? '',
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? '',
    noProxy: env.no_proxy ?? env.NO_PROXY ?? '',
  });
  try {
    const response = await fetch(url, { dispatcher });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    const { message, cause } = error as Error;
    throw new Error(`${url}: ${cause instanceof Error ? cause.message : message}`, { cause: error });
  } finally {
    await dispatcher.destroy();
  }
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
