import type { KubeObject } from './kinds/common.js';
import { ANNOTATIONS, LABELS } from './names.js';

/** A user's own Policy in a cluster's namespace is none, even with a label that was copied from one. */
export function isReplica({ metadata: { name, labels } }: KubeObject): boolean {
  return labels?.[LABELS.rootPolicy] === name && name.includes('.');
}

/** Whether the replica is held at inform until its cluster's turn. */
export function isWaiting({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[ANNOTATIONS.waiting] === 'true';
}

export function stampOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[ANNOTATIONS.lastReplicated];
}
