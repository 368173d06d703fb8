import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ARCHITECTURE, KUBERNETES_VERSION } from './catalog.js';
import { download } from './download.js';

const RELEASES_URL = 'https://dl.k8s.io/release';

export function releaseFolder(cache: string): string {
  return join(cache, `kubernetes-${KUBERNETES_VERSION}-${process.platform}-${ARCHITECTURE}`);
}

/** Downloads one of the Kubernetes project's own builds, and keeps it only if it has the published SHA-256. */
export async function installFromRelease(
  program: string,
  { cache, env }: { cache: string; env: NodeJS.ProcessEnv },
): Promise<void> {
  const releases = env.TRANCHE_KUBERNETES_RELEASES || RELEASES_URL;
  const url = `${releases}/${KUBERNETES_VERSION}/bin/${process.platform}/${ARCHITECTURE}/${program}`;
  const checksum = (await download(`${url}.sha256`, env)).toString().trim();
  const content = await download(url, env);
  if (createHash('sha256').update(content).digest('hex') !== checksum) {
    throw new Error(`${url} does not have the checksum that is published beside it`);
  }
  await mkdir(releaseFolder(cache), { recursive: true });
  const staging = await mkdtemp(join(cache, 'unpacking-'));
  try {
    await writeFile(join(staging, program), content, { mode: 0o755 });
    await rename(join(staging, program), join(releaseFolder(cache), program));
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
