import { createHash } from 'node:crypto';

const DIGEST_LENGTH = 8;

/** 48 bits that stand for a cluster's name, so that 10,000 take 80 KB. It is stored, so it must never change. */
export function clusterDigest(name: string): string {
  return createHash('sha256').update(name).digest('base64url').slice(0, DIGEST_LENGTH);
}

export function packClusters(names: readonly string[]): string {
  return names.map(clusterDigest).join('');
}

export function splitDigests(packed = ''): string[] {
  return Array.from({ length: packed.length / DIGEST_LENGTH }, (_, index) =>
    packed.slice(index * DIGEST_LENGTH, (index + 1) * DIGEST_LENGTH),
  );
}

/** The candidates that were packed. */
export function unpackClusters(packed: string, candidates: Iterable<string>): string[] {
  const digests = new Set(splitDigests(packed));
  return digests.size === 0 ? [] : [...candidates].filter((name) => digests.has(clusterDigest(name)));
}
