import { useMutation } from '@tanstack/react-query';
import { useEffect, useId, useRef, useState, type ReactNode } from 'react';
import type { Offer, OrderResult, RolloutDetail } from '#steering/rest';
import { ORDER_LIMITS } from '#steering/vocabulary';
import { ask, rolloutPath } from '../hub/client.js';
import { statusOf } from '../hub/errors.js';
import { Emblem } from '../ui/badge.js';
import { counted, short } from '../ui/format.js';
import { Notice } from '../ui/states.js';
import { review, type PendingOrder } from './draft.js';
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
  const dialog = useRef<HTMLDialogElement>(null);
  const cancel = useRef<HTMLButtonElement>(null);
  const titleId = useId();
  const close = (): void => dialog.current?.close();
  useEffect(() => {
    dialog.current?.showModal();
    // So that a stray Enter gives no order.
    cancel.current?.focus();
  }, []);

  const { offer, lapsed } = review(draft, rollout);
  const { icon, drastic, needsReason } = ORDERS[offer.order];
  const [typed, setTyped] = useState('');
  const reason = typed.trim() || undefined;
  const order = useMutation({
    mutationFn: () => ask<OrderResult>(`${rolloutPath(rollout)}/${offer.order}`, { ...draft.body, reason }),
    onSuccess: (result) => {
      onResult(result);
      close();
    },
  });
  // The stream can show this very order's effect before its answer comes.
  const isSent = order.isPending || order.isSuccess;
  return (
    <dialog ref={dialog} className="confirmation" aria-labelledby={titleId} onClose={onClose}>
      <header>
        <Emblem look={{ icon, tone: drastic ? 'bad' : 'busy' }} />
        <div>
          <h2 id={titleId}>{labelOf(offer)}?</h2>
          <p>{offer.consequence}</p>
          <p className="muted small">
            {rollout.namespace}/{rollout.owner.name} · rollout{' '}
            <code>{short(draft.body.rolloutUID ?? '')}</code>
          </p>
        </div>
      </header>
      {(isSent || !lapsed) && <Foresight offer={offer} rollout={rollout} />}
      <footer>
        <ReasonField value={typed} required={needsReason} onChange={setTyped} />
        {lapsed && !isSent && <Notice tone="warn">{lapsed}</Notice>}
        {stale && <Notice tone="warn">This view is stale, so the count may be out of date.</Notice>}
        {order.error && (
          <Notice tone="bad">
            {order.error.message}
            {statusOf(order.error) === 0 && ' The order may have been stored. It is safe to repeat.'}
          </Notice>
        )}
        <button ref={cancel} className="button" onClick={close}>
          Cancel
        </button>
        <button
          className={drastic ? 'button danger' : 'button primary'}
          disabled={lapsed !== undefined || isSent || (needsReason && !reason)}
          onClick={() => order.mutate()}
        >
          {verbOf(offer)} for {counted(offer.clusters, 'cluster')}
        </button>
      </footer>
    </dialog>
  );
}

function Foresight({ offer, rollout }: { offer: Offer; rollout: RolloutDetail }): ReactNode {
  if (offer.order !== 'approve' && offer.order !== 'rollback') return null;
  return (
    <div className="confirmation-preview" tabIndex={0} role="group" aria-label="What will change">
      {offer.order === 'approve' ? (
        <Preview rollout={rollout} wave={offer.group} />
      ) : (
        <Effect rollout={rollout} to={offer.to} />
      )}
    </div>
  );
}

interface ReasonFieldProps {
  value: string;
  required: boolean | undefined;
  onChange: (value: string) => void;
}

function ReasonField({ value, required, onChange }: ReasonFieldProps): ReactNode {
  return (
    <label className="reason">
      Reason{required ? '' : ' (optional)'}
      <input
        value={value}
        maxLength={ORDER_LIMITS.reasonLength}
        required={required}
        onChange={(event) => onChange(event.target.value)}
      />
    </label>
  );
}
