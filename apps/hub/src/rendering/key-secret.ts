import { ANNOTATIONS, ENCRYPTION_KEY_SECRET, type Secret } from '#api';
import type { ClusterKey } from '#replica';
import { KEY_BYTES } from '#templates';

const ROTATION_PERIOD_MS = 30 * 24 * 3_600_000;

/** An entry of the Secret, unless it is missing or of the wrong length. */
export function storedBytes(
  secret: Secret | undefined,
  entry: 'key' | 'previousKey' | 'seed',
): Buffer | undefined {
  const bytes = Buffer.from(secret?.data?.[entry] ?? '', 'base64');
  return bytes.length === KEY_BYTES ? bytes : undefined;
}

/** The cluster's Secret, holding `key`. A different key that it held before becomes the previous one. */
export function withKey(
  cluster: string,
  secret: Secret | undefined,
  { key, seed }: ClusterKey,
  nowMs: number,
): Secret {
  const encoded = (bytes: Uint8Array): string => Buffer.from(bytes).toString('base64');
  const present = storedBytes(secret, 'key');
  const isNew = !present?.equals(key);
  return {
    ...secret,
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: {
      ...secret?.metadata,
      name: ENCRYPTION_KEY_SECRET,
      namespace: cluster,
      annotations: {
        ...secret?.metadata.annotations,
        ...(isNew && { [ANNOTATIONS.lastRotated]: new Date(nowMs).toISOString() }),
      },
    },
    data: {
      ...secret?.data,
      ...(present && isNew && { previousKey: encoded(present) }),
      key: encoded(key),
      seed: encoded(seed),
    },
  };
}

/** Undefined if rotation is turned off. With no readable date it is due now, which is how to force one. */
export function rotationDueAtMs({ metadata: { annotations = {} } }: Secret): number | undefined {
  if (annotations[ANNOTATIONS.disableRotation]?.toLowerCase() === 'true') return undefined;
  const lastMs = Date.parse(annotations[ANNOTATIONS.lastRotated] ?? '');
  return Number.isNaN(lastMs) ? 0 : lastMs + ROTATION_PERIOD_MS;
}
