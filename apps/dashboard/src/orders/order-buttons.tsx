import { use, type ReactNode } from 'react';
import type { Offer, RolloutCluster, RolloutDetail } from '#steering/rest';
import { isTakenBack } from '#steering/way-back';
import { useSession } from '../hub/session.js';
import { counted } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { Notice } from '../ui/states.js';
import { DeskContext } from './desk.js';
import { skipOf } from './skip.js';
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

/** Without the waves that this user has approved already, where a second approval would count for nothing. */
function useOffers({ offers, waves }: RolloutDetail): Offer[] {
  const session = useSession();
  const user = session.state === 'signedIn' ? session.username : '';
  const approved = waves.filter(({ approvals }) => approvals?.by.includes(user)).map(({ name }) => name);
  return offers.filter(({ group }) => group === undefined || !approved.includes(group));
}

/** The orders for the whole rollout, and the approval that it waits for. What would move it on stands out. */
export function OrderButtons({ rollout }: { rollout: RolloutDetail }): ReactNode {
  const awaited =
    rollout.reason === 'WaitingForApproval'
      ? rollout.offers.find(({ order }) => order === 'approve')
      : undefined;
  const { allowed } = use(DeskContext);
  // Few may expedite, so the others are spared a button that they can never press.
  const shown = useOffers(rollout)
    .filter(({ order }) => order !== 'expedite' || allowed?.includes(order))
    .filter((offer) => (offer.order === 'approve' ? offer === awaited : offer.to === undefined));
  // After a rollback the way on is a fix. A retry would bring the bad change back.
  const primary = isTakenBack(rollout)
    ? undefined
    : shown.find(({ order }) => order !== 'pause' && !ORDERS[order].drastic);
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
  const offer = useOffers(rollout).find(({ order, group }) => order === 'approve' && group === wave);
  return offer && <OrderButton offer={offer} />;
}

const HOLDING_UP: RolloutCluster['rolloutStatus'][] = ['Progressing', 'Failed', 'TimeOut'];

/** Nothing, unless the cluster holds the rollout up and the user may skip it. */
export function SkipButton({
  rollout,
  cluster,
}: {
  rollout: RolloutDetail;
  cluster: RolloutCluster;
}): ReactNode {
  const { allowed, propose } = use(DeskContext);
  const offer = HOLDING_UP.includes(cluster.rolloutStatus) && skipOf(rollout, cluster.name);
  if (!offer || !allowed?.includes('skip')) return null;
  return (
    <button className="text-button" aria-label={labelOf(offer)} onClick={() => propose(offer)}>
      Skip
    </button>
  );
}

/** Why the buttons are disabled, and a held removal that the headline is too busy to name. */
export function OrderNotes({
  rollout: { namespace, removal, reason, offers },
}: {
  rollout: RolloutDetail;
}): ReactNode {
  const { allowed } = use(DeskContext);
  return (
    <>
      {allowed?.length === 0 && offers.length > 0 && (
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
