import type { Offer, OrderName } from '#steering/rest';
import type { IconName } from '../ui/icon.js';

export const ORDERS: Record<OrderName, { verb: string; icon: IconName; drastic?: boolean }> = {
  approve: { verb: 'Approve', icon: 'check' },
  pause: { verb: 'Pause', icon: 'pause' },
  resume: { verb: 'Resume', icon: 'play' },
  retry: { verb: 'Retry', icon: 'retry' },
  rollback: { verb: 'Roll back', icon: 'back', drastic: true },
  'confirm-removal': { verb: 'Confirm removal', icon: 'trash', drastic: true },
};

export function labelOf({ order, group }: Offer): string {
  return group === undefined ? ORDERS[order].verb : `${ORDERS[order].verb} ${group}`;
}
