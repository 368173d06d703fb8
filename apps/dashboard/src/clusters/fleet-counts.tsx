import type { ReactNode } from 'react';
import type { Fleet } from '#steering/rest';
import { FINDINGS, type Finding } from '#steering/vocabulary';
import { Badge } from '../ui/badge.js';
import { number } from '../ui/format.js';
import type { Look } from '../ui/looks.js';
import { FINDING_LOOKS } from './looks.js';

/** For these, a zero is news too. */
const ALWAYS: readonly Finding[] = ['Degraded', 'Offline', 'NonCompliant', 'Compliant'];

const ALL: Look = { label: 'All', tone: 'idle', icon: 'layers' };

interface Props {
  counts: Fleet['counts'];
  chosen: string;
  onChoose: (state: string) => void;
}

/** Each count is also the filter for its state. */
export function FleetCounts({ counts: { clusters, states, excused }, chosen, onChoose }: Props): ReactNode {
  const shown = FINDINGS.filter((state) => states[state] > 0 || state === chosen || ALWAYS.includes(state));
  const tile = (state: string, look: Look, count: number): ReactNode => (
    <button
      key={state}
      className="card"
      aria-pressed={state === chosen}
      onClick={() => onChoose(state === chosen ? '' : state)}
    >
      <Badge look={count > 0 ? look : { ...look, tone: 'idle' }} quiet />{' '}
      <span>
        <b>{number(count)}</b>{' '}
        {state === 'NonCompliant' && excused > 0 && (
          <span className="muted small">({number(excused)} waiting or excepted)</span>
        )}
      </span>
    </button>
  );
  return (
    <div className="fleet-counts" role="group" aria-label="State">
      {tile('', ALL, clusters)}
      {shown.map((state) => tile(state, FINDING_LOOKS[state], states[state]))}
    </div>
  );
}
