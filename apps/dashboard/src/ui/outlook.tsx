import type { ReactNode } from 'react';
import type { Change, DiffGroup } from '#steering/rest';
import { NOTE_HEADINGS } from '#steering/vocabulary';
import { ObjectDiff } from './diff.js';
import type { Tone } from './looks.js';

const TONES: Partial<Record<string, Tone>> = {
  Delete: 'bad',
  Prune: 'bad',
  Recreate: 'bad',
  Fails: 'bad',
  Unknown: 'warn',
  Irreversible: 'warn',
  Guard: 'warn',
};

/** A preview's changes, and then its notes, each kind under its own heading. */
export function Outlook({ changes, notes }: Pick<DiffGroup, 'changes' | 'notes'>): ReactNode {
  return (
    <>
      <Rows rows={changes} />
      {Object.entries(NOTE_HEADINGS).map(([effect, heading]) => {
        const rows = notes.filter((note) => note.effect === effect);
        return (
          rows.length > 0 && (
            <div key={effect} className="diff-notes" role="group" aria-label={heading}>
              <h4>{heading}</h4>
              <Rows rows={rows} />
            </div>
          )
        );
      })}
    </>
  );
}

function Rows({ rows }: { rows: Change[] }): ReactNode {
  return rows.map(({ policy, template, effect, object, ...shown }, index) => {
    const source = template ? `${policy}, template ${template}` : policy;
    return (
      <ObjectDiff
        key={index}
        title={object ?? source}
        source={object && source}
        tone={TONES[effect]}
        {...shown}
      />
    );
  });
}
