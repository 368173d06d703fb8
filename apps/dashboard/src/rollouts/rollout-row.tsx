import { memo, type ReactNode } from 'react';
import type { Rollout } from '#steering/rest';
import { rolloutLink } from '../links.js';
import { Emblem } from '../ui/badge.js';
import { LinkIfAllowed } from '../ui/link.js';
import { rolloutLook } from '../ui/looks.js';
import { Counts, ProgressBar } from '../ui/progress.js';
import { Ago, Message } from '../ui/time.js';

export const RolloutRow = memo(function RolloutRow({ rollout }: { rollout: Rollout }): ReactNode {
  const { namespace, owner, message, summary, paused, reason } = rollout;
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
        <span className="status" data-tone={look.tone}>
          {look.label}
          {paused && reason !== 'Paused' && <span className="tag">Paused</span>}
        </span>
        <p className="muted">
          <Message text={message} />
        </p>
      </div>
      <div className="rollout-progress">
        <ProgressBar summary={summary} />
        <Counts summary={summary} />
      </div>
      <span className="rollout-age muted small">{since && <Ago at={since} />}</span>
    </li>
  );
});
