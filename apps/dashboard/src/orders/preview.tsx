import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { DiffGroup, GroupedDiff, RolloutDetail } from '#steering/rest';
import { ask, rolloutPath } from '../hub/client.js';
import { clusterLink, withQuery } from '../links.js';
import { Emblem } from '../ui/badge.js';
import { counted, number } from '../ui/format.js';
import type { Look } from '../ui/looks.js';
import { Outlook } from '../ui/outlook.js';
import { Answer, Empty, Notice } from '../ui/states.js';

const NAMES_AT_FIRST = 4;
const NAMES_AT_A_TIME = 200;
/** The hub reads every waiting replica to answer, so this is asked seldom. */
const POLL_MS = { complete: 60_000, reportsMissing: 10_000 };

const LOOKS: Record<DiffGroup['kind'], Omit<Look, 'label'>> = {
  Changes: { tone: 'busy', icon: 'diff' },
  NoChange: { tone: 'good', icon: 'check' },
  NoReport: { tone: 'warn', icon: 'clock' },
  NoPreview: { tone: 'warn', icon: 'none' },
};

/** A green tick would say that there is nothing to read. */
const WITH_NOTES = { tone: 'warn', icon: 'diff' } as const;

/** What enforcing will change on the waiting clusters of one wave, or of all. */
export function Preview({ rollout, wave }: { rollout: RolloutDetail; wave?: string }): ReactNode {
  const path = withQuery(`${rolloutPath(rollout)}/diff`, { wave });
  const wavesWaiting = rollout.waves.filter(({ summary }) => summary.toApply > 0).length;
  const query = useQuery({
    queryKey: [path, rollout.rolloutUID, wavesWaiting],
    queryFn: () => ask<GroupedDiff>(path),
    // Nobody should approve by an earlier visit's diff.
    gcTime: 0,
    refetchInterval: ({ state }) =>
      state.data?.groups.some(
        ({ kind, notes }) => kind === 'NoReport' || notes.some(({ effect }) => effect === 'Unknown'),
      )
        ? POLL_MS.reportsMissing
        : POLL_MS.complete,
  });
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
