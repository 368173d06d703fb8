import { memo, type ReactNode } from 'react';
import type { Rollout } from '#steering/rest';
import { rolloutLink } from '../links.js';
import { Badge, Emblem } from '../ui/badge.js';
import { splitLead } from '../ui/format.js';
import { LinkIfAllowed } from '../ui/link.js';
import { clusterLooks, rolloutLook, sideLooks } from '../ui/looks.js';
import { Counts, ProgressBar } from '../ui/progress.js';
import { Ago, Message } from '../ui/time.js';

export const RolloutRow = memo(function RolloutRow({ rollout }: { rollout: Rollout }): ReactNode {
  const { namespace, owner, message, cause, summary } = rollout;
  const look = rolloutLook(rollout);
  const since = rollout.finishedAt ?? rollout.startedAt;
  return (
    <li className="rollout-row">
      <Emblem look={look} />
      <div className="rollout-name">
        <LinkIfAllowed href={rolloutLink(rollout)}>{owner.name}</LinkIfAllowed>
        <span className="muted small">
          {namespace} · {owner.kind}
        </span>
      </div>
      <div className="rollout-reason">
        <div className="inline">
          <span className="status" data-tone={look.tone}>
            {look.label}
          </span>
          {sideLooks(rollout).map((side) => (
            <Badge key={side.label} look={side} />
          ))}
        </div>
        {cause && <p className="cause">{cause}</p>}
        <p className="muted">
          <Message text={cause ? splitLead(message)[0] : message} />
        </p>
      </div>
      <div className="rollout-progress">
        <ProgressBar summary={summary} />
        <Counts summary={summary} looks={clusterLooks(rollout)} />
      </div>
      <span className="rollout-age muted small">{since && <Ago at={since} />}</span>
    </li>
  );
});
