import type { UseQueryResult } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { DiffGroup, GroupedDiff } from '#steering/rest';
import { clusterLink } from '../links.js';
import { Emblem } from '../ui/badge.js';
import { counted, number } from '../ui/format.js';
import type { Look } from '../ui/looks.js';
import { Outlook } from '../ui/outlook.js';
import { Answer, Empty, Notice } from '../ui/states.js';

const NAMES_AT_FIRST = 4;
const NAMES_AT_A_TIME = 200;

const LOOKS: Record<DiffGroup['kind'], Omit<Look, 'label'>> = {
  Changes: { tone: 'busy', icon: 'diff' },
  NoChange: { tone: 'good', icon: 'check' },
  NoReport: { tone: 'warn', icon: 'clock' },
  NoPreview: { tone: 'warn', icon: 'none' },
};

/** A green tick would say that there is nothing to read. */
const WITH_NOTES = { tone: 'warn', icon: 'diff' } as const;

export function Preview({ query }: { query: UseQueryResult<GroupedDiff> }): ReactNode {
  return (
    <Answer to={query} what="the changes">
      {({ groups, omitted }) => (
        <>
          {groups.length === 0 && (
            <Empty icon="diff" title="No cluster is waiting">
              A cluster shows what would change only while it waits for its turn.
            </Empty>
          )}
          {groups.map((group) => (
            <Group key={group.clusters[0]} group={group} />
          ))}
          {omitted && (
            <Notice tone="warn">
              Not shown: {counted(omitted.groups, 'rarer outcome')} on {counted(omitted.clusters, 'cluster')}.
              Each cluster’s page has its own diff.
            </Notice>
          )}
        </>
      )}
    </Answer>
  );
}

function Group({ group: { kind, summary, clusters, changes, notes } }: { group: DiffGroup }): ReactNode {
  const [shown, setShown] = useState(NAMES_AT_FIRST);
  return (
    <section className="card diff-group">
      <header>
        <Emblem look={kind === 'NoChange' && notes.length > 0 ? WITH_NOTES : LOOKS[kind]} />
        <h3>
          {counted(clusters.length, 'cluster')}
          {kind === 'Changes' ? ' ' : ': '}
          {summary}
        </h3>
      </header>
      <div className="inline">
        {clusters.slice(0, shown).map((name) => (
          <Link key={name} className="tag" href={clusterLink(name)}>
            {name}
          </Link>
        ))}
        {clusters.length > shown && (
          <button className="tag" onClick={() => setShown(shown + NAMES_AT_A_TIME)}>
            and {number(clusters.length - shown)} more
          </button>
        )}
      </div>
      <Outlook changes={changes} notes={notes} />
    </section>
  );
}
