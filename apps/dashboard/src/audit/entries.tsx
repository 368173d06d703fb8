import './audit.css';
import { useState, type ReactNode } from 'react';
import { annotationsOf, type AuditEntry } from '#steering/audit-entries';
import type { OrderName } from '#steering/rest';
import { rolloutLink } from '../links.js';
import { ORDERS } from '../orders/wording.js';
import { eventLook } from '../rollout/timeline.js';
import { Badge } from '../ui/badge.js';
import { number, short } from '../ui/format.js';
import { LinkIfAllowed } from '../ui/link.js';
import type { Look } from '../ui/looks.js';
import { Message, Timestamp } from '../ui/time.js';

const ROWS_AT_A_TIME = 100;
const COLUMNS = ['Time', 'Policy', 'Action', 'By', 'What happened'];

export function Entries({
  entries,
  deleted,
}: {
  entries: AuditEntry[];
  deleted: ReadonlySet<string | undefined>;
}): ReactNode {
  const [shown, setShown] = useState(ROWS_AT_A_TIME);
  return (
    <>
      <div className="card table audit">
        <table>
          <thead>
            <tr>
              {COLUMNS.map((column) => (
                <th key={column}>{column}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {entries.slice(0, shown).map((entry, index) => (
              <Row key={index} {...entry} isGone={deleted.has(entry.audit.subject.uid)} />
            ))}
          </tbody>
        </table>
      </div>
      {entries.length > shown && (
        <button className="button" onClick={() => setShown(shown + ROWS_AT_A_TIME)}>
          Show more of the other {number(entries.length - shown)}
        </button>
      )}
    </>
  );
}

function lookOf(action: string): Look {
  if (action in ORDERS) return { label: ORDERS[action as OrderName].verb, tone: 'busy', icon: 'person' };
  return { ...eventLook(action), label: action.replace(/\B[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`) };
}

function Row({
  audit,
  at,
  action,
  by,
  reason,
  message,
  isGone,
}: AuditEntry & { isGone: boolean }): ReactNode {
  const { namespace, subject, revision, incomplete } = audit;
  const rollout = rolloutLink(
    { namespace, name: `${subject.kind.toLowerCase()}-${subject.name}` },
    'history',
  );
  return (
    <tr>
      <td className="muted">
        <Timestamp at={at} />
      </td>
      <th scope="row">
        {isGone ? subject.name : <LinkIfAllowed href={rollout}>{subject.name}</LinkIfAllowed>}
        <p className="muted small">
          {namespace} · <code title={revision}>{short(revision)}</code>
        </p>
      </th>
      <td>
        <Badge look={lookOf(action)} quiet />
      </td>
      <td className="person">{by}</td>
      <td className="prose">
        <Message text={message} />
        {reason && (
          <p>
            <span className="muted">Reason:</span> {reason}
          </p>
        )}
        {action === 'Started' && (
          <ul className="inline">
            {annotationsOf(audit).map(([key, value]) => (
              <li key={key} className="tag">
                {key}=<b>{value}</b>
              </li>
            ))}
          </ul>
        )}
        {incomplete && <p className="muted small">Some events of this rollout were not recorded.</p>}
      </td>
    </tr>
  );
}
