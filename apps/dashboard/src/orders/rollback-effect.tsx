import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { RevisionDiff, RollbackEffect } from '#steering/rest';
import { ObjectDiff } from '../ui/diff.js';
import { counted, number, short } from '../ui/format.js';
import { Answer, Notice } from '../ui/states.js';

const NAMES_SHOWN = 12;

/** Which clusters a rollback would take to what, and the diff. */
export function Effect({ query }: { query: UseQueryResult<RollbackEffect> }): ReactNode {
  return (
    <Answer to={query} what="the effect">
      {({ outcome, message, groups, diff }) => (
        <>
          {outcome !== 'Stored' && <Notice tone="warn">{message}</Notice>}
          {groups.map(({ summary, clusters }) => (
            <section key={summary} className="card diff-group">
              <h3>
                {counted(clusters.length, 'cluster')} {summary}
              </h3>
              <p className="muted small">
                {clusters.slice(0, NAMES_SHOWN).join(', ')}
                {clusters.length > NAMES_SHOWN && ` and ${number(clusters.length - NAMES_SHOWN)} more`}
              </p>
            </section>
          ))}
          {diff && <RevisionChanges diff={diff} />}
        </>
      )}
    </Answer>
  );
}

export function RevisionChanges({ diff: { from, to, changes, notes } }: { diff: RevisionDiff }): ReactNode {
  return (
    <section className="card diff-group" aria-label="Difference">
      <h3>
        From <code>{short(from)}</code> to <code>{short(to)}</code>
        {changes.length === 0 && ', no difference shows'}
      </h3>
      {changes.map(({ object, reason, diff }) => (
        <ObjectDiff key={object} title={object} reason={reason} diff={diff} />
      ))}
      {notes.map((note) => (
        <Notice key={note} tone="idle">
          {note}
        </Notice>
      ))}
    </section>
  );
}
