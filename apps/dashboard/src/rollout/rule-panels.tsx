import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Leftovers, RolloutDetail } from '#steering/rest';
import { rolloutPath } from '../hub/client.js';
import { usePolled } from '../hub/queries.js';
import { clusterLink } from '../links.js';
import { counted } from '../ui/format.js';
import { Clock } from '../ui/time.js';
import { Panel } from './panel.js';

type Props = { rollout: RolloutDetail };

export function LeftoversPanel({ rollout }: Props): ReactNode {
  const { data } = usePolled<Leftovers>(`${rolloutPath(rollout)}/leftovers`, rollout.reason);
  if (!data?.clusters.length) return null;
  return (
    <Panel title="Leftovers">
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

export function HeldByPanel({ rollout: { heldBy } }: Props): ReactNode {
  if (!heldBy) return null;
  return (
    <Panel title="Held by">
      <ul className="rows findings">
        {heldBy.map(({ kind, name, action, clusters, until, reason }) => (
          <li key={`${kind} ${name}`}>
            <b>
              {kind} {name}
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

export function SetAsidePanel({ rollout: { expedited, skips } }: Props): ReactNode {
  const given = [
    ...(expedited ? [{ what: 'Expedited', ...expedited }] : []),
    ...skips.map((skip) => ({ what: `Skipped ${skip.clusters.join(', ')}`, ...skip })),
  ];
  if (given.length === 0) return null;
  return (
    <Panel title="Rules set aside">
      <ul className="rows findings">
        {given.map(({ what, by, reason }) => (
          <li key={what}>
            <b>{what}</b>
            {by && <span className="muted small">by {by}</span>}
            <p className="muted">{reason}</p>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

export function StrategyPanel({ rollout: { fleetStrategy } }: Props): ReactNode {
  if (!fleetStrategy) return null;
  const { name, mode, settings } = fleetStrategy;
  return (
    <Panel
      title="Strategy in effect"
      more={<span className="muted small">{`FleetStrategy ${name}, ${mode}`}</span>}
    >
      <ul className="rows findings">
        {settings.map(({ name, value, from, overruled }) => (
          <li key={`${from} ${name}`}>
            <b>{name}</b>
            <span className="muted small">{overruled ? `${from}, overruled as no stricter` : from}</span>
            <p>{overruled ? <s>{value}</s> : value}</p>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
