import type { ReactNode } from 'react';
import type { GridWave } from '#steering/rest';
import { CELL_COMPLIANCE, CELL_STATES } from '#steering/vocabulary';
import { COMPLIANCE_LOOKS, type Tone } from '../ui/looks.js';

interface CellLook {
  label: string;
  tone: Tone;
  /** Strokes on a grid of 16. Each state has its own, so colour is never alone. */
  mark?: string;
}

const FORWARD: Record<string, CellLook> = {
  [CELL_STATES.ToApply]: { label: 'Waiting', tone: 'idle' },
  [CELL_STATES.Progressing]: { label: 'Progressing', tone: 'busy', mark: 'M6.5 5l3 3-3 3' },
  [CELL_STATES.Soaking]: { label: 'Soaking', tone: 'soak', mark: 'M5.5 4.75h5l-5 6.5h5z' },
  [CELL_STATES.Passed]: { label: 'Passed', tone: 'good', mark: 'M4.75 8.25l2.25 2.25 4.25-5' },
  [CELL_STATES.Failed]: { label: 'Failed', tone: 'bad', mark: 'M5.25 5.25l5.5 5.5M10.75 5.25l-5.5 5.5' },
  [CELL_STATES.TimeOut]: { label: 'Timed out', tone: 'warn', mark: 'M8 4.5v4M8 11.25v.01' },
  [CELL_STATES.Skip]: { label: 'Skipped', tone: 'idle', mark: 'M5.5 8h5' },
};

/** What some letters mean after a rollback. They are the page's own, and the hub never sends them. */
const BACK = {
  r: { label: 'On a good revision', tone: 'good', mark: 'M11 8H5M7.5 5.5 5 8l2.5 2.5' },
  g: { label: 'Going back', tone: 'busy', mark: 'M9.5 5l-3 3 3 3' },
  n: { label: 'Not enforcing', tone: 'idle' },
} satisfies Record<string, CellLook>;

const ON_WAY_BACK: Record<string, keyof typeof BACK> = {
  [CELL_STATES.Passed]: 'r',
  [CELL_STATES.Soaking]: 'r',
  [CELL_STATES.Progressing]: 'g',
  [CELL_STATES.ToApply]: 'n',
};

const CELLS: Record<string, CellLook> = { ...FORWARD, ...BACK };

export function asTakenBack(cells: GridWave): GridWave {
  return { ...cells, states: cells.states.replace(/./g, (letter) => ON_WAY_BACK[letter] ?? letter) };
}

export function describeCell(state: string, compliance: string): string {
  const reported = (Object.keys(CELL_COMPLIANCE) as (keyof typeof CELL_COMPLIANCE)[]).find(
    (name) => CELL_COMPLIANCE[name] === compliance,
  );
  return `${CELLS[state]?.label ?? 'Unknown'}, ${COMPLIANCE_LOOKS[reported ?? 'Unknown'].label}`;
}

export function Cell({ letter }: { letter: string }): ReactNode {
  const { tone = 'idle', mark } = CELLS[letter] ?? {};
  return (
    <g className="cell" data-tone={tone}>
      <rect x={1.25} y={1.25} width={13.5} height={13.5} rx={3} />
      {mark && <path d={mark} />}
    </g>
  );
}

export function Legend({ takenBack }: { takenBack: boolean }): ReactNode {
  const letters = new Set(Object.keys(FORWARD).map((letter) => (takenBack && ON_WAY_BACK[letter]) || letter));
  return (
    <ul className="legend" aria-label="Legend">
      {[...letters].map((letter) => (
        <li key={letter}>
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <Cell letter={letter} />
          </svg>
          {CELLS[letter]?.label}
        </li>
      ))}
    </ul>
  );
}
