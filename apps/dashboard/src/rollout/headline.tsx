import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { RolloutDetail } from '#steering/rest';
import { rolloutLink } from '../links.js';
import { Badge } from '../ui/badge.js';
import { short, splitLead } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { HEALTH_LOOKS, rolloutLook, STALLED_LOOK } from '../ui/looks.js';
import { Counts, ProgressBar } from '../ui/progress.js';
import { Ago, Countdown, Message } from '../ui/time.js';
import { rolloutTimers } from './timers.js';

export function Headline({ rollout }: { rollout: RolloutDetail }): ReactNode {
  const look = rolloutLook(rollout);
  const [lead, rest] = splitLead(rollout.message);
  const timers = rolloutTimers(rollout);
  return (
    <section className="card headline" data-tone={look.tone} aria-label="Status">
      <div className="headline-words">
        <div className="inline" aria-live="polite">
          <Badge look={look} />
          {rollout.paused && rollout.reason !== 'Paused' && (
            <Badge look={rolloutLook({ reason: 'Paused' })} />
          )}
          {rollout.stalledSince && <Badge look={STALLED_LOOK} />}
          {Boolean(rollout.health?.degraded) && <Badge look={HEALTH_LOOKS.Degraded} />}
        </div>
        <h2>
          <Message text={lead} />{' '}
          {rest && (
            <small>
              <Message text={rest} />
            </small>
          )}
        </h2>
      </div>
      {timers.length > 0 && (
        <dl className="timers">
          {timers.map(({ label, icon, endsAt }) => (
            <div key={label}>
              <dt>
                <Icon name={icon} />
                {label}
              </dt>
              <dd>
                <Countdown to={endsAt} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      <div className="headline-progress">
        <ProgressBar summary={rollout.summary} />
        <Counts summary={rollout.summary} />
        <Facts rollout={rollout} />
      </div>
    </section>
  );
}

function Facts({ rollout }: { rollout: RolloutDetail }): ReactNode {
  const { namespace, owner, policies, strategy, revision, rolloutUID, startedAt, finishedAt } = rollout;
  const facts = {
    Policies: owner.kind === 'PolicySet' && policies.join(', '),
    'Governed by': rollout.governedBy?.map((name) => (
      <Link key={name} href={rolloutLink({ namespace, name })}>
        {name}
      </Link>
    )),
    Strategy: strategy,
    Health: rollout.health && healthInWords(rollout.health),
    Revision: revision && <code title={revision}>{short(revision)}</code>,
    'Rollback to': rollout.restoredRevision && (
      <code title={rollout.restoredRevision}>{short(rollout.restoredRevision)}</code>
    ),
    Rollout: rolloutUID && <code title={rolloutUID}>{short(rolloutUID)}</code>,
    Started: startedAt && <Ago at={startedAt} />,
    Finished: finishedAt && <Ago at={finishedAt} />,
  };
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([label, value]) =>
          value && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function healthInWords({
  healthy,
  progressing,
  degraded,
  message,
}: NonNullable<RolloutDetail['health']>): string {
  const counts = `${healthy} of ${healthy + progressing + degraded} healthy`;
  return message ? `${counts}. ${message}` : counts;
}
