import type { Offer, OrderName } from '#steering/rest';
import { counted, short } from '../ui/format.js';
import type { IconName } from '../ui/icon.js';

export const ORDERS: Record<
  OrderName,
  { verb: string; icon: IconName; drastic?: boolean; needsReason?: boolean }
> = {
  approve: { verb: 'Approve', icon: 'check' },
  pause: { verb: 'Pause', icon: 'pause' },
  resume: { verb: 'Resume', icon: 'play' },
  retry: { verb: 'Retry', icon: 'retry' },
  rollback: { verb: 'Roll back', icon: 'back', drastic: true },
  skip: { verb: 'Skip', icon: 'right', drastic: true, needsReason: true },
  expedite: { verb: 'Expedite', icon: 'flag', drastic: true, needsReason: true },
  'confirm-removal': { verb: 'Confirm removal', icon: 'trash', drastic: true },
};

export function verbOf({ order, undoes }: Offer): string {
  return undoes ? 'Undo' : ORDERS[order].verb;
}

export function labelOf(offer: Offer): string {
  const { group, to, skips } = offer;
  const object = group ?? (to && `to ${short(to)}`) ?? (skips && named(skips));
  return object === undefined ? verbOf(offer) : `${verbOf(offer)} ${object}`;
}

function named(clusters: string[]): string | undefined {
  return clusters.length === 1 ? clusters[0] : counted(clusters.length, 'cluster');
}
