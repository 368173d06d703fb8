import { use, type ReactNode } from 'react';
import type { Offer, RolloutDetail } from '#steering/rest';
import { counted } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { Notice } from '../ui/states.js';
import { DeskContext } from './desk.js';
import { labelOf, ORDERS } from './wording.js';

export function OrderButton({ offer, primary }: { offer: Offer; primary?: boolean }): ReactNode {
  const { allowed, propose } = use(DeskContext);
  return (
    <button
      className={primary ? 'button primary' : 'button'}
      disabled={!allowed?.includes(offer.order)}
      onClick={() => propose(offer)}
    >
      <Icon name={ORDERS[offer.order].icon} />
      <span>{labelOf(offer)}</span>
    </button>
  );
}

/** The orders for the whole rollout, and the approval that it waits for. What would move it on stands out. */
export function OrderButtons({ rollout: { offers, reason } }: { rollout: RolloutDetail }): ReactNode {
  const awaited =
    reason === 'WaitingForApproval' ? offers.find(({ order }) => order === 'approve') : undefined;
  const { allowed } = use(DeskContext);
  // Few may expedite, so the others are spared a button that they can never press.
  const shown = offers
    .filter(({ order }) => order !== 'expedite' || allowed?.includes(order))
    .filter((offer) => (offer.order === 'approve' ? offer === awaited : offer.to === undefined));
  const primary = shown.find(({ order }) => order !== 'pause' && !ORDERS[order].drastic);
  return (
    <div className="inline" role="group" aria-label="Orders">
      {shown.map((offer) => (
        <OrderButton key={offer.order} offer={offer} primary={offer === primary} />
      ))}
    </div>
  );
}

/** Nothing, unless the wave can be approved. */
export function ApproveButton({ rollout, wave }: { rollout: RolloutDetail; wave: string }): ReactNode {
  const offer = rollout.offers.find(({ order, group }) => order === 'approve' && group === wave);
  return offer && <OrderButton offer={offer} />;
}

/** Why the buttons are disabled, and a held removal that the headline is too busy to name. */
export function OrderNotes({
  rollout: { namespace, removal, reason },
}: {
  rollout: RolloutDetail;
}): ReactNode {
  const { allowed } = use(DeskContext);
  return (
    <>
      {allowed?.length === 0 && (
        <Notice tone="idle" icon="lock">
          You have read-only access. Orders need <code>patch</code> on <code>policyrollouts</code> in{' '}
          <code>{namespace}</code>.
        </Notice>
      )}
      {removal && reason !== 'RemovalHeld' && (
        <Notice tone="warn" icon="trash">
          Removal from {counted(removal.clusters, 'cluster')} is held until someone confirms it.
        </Notice>
      )}
    </>
  );
}
