import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Fleet, FleetCluster, FleetPolicy } from '#steering/rest';
import { VERDICT_LETTERS } from '#steering/vocabulary';
import { keyOf } from '../hub/reducers.js';
import { clusterLink } from '../links.js';
import { Badge } from '../ui/badge.js';
import { number } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { Empty } from '../ui/states.js';
import { aged } from '../ui/looks.js';
import { pageNumber, type FleetAddress, type Move } from './fleet-address.js';
import { STATE_LOOKS, VERDICT_LOOKS } from './looks.js';
import { Stepper } from './stepper.js';

const COLUMNS = 20;

const LOOK_OF_LETTER = new Map<string, (typeof VERDICT_LOOKS)['Compliant']>(
  Object.entries(VERDICT_LOOKS).map(([name, look]) => [
    VERDICT_LETTERS[name as keyof typeof VERDICT_LOOKS],
    look,
  ]),
);

interface Props {
  fleet: Fleet;
  address: FleetAddress;
  move: Move;
}

/** Policies against clusters, with the worst of both at the top left. */
export function PolicyMatrix({ fleet: { items, policies }, address, move }: Props): ReactNode {
  if (policies.length === 0) return <Empty icon="layers" title="No policy reaches these clusters" />;
  const page = Math.min(pageNumber(address.columns), Math.ceil(policies.length / COLUMNS));
  const first = (page - 1) * COLUMNS;
  const shown = policies.slice(first, first + COLUMNS);
  return (
    <>
      <div className="toolbar">
        <ul className="inline matrix-key" aria-label="Key">
          {Object.values(VERDICT_LOOKS).map((look) => (
            <li key={look.label}>
              <Badge look={look} quiet />
            </li>
          ))}
          <li className="muted">Dashed: an old verdict. Blank: not placed.</li>
        </ul>
        <Stepper
          what="policies"
          page={page}
          size={COLUMNS}
          total={policies.length}
          onChange={(columns) => move({ columns })}
        />
      </div>
      <div className="card matrix" role="region" aria-label="Policies against clusters" tabIndex={0}>
        <table>
          <thead>
            <tr>
              <th>Cluster</th>
              {shown.map((policy) => (
                <PolicyHead key={keyOf(policy)} policy={policy} move={move} />
              ))}
            </tr>
          </thead>
          <tbody>
            {items.map((cluster) => (
              <Row key={cluster.name} cluster={cluster} from={first} to={first + shown.length} />
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

function PolicyHead({ policy, move }: { policy: FleetPolicy; move: Move }): ReactNode {
  const { namespace, name, compliant, clusters } = policy;
  return (
    <th scope="col">
      <button title="Show only this policy" onClick={() => move({ policy: keyOf(policy) })}>
        {name}
      </button>
      <span>{namespace}</span>
      <span>
        {number(compliant)} of {number(clusters)} Compliant
      </span>
    </th>
  );
}

function Row({ cluster, from, to }: { cluster: FleetCluster; from: number; to: number }): ReactNode {
  const { name, state, verdicts, old } = cluster;
  return (
    <tr>
      <th scope="row">
        <Link href={clusterLink(name)}>{name}</Link>{' '}
        {state !== 'Available' && <Badge look={STATE_LOOKS[state]} quiet />}
      </th>
      {[...verdicts.slice(from, to)].map((letter, at) => (
        <td key={at}>
          <Mark letter={letter} old={old} />
        </td>
      ))}
    </tr>
  );
}

function Mark({ letter, old }: { letter: string; old: boolean }): ReactNode {
  const look = LOOK_OF_LETTER.get(letter);
  if (!look) return <span className="unseen">Not placed</span>;
  const { label, tone, icon } = aged(look, old);
  return (
    <span className={old ? 'verdict-mark old' : 'verdict-mark'} data-tone={tone} role="img" title={label}>
      <Icon name={icon} />
    </span>
  );
}
