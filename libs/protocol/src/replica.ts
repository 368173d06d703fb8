import { ANNOTATIONS, extended, isWaiting, stampOf, type Policy } from '#api';
import type { Assignment, Order } from './assignment.js';
import { NEXT_ANNOTATION, unpackNext } from './next.js';
import { withoutTokens } from './ocm/token.js';
import { RECEIPT_ANNOTATION, receiptOf, SEAL_ANNOTATION, sealOf, type Receipt } from './receipt.js';

/** `Unsealed`: OCM's hub or a script wrote it. `Edited`: someone changed it after Tranche's hub wrote it. */
export type Integrity = 'Sealed' | 'Unsealed' | 'Edited';

/** Decodes a replica as the hub holds it. Act on no assignment that is `Edited`. */
export function readAssignment(replica: Policy): { assignment: Assignment; integrity: Integrity } {
  const { name, labels = {}, generation = 1 } = replica.metadata;
  const { [NEXT_ANNOTATION]: packed, ...annotations } = replica.metadata.annotations ?? {};
  const receipt = receiptOf(replica.metadata);
  const unsealed = !(SEAL_ANNOTATION in annotations) && !(RECEIPT_ANNOTATION in annotations);
  const intact = receipt !== undefined && generation <= receipt.generation;
  return {
    integrity: unsealed ? 'Unsealed' : intact ? 'Sealed' : 'Edited',
    assignment: {
      policy: name,
      revision: annotations[ANNOTATIONS.revision] ?? '',
      stamp: stampOf(replica),
      order: orderOf(replica, receipt),
      cause: receipt?.cause,
      content: { labels, annotations, spec: receipt?.tokens ? withoutTokens(replica.spec) : replica.spec },
      reserved: receipt?.reserved,
      dropped: receipt?.dropped,
      undo: receipt?.undo && !receipt.removal ? { abandoned: receipt.undo } : undefined,
      next: unpackNext(receipt?.next, packed),
      onRelease: receipt && isWaiting(replica) ? onReleaseOf(receipt) : undefined,
    },
  };
}

function onReleaseOf({ ownActions, undoOnRelease }: Receipt): Assignment['onRelease'] {
  return {
    remediationAction: ownActions ? undefined : 'enforce',
    undo: undoOnRelease && { abandoned: undoOnRelease },
  };
}

function orderOf(replica: Policy, receipt: Receipt | undefined): Order {
  if (receipt?.removal) return { to: 'Remove', prune: receipt.removal.prune };
  return { to: isWaiting(replica) ? 'Wait' : 'Release' };
}

/**
 * The annotations that make a cluster's copy a replica of this assignment. A removal changes only these, and
 * must drop `tranche.dev/waiting` if the replica has it, since the seal covers that too.
 */
export function replicaAnnotations(
  cluster: string,
  {
    revision,
    stamp,
    order,
    reserved,
  }: Pick<Assignment, 'revision' | 'order' | 'reserved'> & { stamp: string },
  receipt: Omit<Receipt, 'removal' | 'reserved'>,
): Record<string, string> {
  const stored: Receipt = extended(receipt, {
    removal: order.to === 'Remove' ? { prune: order.prune } : undefined,
    reserved: reserved?.length ? reserved : undefined,
  });
  const annotations = {
    [ANNOTATIONS.revision]: revision,
    [ANNOTATIONS.lastReplicated]: stamp,
    ...(order.to === 'Wait' && { [ANNOTATIONS.waiting]: 'true' }),
    [RECEIPT_ANNOTATION]: JSON.stringify(stored),
  };
  return extended(annotations, { [SEAL_ANNOTATION]: sealOf(cluster, annotations) });
}
