import type { ReactNode } from 'react';
import type { Rule, RuleOf } from '#steering/rest';
import { selectorText } from '#steering/selectors';
import { Badge } from '../ui/badge.js';
import type { Look } from '../ui/looks.js';
import { Timestamp } from '../ui/time.js';
import { FreezeReach } from './reach.js';

const STATES: Record<Rule['state'], Look> = {
  InForce: { label: 'In force', tone: 'warn', icon: 'lock' },
  Scheduled: { label: 'Scheduled', tone: 'busy', icon: 'calendar' },
  Ended: { label: 'Ended', tone: 'idle', icon: 'none' },
};

interface RowProps<Kind extends 'ChangeFreeze' | 'PolicyException' | 'FleetStrategy'> {
  rule: RuleOf<Kind>;
  /** Absent for a user who may not delete it. */
  onEnd?: () => void;
}

/** Such as "clusters with env=prod". */
function Selected({ what, by }: { what: string; by?: Parameters<typeof selectorText>[0] }): ReactNode {
  const text = by && selectorText(by);
  if (!text) return `all ${what}`;
  return (
    <>
      {what} with <code>{text}</code>
    </>
  );
}

function Heading({ rule: { namespace, name, state }, onEnd }: { rule: Rule; onEnd?: () => void }): ReactNode {
  return (
    <>
      <b>{name}</b>
      {namespace && <span className="muted small">{namespace}</span>}
      <Badge look={STATES[state]} quiet />
      {onEnd && (
        <button className="text-button" aria-label={`Delete ${name}`} onClick={onEnd}>
          Delete
        </button>
      )}
    </>
  );
}

export function FreezeRow({ rule, onEnd }: RowProps<'ChangeFreeze'>): ReactNode {
  const { from, until, clusterSelector, reason } = rule.spec;
  return (
    <>
      <Heading rule={rule} onEnd={onEnd} />
      <p>
        On <Selected what="clusters" by={clusterSelector} />,{' '}
        {from && (
          <>
            from <Timestamp at={from} />{' '}
          </>
        )}
        until {until ? <Timestamp at={until} /> : 'it is deleted'}.
      </p>
      {clusterSelector && rule.state !== 'Ended' && <FreezeReach selector={selectorText(clusterSelector)} />}
      {reason && <p className="muted">{reason}</p>}
    </>
  );
}

export function ExceptionRow({ rule, onEnd }: RowProps<'PolicyException'>): ReactNode {
  const { policies, clusters, clusterSelector, action, until, reason } = rule.spec;
  return (
    <>
      <Heading rule={rule} onEnd={onEnd} />
      <p>
        {action === 'Inform' ? 'Only inform of' : 'Keep the present revision of'} {policies.join(', ')} on{' '}
        {clusters?.join(', ') ?? <Selected what="clusters" by={clusterSelector} />}, until{' '}
        <Timestamp at={until} />.
      </p>
      <p className="muted">{reason}</p>
    </>
  );
}

export function StrategyRow({ rule: { name, spec } }: RowProps<'FleetStrategy'>): ReactNode {
  const { mode, namespaceSelector, policySelector, stages = [], rolloutStrategy } = spec;
  return (
    <>
      <b>{name}</b>
      <span className="tag">{mode}</span>
      <p>
        {rolloutStrategy.type ?? 'All'}, for <Selected what="policies" by={policySelector} /> in{' '}
        <Selected what="namespaces" by={namespaceSelector} />.
      </p>
      {stages.map((stage, index) => (
        <p key={stage.name} className="muted">
          Stage {index + 1}, {stage.name}: <Selected what="clusters" by={stage.clusterSelector} />
          {stage.waveSizes && `, in waves up to ${stage.waveSizes.join(', ')}`}
        </p>
      ))}
    </>
  );
}
