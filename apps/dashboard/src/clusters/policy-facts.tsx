import { Fragment, type ReactNode } from 'react';
import type { ClusterPolicy } from '#steering/rest';
import { short } from '../ui/format.js';
import { Clock, Message } from '../ui/time.js';

/** What is on the cluster, what comes next, and why. */
export function PolicyFacts({ policy }: { policy: ClusterPolicy }): ReactNode {
  const { next, rolledBack, waitsFor, exception, freeze, healthMessage, remediation, inForce, old } = policy;
  const differing = policy.templates.flatMap(({ diffs }) => diffs).filter(({ fields }) => fields?.length);
  const inForceLabel = old ? 'Last sent' : inForce && remediation === 'inform' ? 'Only informs' : 'Enforced';
  const facts: [label: string, value: ReactNode][] = [
    [inForceLabel, <InForce key="in force" policy={policy} />],
    ['Waiting', next && <Revision {...next} />],
    ['Rolled back', rolledBack && <RolledBack {...rolledBack} />],
    ['Waits for', waitsFor && <Message text={waitsFor.message} />],
    ['Exception', exception && <Restraint {...exception} />],
    ['Freeze', freeze && <Restraint {...freeze} />],
    [
      old ? 'Differed' : 'Differs',
      differing.length > 0 &&
        differing.map(({ object, fields = [] }, index) => (
          <p key={index}>
            <code>{fields.join(', ')}</code> in {object}
          </p>
        )),
    ],
    ['Health', healthMessage],
    ['Remediation', !exception && <Message text={policy.whyRemediation} />],
    ['Why it applies', policy.whyPlaced],
  ];
  return (
    <dl className="reasons">
      {facts.map(
        ([label, value]) =>
          value && (
            <Fragment key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}

function InForce({ policy: { inForce, waiting, confirmed } }: { policy: ClusterPolicy }): ReactNode {
  if (!inForce && !waiting) return 'Nothing has been sent to the cluster yet.';
  return (
    <>
      {inForce ? <Revision {...inForce} /> : 'Nothing: it only informs for now, and corrects no drift.'}
      {!confirmed && <p>The cluster has not confirmed this, and may still act on what it had before.</p>}
    </>
  );
}

function Revision({ revision, copy }: NonNullable<ClusterPolicy['inForce']>): ReactNode {
  return (
    <>
      {revision ? <b>Revision {short(revision)}</b> : 'An earlier revision'}{' '}
      {copy && (
        <span className="muted" title="The digest of this cluster's copy, as in the compliance export">
          (copy {short(copy)})
        </span>
      )}
    </>
  );
}

function RolledBack({ from, at, by, reason }: NonNullable<ClusterPolicy['rolledBack']>): ReactNode {
  if (!from || !at) return 'By an earlier rollback, and not released anything since.';
  return (
    <>
      From revision {short(from)}, at <Clock at={at} />, {by ? `by ${by}` : 'by the strategy'}
      {reason && `: ${reason}`}
    </>
  );
}

function Restraint({ name, action, until, reason }: NonNullable<ClusterPolicy['exception']>): ReactNode {
  return (
    <>
      <b>{name}</b> {action === 'Inform' ? 'has it only inform' : 'holds back every change'} until{' '}
      {until ? <Clock at={until} /> : 'it is deleted'}
      {reason && `: ${reason}`}
    </>
  );
}
