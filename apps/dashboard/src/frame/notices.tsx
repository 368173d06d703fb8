import type { ReactNode } from 'react';
import type { Identity } from '#steering/rest';
import { usePolled } from '../hub/queries.js';
import { attempt } from '../hub/session.js';
import { useStaleness } from '../hub/staleness.js';
import { useStore } from '../hub/store.js';
import { Notice } from '../ui/states.js';
import { Clock } from '../ui/time.js';

/** One for the whole page, however many of its parts are out of date. */
export function StaleNotice(): ReactNode {
  const staleness = useStaleness();
  if (!staleness) return null;
  const { why, heardAtMs } = staleness;
  return (
    <div className="pinned">
      <Notice tone="warn">
        <b>This view is stale.</b> {why}{' '}
        {heardAtMs !== undefined && (
          <>
            It shows the state at <Clock at={new Date(heardAtMs).toISOString()} />.{' '}
          </>
        )}
        Reconnecting…
      </Notice>
    </div>
  );
}

/** Every view goes on answering, from records that nothing writes any more. */
export function StandstillNotice(): ReactNode {
  const reason = usePolled<Identity>('/whoami').data?.standstill;
  return (
    reason && (
      <Notice tone="bad">
        <b>The hub has stopped work,</b> so what you see may be out of date: {reason}.
      </Notice>
    )
  );
}

export function BadLinkNotice({ username }: { username: string }): ReactNode {
  const { failure } = useStore(attempt);
  return (
    failure && (
      <Notice tone="warn">
        <b>The link’s token was not used.</b> {failure} You are still signed in as {username}.{' '}
        <button className="text-button" onClick={() => attempt.set({})}>
          Dismiss
        </button>
      </Notice>
    )
  );
}
