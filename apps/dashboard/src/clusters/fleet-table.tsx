import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Fleet, FleetCluster, FleetPolicy } from '#steering/rest';
import { VERDICT_LETTERS } from '#steering/vocabulary';
import { clusterLink } from '../links.js';
import { Badge } from '../ui/badge.js';
import { counted, number } from '../ui/format.js';
import { aged, COMPLIANCE_LOOKS, HEALTH_LOOKS } from '../ui/looks.js';
import { STATE_LOOKS } from './looks.js';
import { agentName, Heartbeat, Label, SimulatedTag } from './traits.js';

const COLUMNS = ['Cluster', 'Compliance', 'Health', 'Status', 'Heartbeat', 'Agent', 'Labels'];
const NAMES_SHOWN = 2;

export function FleetTable({ fleet: { items, policies } }: { fleet: Fleet }): ReactNode {
  return (
    <div className="card table fleet-table">
      <table aria-label="Clusters">
        <thead>
          <tr>
            {COLUMNS.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((cluster) => (
            <Row key={cluster.name} cluster={cluster} policies={policies} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

type RowProps = { cluster: FleetCluster; policies: FleetPolicy[] };

function Row({ cluster, policies }: RowProps): ReactNode {
  const { name, state, health, old, agent } = cluster;
  return (
    <tr>
      <th scope="row">
        <Link href={clusterLink(name)}>{name}</Link> <SimulatedTag {...cluster} />
      </th>
      <td className="verdict">
        <Compliance cluster={cluster} policies={policies} />
      </td>
      {/* Good news is kept quiet here, since in green it would outshine a violation. */}
      <td className={health === 'Healthy' ? 'subdued' : 'health'}>
        {health && (
          <>
            <Badge look={aged(HEALTH_LOOKS[health], old)} quiet />{' '}
            <span className="muted small">{named({ cluster, policies }, VERDICT_LETTERS.Degraded)}</span>
          </>
        )}
      </td>
      <td className={state === 'Available' ? 'subdued' : undefined}>
        <Badge look={STATE_LOOKS[state]} quiet />
      </td>
      <td className="muted" data-label="Heartbeat">
        <Heartbeat {...cluster} />
      </td>
      <td className="muted" data-label="Agent">
        {agentName(cluster)}{' '}
        {agent?.kind === 'Tranche' && agent.lacks.length > 0 && <span className="tag">Older</span>}
      </td>
      <td className="labels">
        <OwnLabels {...cluster} />
      </td>
    </tr>
  );
}

/** The first few of the cluster's policies that have this verdict. */
function named({ cluster, policies }: RowProps, letter: string): string {
  const names = policies.filter((_, at) => cluster.verdicts[at] === letter).map(({ name }) => name);
  const more = names.length > NAMES_SHOWN ? ` and ${number(names.length - NAMES_SHOWN)} more` : '';
  return names.slice(0, NAMES_SHOWN).join(', ') + more;
}

function Compliance({ cluster, policies }: RowProps): ReactNode {
  const { compliant = 'Unknown', old } = cluster;
  const { placed, nonCompliant, excused, excepted, leftovers } = cluster.policies;
  if (placed === 0) return <span className="muted">No policies</span>;
  const waiting = named({ cluster, policies }, VERDICT_LETTERS.Waiting);
  const notes = [
    named({ cluster, policies }, VERDICT_LETTERS.NonCompliant),
    waiting && `waits for ${waiting}`,
    excepted > 0 && counted(excepted, 'exception'),
    leftovers > 0 && 'leftovers',
  ].filter(Boolean);
  const look = COMPLIANCE_LOOKS[compliant];
  const isExpected = nonCompliant > 0 && nonCompliant === excused;
  return (
    <>
      <Badge look={aged(isExpected ? { ...look, tone: 'busy' } : look, old)} quiet />{' '}
      <span className="muted small">
        {notes.join(' · ') || (compliant !== 'NonCompliant' && counted(placed, 'policy', 'policies'))}
      </span>
    </>
  );
}

/** Labels with a prefix are long and mostly the same everywhere. The cluster's page has them all. */
function OwnLabels({ labels = {} }: FleetCluster): ReactNode {
  return (
    <ul className="inline">
      {Object.entries(labels)
        .filter(([key]) => !key.includes('/'))
        .map((label) => (
          <li key={label[0]} className="tag">
            <Label label={label} />
          </li>
        ))}
    </ul>
  );
}
