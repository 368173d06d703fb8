import './states.css';
import type { UseQueryResult } from '@tanstack/react-query';
import { useEffect, useState, type ReactNode } from 'react';
import { toHubMs } from '../hub/clock.js';
import { isRefusal, statusOf } from '../hub/errors.js';
import { useStaleReport } from '../hub/staleness.js';
import { Emblem } from './badge.js';
import { Icon, type IconName } from './icon.js';
import type { Tone } from './looks.js';

/** With the 5 s between two polls, a silent hub shows as soon as it does on a stream. */
const SLOW_MS = 7500;

export function Loading({ what }: { what: string }): ReactNode {
  return (
    <div className="loading" role="status">
      <span className="unseen">Loading {what}</span>
      <i />
      <i />
      <i />
    </div>
  );
}

interface EmptyProps {
  icon: IconName;
  title: string;
  tone?: Tone;
  children?: ReactNode;
}

export function Empty({ icon, title, tone = 'idle', children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Emblem look={{ icon, tone }} />
      <h2>{title}</h2>
      {children && <div className="muted">{children}</div>}
    </div>
  );
}

const REFUSALS: Record<number, EmptyProps> = {
  403: { icon: 'lock', title: 'You may not see this' },
  404: { icon: 'search', title: 'Not found' },
};

export function Failure({ error, retry }: { error: Error; retry?: () => void }): ReactNode {
  return (
    <div role="alert">
      <Empty
        {...(REFUSALS[statusOf(error)] ?? { icon: 'alert', tone: 'bad', title: 'This could not be loaded' })}
      >
        <p>{error.message}</p>
        {!isRefusal(error) && !retry && <p>Trying again…</p>}
        {!isRefusal(error) && retry && (
          <button className="button" onClick={retry}>
            Try again
          </button>
        )}
      </Empty>
    </div>
  );
}

export function Notice({ tone, icon = 'alert', children }: Partial<EmptyProps>): ReactNode {
  return (
    <p className="notice" data-tone={tone} role={tone === 'bad' || tone === 'warn' ? 'alert' : undefined}>
      <Icon name={icon} />
      <span>{children}</span>
    </p>
  );
}

interface AnswerProps<Data> {
  to: UseQueryResult<Data>;
  what: string;
  children: (data: Data) => ReactNode;
}

/** A query's loading and failed states, around what shows its data. The frame says if that is stale. */
export function Answer<Data>({ to: query, what, children }: AnswerProps<Data>): ReactNode {
  const { data, error, dataUpdatedAt, isFetching, refetch } = query;
  const hasFailed = error !== null && (data === undefined || isRefusal(error));
  const isSlow = useLasting(isFetching, SLOW_MS);
  const why = error?.message ?? (isSlow ? 'The hub does not answer.' : undefined);
  useStaleReport(
    hasFailed || data === undefined ? undefined : why,
    dataUpdatedAt ? toHubMs(dataUpdatedAt) : undefined,
  );
  if (hasFailed) return <Failure error={error} retry={() => void refetch()} />;
  return data === undefined ? <Loading what={what} /> : children(data);
}

/** Whether it has held for that long without a break. */
function useLasting(holds: boolean, ms: number): boolean {
  const [hasLasted, setHasLasted] = useState(false);
  useEffect(() => {
    if (!holds) return;
    const timer = setTimeout(() => setHasLasted(true), ms);
    return () => {
      clearTimeout(timer);
      setHasLasted(false);
    };
  }, [holds, ms]);
  return hasLasted;
}
