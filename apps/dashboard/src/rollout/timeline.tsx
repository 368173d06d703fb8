import type { ReactNode } from 'react';
import type { RolloutDetail } from '#steering/rest';
import { Emblem } from '../ui/badge.js';
import type { Look } from '../ui/looks.js';
import { Clock, Message } from '../ui/time.js';

type RolloutEvent = RolloutDetail['timeline'][number];

const LOOKS: Record<RolloutEvent['type'], Omit<Look, 'label'>> = {
  Started: { tone: 'idle', icon: 'flag' },
  Reopened: { tone: 'idle', icon: 'flag' },
  WaveReleased: { tone: 'busy', icon: 'right' },
  WavePassed: { tone: 'good', icon: 'check' },
  ApprovalNeeded: { tone: 'warn', icon: 'person' },
  Approved: { tone: 'good', icon: 'person' },
  Paused: { tone: 'warn', icon: 'pause' },
  Resumed: { tone: 'busy', icon: 'play' },
  Retried: { tone: 'busy', icon: 'retry' },
  Halted: { tone: 'bad', icon: 'failed' },
  Skipped: { tone: 'warn', icon: 'person' },
  Expedited: { tone: 'warn', icon: 'play' },
  StrategyChanged: { tone: 'idle', icon: 'layers' },
  RollingBack: { tone: 'bad', icon: 'back' },
  RolledBack: { tone: 'bad', icon: 'back' },
  RollbackFailed: { tone: 'bad', icon: 'back' },
  RemovalHeld: { tone: 'warn', icon: 'trash' },
  Degraded: { tone: 'bad', icon: 'failed' },
  Stalled: { tone: 'warn', icon: 'person' },
  RemovalConfirmed: { tone: 'idle', icon: 'trash' },
  Succeeded: { tone: 'good', icon: 'done' },
};

export function eventLook(type: string): Omit<Look, 'label'> {
  return LOOKS[type as RolloutEvent['type']] ?? LOOKS.Started;
}

/** Their messages end with what was left or what failed, which is not that person's doing. */
const OUTCOMES = new Set(['RolledBack', 'RollbackFailed']);

/** Takes events oldest first, and shows them newest first. */
export function Timeline({ events }: { events: RolloutEvent[] }): ReactNode {
  return (
    <ol className="timeline">
      {events.toReversed().map(({ id, at, type, message, by, reason }) => (
        <li key={id}>
          <Emblem look={eventLook(type)} />
          <p>
            {type === 'Halted' && <b>Halted. </b>}
            <Message text={message} />
            {by && (
              <>
                {OUTCOMES.has(type) ? '. Ordered by ' : ' by '}
                <b>{by}</b>
              </>
            )}
            {reason && <span className="muted">: {reason}</span>}
          </p>
          <span className="muted small">
            <Clock at={at} />
          </span>
        </li>
      ))}
    </ol>
  );
}
