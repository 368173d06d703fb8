import { useState, type ReactNode } from 'react';
import type { Offer, OrderResult, RolloutDetail } from '#steering/rest';
import { ORDER_LIMITS } from '#steering/vocabulary';
import { ask, rolloutPath } from '../hub/client.js';
import { statusOf } from '../hub/errors.js';
import { Dialog, Field, useSending } from '../ui/dialog.js';
import { counted, short } from '../ui/format.js';
import { Notice } from '../ui/states.js';
import { review, type PendingOrder } from './draft.js';
import { clustersChangedBy, usePreview, useRollbackEffect } from './foresight.js';
import { Preview } from './preview.js';
import { Effect } from './rollback-effect.js';
import { labelOf, ORDERS, verbOf } from './wording.js';

interface ConfirmationProps {
  draft: PendingOrder;
  rollout: RolloutDetail;
  stale: boolean;
  onResult: (result: OrderResult) => void;
  onClose: () => void;
}

export function Confirmation({ draft, rollout, stale, onResult, onClose }: ConfirmationProps): ReactNode {
  const { offer, lapsed } = review(draft, rollout);
  const { icon, drastic, needsReason } = ORDERS[offer.order];
  const [typed, setTyped] = useState('');
  const reason = typed.trim() || undefined;
  const sending = useSending(
    () => ask<OrderResult>(`${rolloutPath(rollout)}/${offer.order}`, { ...draft.body, reason }),
    onResult,
  );
  // The stream can show this very order's effect before its answer comes.
  const hasLapsed = lapsed !== undefined && !sending.isPending && !sending.isSuccess;
  const { view, isSeen, clusters } = useForesight(rollout, offer);
  const lead = (
    <>
      <p>{offer.consequence}</p>
      <p className="muted small">
        {rollout.namespace}/{rollout.owner.name} · rollout <code>{short(draft.body.rolloutUID ?? '')}</code>
      </p>
    </>
  );
  return (
    <Dialog
      {...{ icon, drastic, lead, sending, onClose }}
      title={`${labelOf(offer)}?`}
      preview={!hasLapsed && view}
      action={clusters ? `${verbOf(offer)} for ${counted(clusters, 'cluster')}` : verbOf(offer)}
      disabled={hasLapsed || !isSeen || (needsReason && !reason)}
    >
      <Field
        label="Reason"
        value={typed}
        required={needsReason}
        maxLength={ORDER_LIMITS.reasonLength}
        onChange={setTyped}
      />
      {hasLapsed && <Notice tone="warn">{lapsed}</Notice>}
      {stale && <Notice tone="warn">The rollout may have moved on since the hub was last heard.</Notice>}
      {sending.error && statusOf(sending.error) === 0 && (
        <Notice tone="warn">The order may have been stored. It is safe to repeat.</Notice>
      )}
    </Dialog>
  );
}

interface Foresight {
  view?: ReactNode;
  /** Nobody approves or rolls back without having been shown what that does. */
  isSeen: boolean;
  clusters?: number;
}

function useForesight(rollout: RolloutDetail, offer: Offer): Foresight {
  const diff = usePreview(rollout, offer.group, offer.order === 'approve');
  const effect = useRollbackEffect(rollout, offer);
  if (offer.order === 'approve')
    return { view: <Preview query={diff} />, isSeen: diff.isSuccess, clusters: offer.clusters };
  if (offer.order !== 'rollback') return { isSeen: true, clusters: offer.clusters };
  return {
    view: <Effect query={effect} />,
    isSeen: effect.isSuccess && effect.data.outcome === 'Stored',
    clusters: effect.data && clustersChangedBy(effect.data),
  };
}
