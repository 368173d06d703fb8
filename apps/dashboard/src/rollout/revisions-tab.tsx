import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { RevisionDiff, RolloutDetail } from '#steering/rest';
import { isTakenBack } from '#steering/way-back';
import { ask, rolloutPath } from '../hub/client.js';
import type { RolloutState } from '../hub/reducers.js';
import { useUrlState, withQuery } from '../links.js';
import { OrderButton } from '../orders/order-buttons.js';
import { RevisionChanges } from '../orders/rollback-effect.js';
import { Select } from '../ui/controls.js';
import { short } from '../ui/format.js';
import { Answer, Empty } from '../ui/states.js';
import { Ago } from '../ui/time.js';

export function RevisionsTab({ rollout }: RolloutState): ReactNode {
  const { revisions, offers } = rollout;
  if (revisions.length < 2) {
    return (
      <Empty icon="layers" title="No earlier revision is kept">
        The last 10 that Succeeded are kept for a rollback.
      </Empty>
    );
  }
  return (
    <>
      <div className="card table">
        <table>
          <thead>
            <tr>
              <th>Revision</th>
              <th>Result</th>
              <th>Rollback</th>
            </tr>
          </thead>
          <tbody>
            {revisions.map(({ revision, succeededAt, current, restored }) => {
              const offer = offers.find(({ to }) => to === revision);
              return (
                <tr key={revision}>
                  <td>
                    <code title={revision}>{short(revision)}</code>{' '}
                    {current && <span className="tag">{isTakenBack(rollout) ? 'Abandoned' : 'Current'}</span>}
                    {restored && <span className="tag">Restored</span>}
                  </td>
                  <td>
                    {succeededAt ? (
                      <>
                        Succeeded <Ago at={succeededAt} />
                      </>
                    ) : (
                      'Has not succeeded'
                    )}
                  </td>
                  <td>{offer && <OrderButton offer={offer} />}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
      <Comparison rollout={rollout} />
    </>
  );
}

function Comparison({ rollout }: { rollout: RolloutDetail }): ReactNode {
  const [from, setFrom] = useUrlState('from');
  const [to, setTo] = useUrlState('to');
  const options = (word: string): { value: string; label: string }[] =>
    rollout.revisions.map(({ revision }) => ({ value: revision, label: `${word} ${short(revision)}` }));
  return (
    <>
      <div className="inline">
        <Select
          label="From"
          all="From the previous"
          value={from}
          onChange={setFrom}
          options={options('From')}
        />
        <Select label="To" all="To the current" value={to} onChange={setTo} options={options('To')} />
      </div>
      <Difference rollout={rollout} from={from} to={to} />
    </>
  );
}

export function Difference({
  rollout,
  from,
  to,
}: {
  rollout: RolloutDetail;
  from: string;
  to: string;
}): ReactNode {
  const path = withQuery(`${rolloutPath(rollout)}/revisions/diff`, { from, to });
  const query = useQuery({
    queryKey: [path, rollout.rolloutUID, rollout.revisions.map(({ revision }) => revision)],
    queryFn: () => ask<RevisionDiff>(path),
    // Two revisions differ in the same way for good.
    staleTime: Infinity,
  });
  return (
    <Answer to={query} what="the difference">
      {(diff) => <RevisionChanges diff={diff} />}
    </Answer>
  );
}
