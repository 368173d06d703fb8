import type { ReactNode } from 'react';
import type { RolloutDetail } from '#steering/rest';
import { isTakenBack } from '#steering/way-back';
import { short } from '../ui/format.js';
import { Clock } from '../ui/time.js';
import { Panel } from './panel.js';
import { Difference } from './revisions-tab.js';

/** What a rollback puts back, who wanted that, and how it differs from the change. */
export function RestoredPanel({ rollout }: { rollout: RolloutDetail }): ReactNode {
  const { rollback, restoredRevision, reason } = rollout;
  if (!rollback || !isTakenBack(rollout)) return null;
  return (
    <Panel title={reason === 'RolledBack' ? 'What was restored' : 'What is being restored'}>
      <div className="card-body restored">
        <p>
          <Goal rollout={rollout} /> The hub still holds the change, so fix or revert it at its source.
        </p>
        <p className="muted">
          {rollback.by ? (
            <>
              Ordered by <b>{rollback.by}</b>
            </>
          ) : (
            'Begun'
          )}{' '}
          at <Clock at={rollback.at} />
          {rollback.reason ? `: ${rollback.reason}` : '.'}
        </p>
        {restoredRevision && <Difference rollout={rollout} from="current" to={restoredRevision} />}
      </div>
    </Panel>
  );
}

function Goal({
  rollout: { revision = '', restoredRevision, revisions, lastSucceeded },
}: {
  rollout: RolloutDetail;
}): ReactNode {
  if (!lastSucceeded)
    return 'No earlier revision exists. Agents undo what this one wrote, and it then only informs.';
  if (!restoredRevision) return 'Each cluster that had been offline goes back to its own last good revision.';
  const succeededAt = revisions.find(({ restored }) => restored)?.succeededAt;
  return (
    <>
      Revision <code>{short(restoredRevision)}</code>
      {succeededAt && (
        <>
          , which succeeded at <Clock at={succeededAt} />,
        </>
      )}{' '}
      takes the place of <code>{short(revision)}</code>.
    </>
  );
}
