import type { Offer, RolloutDetail } from '#steering/rest';
import { skipOf, type Skippable } from './skip.js';

type Offering = Pick<RolloutDetail, 'rolloutUID' | 'removal' | 'offers'> & Skippable;

/** An order that awaits confirmation. It stays bound to what was on screen when it was chosen. */
export interface PendingOrder {
  offer: Offer;
  body: { rolloutUID?: string; group?: string; token?: string; to?: string; clusters?: string[] };
}

export function draftOf(offer: Offer, { rolloutUID, removal }: Offering): PendingOrder {
  const token = offer.order === 'confirm-removal' ? removal?.token : undefined;
  return { offer, body: { rolloutUID, group: offer.group, token, to: offer.to, clusters: offer.skips } };
}

/** The offer as it stands now, with its current count, or why the draft may no longer be sent. */
export function review({ offer, body }: PendingOrder, rollout: Offering): { offer: Offer; lapsed?: string } {
  if (body.rolloutUID !== rollout.rolloutUID) {
    return {
      offer,
      lapsed: 'A new rollout has started since you opened this. Close it, and look at that one.',
    };
  }
  const alone = offer.skips?.length === 1 ? (skipOf(rollout, String(offer.skips)) ?? []) : [];
  const current = rollout.offers
    .concat(alone)
    .find(
      ({ order, group, to, skips }) =>
        order === offer.order &&
        group === offer.group &&
        to === offer.to &&
        String(skips) === String(offer.skips),
    );
  if (current === undefined)
    return { offer, lapsed: 'The rollout has moved on, so this would have no effect.' };
  if (body.token !== undefined && body.token !== rollout.removal?.token) {
    return { offer, lapsed: 'Other clusters would lose the policy now. Close this, and look again.' };
  }
  return { offer: current };
}
