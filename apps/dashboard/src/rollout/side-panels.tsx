import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Leftovers, RolloutDetail } from '#steering/rest';
import { holdsIn } from '../allowed.js';
import { rolloutPath } from '../hub/client.js';
import { usePolled } from '../hub/queries.js';
import { useRights } from '../hub/rights.js';
import { clusterLink, rolloutLink, withQuery } from '../links.js';
import { Badge } from '../ui/badge.js';
import { counted } from '../ui/format.js';
import { HEALTH_LOOKS } from '../ui/looks.js';
import { Clock } from '../ui/time.js';
import { Panel } from './panel.js';

type Props = { rollout: RolloutDetail };

export function LeftoversPanel({ rollout }: Props): ReactNode {
  const { data } = usePolled<Leftovers>(`${rolloutPath(rollout)}/leftovers`, rollout.reason);
  if (!data?.clusters.length) return null;
  return (
    <Panel title="Leftovers" more={<span className="muted small">What an undo left for you</span>}>
      <ul className="rows findings">
        {data.clusters.flatMap(({ name, leftovers }) =>
          leftovers.map(({ object, reason }, index) => (
            <li key={`${name} ${index}`}>
              <Link href={clusterLink(name)}>{name}</Link>
              <span className="small">{object}</span>
              <p className="muted">{reason}</p>
            </li>
          )),
        )}
        {data.omitted > 0 && <li className="small">And on {counted(data.omitted, 'more cluster')}</li>}
      </ul>
    </Panel>
  );
}

export function HeldByPanel({ rollout: { namespace, heldBy } }: Props): ReactNode {
  const { listFreezes, listExceptions } = useRights();
  if (!heldBy) return null;
  const listed = { ChangeFreeze: listFreezes, PolicyException: holdsIn(listExceptions, namespace) };
  return (
    <Panel title="Held by">
      <ul className="rows findings">
        {heldBy.map(({ kind, name, action, clusters, until, reason }) => (
          <li key={`${kind} ${name}`}>
            <b>
              {kind} {listed[kind] ? <Link href={withQuery('/rules', { search: name })}>{name}</Link> : name}
            </b>
            <span className="muted small">
              {counted(clusters, 'cluster')}
              {action === 'Inform' && ' at inform'}, until {until ? <Clock at={until} /> : 'it is deleted'}
            </span>
            {reason && <p className="muted">{reason}</p>}
          </li>
        ))}
      </ul>
    </Panel>
  );
}

export function OrdersPanel({ rollout: { pausedBy, expedited, skips } }: Props): ReactNode {
  const given = [
    ...(pausedBy ? [{ what: 'Paused', ...pausedBy }] : []),
    ...(expedited ? [{ what: 'Expedited', ...expedited }] : []),
    ...skips.map((skip) => ({ what: `Skipped ${skip.clusters.join(', ')}`, ...skip })),
  ];
  if (given.length === 0) return null;
  return (
    <Panel title="Orders in force">
      <ul className="rows findings">
        {given.map(({ what, by, reason }) => (
          <li key={what}>
            <b>{what}</b>
            {by && <span className="muted small">by {by}</span>}
            {reason && <p className="muted">{reason}</p>}
          </li>
        ))}
      </ul>
    </Panel>
  );
}

export function HealthPanel({ rollout }: Props): ReactNode {
  const { degraded = 0, progressing = 0, message } = rollout.health ?? {};
  if (degraded + progressing === 0) return null;
  const counts = [
    ['Degraded', degraded],
    ['Progressing', progressing],
  ] as const;
  return (
    <Panel title="Health">
      <ul className="rows findings">
        {counts.map(
          ([health, count]) =>
            count > 0 && (
              <li key={health}>
                <Link href={rolloutLink(rollout, 'clusters', { health })}>{counted(count, 'cluster')}</Link>
                <Badge look={HEALTH_LOOKS[health]} quiet />
              </li>
            ),
        )}
        {message && (
          <li>
            <p className="muted">{message}</p>
          </li>
        )}
      </ul>
    </Panel>
  );
}

const SOURCES = { FleetStrategy: 'from the fleet', Policy: 'from the policy', Default: 'by default' };

export function StrategyPanel({ rollout: { fleetStrategy, settings, owner, waves } }: Props): ReactNode {
  if (settings.length + waves.length === 0) return null;
  const source = fleetStrategy
    ? `FleetStrategy ${fleetStrategy.name}, ${fleetStrategy.mode}`
    : `From the ${owner.kind}`;
  return (
    <Panel
      title="Strategy in effect"
      more={settings.length > 0 && <span className="muted small">{source}</span>}
    >
      {settings.length === 0 && (
        <p className="card-body muted">None is set, so a change goes to every cluster at once.</p>
      )}
      <ul className="rows findings">
        {settings.map(({ name, value, from, overruled }) => (
          <li key={`${from} ${name}`}>
            <span className="muted">{name}</span>
            <code>{overruled ? <s>{value}</s> : value}</code>
            {fleetStrategy && (
              <span className="muted small aside">
                {SOURCES[from]}
                {overruled && ', ignored as no stricter'}
              </span>
            )}
          </li>
        ))}
      </ul>
    </Panel>
  );
}
