import type { KubeClient } from '#kube';
import { PODS, type Container, type Pod } from './pod.js';

/** On a Pod, it gives the containers a fault, whatever their image. */
export const FAULT_ANNOTATION = 'sandbox.tranche.dev/fault';

/**
 * `broken` cannot be pulled, `crashing` exits with 1 soon after each start, and `unready` runs and is never ready.
 * `crash-once` is for the annotation alone, which is taken off when the crash has happened.
 */
export type PodFault = 'broken' | 'crashing' | 'unready' | 'crash-once';

/** The annotation or else the image's tag. Anything but a `PodFault` stands for an image that works. */
export function faultOf(pod: Pod, container: Container): string | undefined {
  const annotated = pod.spec.containers.includes(container) && pod.metadata.annotations?.[FAULT_ANNOTATION];
  return annotated || /:(broken|crashing|unready)(@|$)/.exec(container.image)?.[1];
}

/** Gives a fault to the Pods that exist now, or with `null` mends them. */
export async function setPodFault(
  client: KubeClient,
  which: { namespace: string; labelSelector?: string },
  fault: PodFault | null,
): Promise<void> {
  const pods = (await client.list(PODS, which)).filter(({ metadata }) => !metadata.deletionTimestamp);
  if (pods.length === 0) throw new Error(`no Pod in ${which.namespace} matches`);
  const patch = { metadata: { annotations: { [FAULT_ANNOTATION]: fault } } };
  await Promise.all(pods.map(({ metadata }) => client.patch(PODS, metadata, patch)));
}
