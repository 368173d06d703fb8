import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { RolloutDetail } from '#steering/rest';
import { isTakenBack } from '#steering/way-back';
import type { RolloutState } from '../hub/reducers.js';
import { rolloutLink } from '../links.js';
import { Badge } from '../ui/badge.js';
import { counted, short, splitLead } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { LinkIfAllowed } from '../ui/link.js';
import { clusterLooks, rolloutLook, sideLooks } from '../ui/looks.js';
import { Counts, ProgressBar } from '../ui/progress.js';
import { Notice } from '../ui/states.js';
import { Ago, Countdown, Message } from '../ui/time.js';
import { rolloutTimers } from './timers.js';
import { succeededYetNonCompliant } from './verdicts.js';

export function Headline({ rollout }: { rollout: RolloutDetail }): ReactNode {
  const look = rolloutLook(rollout);
  const [lead, rest] = splitLead(rollout.message);
  const timers = rolloutTimers(rollout);
  return (
    <section className="card headline" data-tone={look.tone} aria-label="Status">
      <div className="headline-words">
        <div className="inline" aria-live="polite">
          <Badge look={look} />
          {sideLooks(rollout).map((side) => (
            <Badge key={side.label} look={side} />
          ))}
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
        <Counts summary={rollout.summary} looks={clusterLooks(rollout)} />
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
      <LinkIfAllowed key={name} href={rolloutLink({ namespace, name })}>
        {name}
      </LinkIfAllowed>
    )),
    Strategy: strategy,
    Health: rollout.health && healthInWords(rollout.health),
    [isTakenBack(rollout) ? 'Abandoned' : 'Revision']: revision && (
      <code title={revision}>{short(revision)}</code>
    ),
    [rollout.reason === 'RolledBack' ? 'Restored' : 'Going back to']: rollout.restoredRevision && (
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

function healthInWords({ healthy, progressing, degraded }: NonNullable<RolloutDetail['health']>): string {
  return `${healthy} of ${healthy + progressing + degraded} healthy`;
}

/** Succeeded is about the rollout and NonCompliant about the cluster today, so one does not rule out the other. */
export function DriftNote({ rollout, grid }: RolloutState): ReactNode {
  const count = grid ? succeededYetNonCompliant(grid) : 0;
  if (count === 0) return null;
  const clusters = rolloutLink(rollout, 'clusters', { status: 'Succeeded', compliant: 'NonCompliant' });
  return (
    <Notice tone="warn">
      <Link href={clusters}>
        {counted(count, 'cluster')} {count === 1 ? 'is' : 'are'} NonCompliant
      </Link>{' '}
      all the same. A cluster succeeds once it has taken the revision. It can still be NonCompliant if the
      policy only informs there, or if it has drifted since.
    </Notice>
  );
}
