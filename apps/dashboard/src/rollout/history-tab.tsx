import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { RolloutDetail } from '#steering/rest';
import type { RolloutState } from '../hub/reducers.js';
import { useMayFollow } from '../hub/rights.js';
import { withQuery } from '../links.js';
import { Badge } from '../ui/badge.js';
import { duration, short } from '../ui/format.js';
import { rolloutLook, type Look } from '../ui/looks.js';
import { Empty } from '../ui/states.js';
import { Clock, Message } from '../ui/time.js';
import { Timeline } from './timeline.js';

const SUPERSEDED: Look = { label: 'Superseded', tone: 'idle', icon: 'none' };

export function HistoryTab({ rollout }: RolloutState): ReactNode {
  const audit = withQuery('/audit', { namespace: rollout.namespace, rollout: rollout.name, since: 'all' });
  const mayFollow = useMayFollow();
  if (!rollout.rolloutUID) return <Empty icon="clock" title="Nothing has happened yet" />;
  return (
    <>
      <Rollouts rollout={rollout} />
      {mayFollow(audit) && (
        <Link href={audit}>Search this policy’s audit records, which go further back</Link>
      )}
    </>
  );
}

function Rollouts({ rollout }: { rollout: RolloutDetail }): ReactNode {
  const past = rollout.history.map(({ outcome, ...entry }) => ({
    ...entry,
    look: outcome === 'Superseded' ? SUPERSEDED : rolloutLook({ reason: outcome }),
  }));
  return [{ ...rollout, look: rolloutLook(rollout) }, ...past].map((entry, index) => {
    const { rolloutUID, revision = '', startedAt, finishedAt, message, look } = entry;
    const events = rollout.timeline.filter((event) => event.rolloutUID === rolloutUID);
    return (
      <section key={rolloutUID} className="card">
        <header className="card-header">
          <div className="inline">
            <h2>
              Revision <code title={revision}>{short(revision)}</code>
            </h2>
            <Badge look={look} />
            {index === 0 && <span className="tag">Current</span>}
          </div>
          {startedAt && (
            <span className="muted small">
              Started <Clock at={startedAt} />
              {finishedAt && `, ran for ${duration(Date.parse(finishedAt) - Date.parse(startedAt))}`}
            </span>
          )}
        </header>
        {events.length > 0 ? (
          <Timeline events={events} />
        ) : (
          <p className="card-body muted">
            <Message text={message} />
          </p>
        )}
      </section>
    );
  });
}
