import { ANNOTATIONS, digest, isWaiting, stampOf, type KubeObject, type Policy } from '#api';

/**
 * On local objects: the UID of the ManagedCluster under which they were delivered. Only the hub that still
 * has that ManagedCluster can take them away, so one that was rebuilt empty prunes nothing.
 */
export const ORIGIN_ANNOTATION = 'tranche.dev/cluster-uid';

export function originOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[ORIGIN_ANNOTATION];
}

const versions = new WeakMap<Policy, string>();

/** Changes with all that an evaluation depends on. Labels, annotations and the strategy do not count. */
export function versionOf(replica: Policy): string {
  let version = versions.get(replica);
  if (!version) {
    const { rolloutStrategy, ...spec } = replica.spec;
    version = digest([stampOf(replica), isWaiting(replica), spec]);
    versions.set(replica, version);
  }
  return version;
}

const DELIVERY_ANNOTATIONS = new Set<string>([
  ANNOTATIONS.lastApplied,
  ANNOTATIONS.lastReplicated,
  ANNOTATIONS.encryptionIv,
  ANNOTATIONS.argoCompareOptions,
]);
/** The hub copies no annotation of a root that starts with this. */
const BOOKKEEPING_PREFIX = 'tranche.dev/';

/** The root's own annotations: the replica's, less those that delivery added. */
export function rootAnnotations({ metadata }: Policy): Record<string, string> | undefined {
  const own = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => !DELIVERY_ANNOTATIONS.has(key) && !key.startsWith(BOOKKEEPING_PREFIX),
  );
  return own.length > 0 ? Object.fromEntries(own) : undefined;
}
