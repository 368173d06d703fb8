import './states.css';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { isRefusal, statusOf } from '../hub/errors.js';
import { Emblem } from './badge.js';
import { Icon, type IconName } from './icon.js';
import type { Tone } from './looks.js';
import { Clock } from './time.js';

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

export function StaleNotice({ error, heardAtMs }: { error: Error; heardAtMs?: number }): ReactNode {
  return (
    <Notice tone="warn">
      <b>This view is stale.</b> {error.message}{' '}
      {heardAtMs !== undefined && (
        <>
          It shows the state at <Clock at={new Date(heardAtMs).toISOString()} />.{' '}
        </>
      )}
      Reconnecting…
    </Notice>
  );
}

interface AnswerProps<Data> {
  to: UseQueryResult<Data>;
  what: string;
  children: (data: Data) => ReactNode;
}

/** A query's loading, failed and stale states, around what shows its data. */
export function Answer<Data>({ to: query, what, children }: AnswerProps<Data>): ReactNode {
  const { data, error, dataUpdatedAt, refetch } = query;
  if (error && (data === undefined || isRefusal(error))) {
    return <Failure error={error} retry={() => void refetch()} />;
  }
  if (data === undefined) return <Loading what={what} />;
  return (
    <>
      {error && <StaleNotice error={error} heardAtMs={dataUpdatedAt} />}
      {children(data)}
    </>
  );
}
