import './orders.css';
import { useQuery } from '@tanstack/react-query';
import { useEffect, useState, type ReactNode } from 'react';
import type { Access, Offer, OrderResult, RolloutDetail } from '#steering/rest';
import { ask, rolloutPath } from '../hub/client.js';
import { Notice } from '../ui/states.js';
import { Confirmation } from './confirmation.js';
import { DeskContext } from './desk.js';
import { draftOf, type PendingOrder } from './draft.js';

const RESULT_SHOWN_MS = 6000;
const ACCESS_POLL_MS = 15_000;

interface OrderDeskProps {
  rollout: RolloutDetail;
  stale: boolean;
  children: ReactNode;
}

/** Confirms and sends the orders that the buttons inside it propose. */
export function OrderDesk({ rollout, stale, children }: OrderDeskProps): ReactNode {
  const path = `${rolloutPath(rollout)}/access`;
  const access = useQuery({
    queryKey: [path],
    queryFn: () => ask<Access>(path),
    refetchInterval: ACCESS_POLL_MS,
  });
  const [draft, setDraft] = useState<PendingOrder>();
  const [result, setResult] = useState<OrderResult>();
  useEffect(() => {
    const timer = setTimeout(() => setResult(undefined), RESULT_SHOWN_MS);
    return () => clearTimeout(timer);
  }, [result]);
  const propose = (offer: Offer): void => setDraft(draftOf(offer, rollout));
  const tookEffect = result?.outcome !== 'NoEffect';
  return (
    <DeskContext value={{ allowed: access.data?.orders, propose }}>
      {children}
      {draft && (
        <Confirmation
          draft={draft}
          rollout={rollout}
          stale={stale}
          onResult={setResult}
          onClose={() => setDraft(undefined)}
        />
      )}
      <div className="toast" role="status">
        {result && (
          <Notice tone={tookEffect ? 'good' : 'idle'} icon={tookEffect ? 'done' : 'none'}>
            {result.message}
          </Notice>
        )}
      </div>
    </DeskContext>
  );
}
