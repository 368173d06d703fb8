// Where one policy stands on one cluster: the revisions there, and what it waits for.
import type { PolicyRollout, RolloutRecord } from '#api';
import { isRolledBack, type ClusterView, type Slot } from '#planner';
import type { ClusterPolicy } from './rest.js';
import { restoredRevision } from './rollback-orders.js';
import { rolloutView } from './rollout-view.js';

type Standing = Pick<ClusterPolicy, 'inForce' | 'confirmed' | 'next' | 'rolledBack' | 'waitsFor'>;
type Wait = NonNullable<Standing['waitsFor']>;

/** What a hub's plan says of the policy on the cluster. */
export interface Planned {
  rollout?: PolicyRollout;
  /** Absent, like `slot`, where the rollout no longer reaches the cluster. */
  position?: ClusterView;
  /** During a rollback its revision is the restored copy's. */
  slot?: Slot;
  replica?: Slot['replica'];
}

export function standingOf(policy: ClusterPolicy, planned: Planned): Standing {
  const { rollout, slot, replica } = planned;
  const record = rollout?.status;
  const released = replica && !replica.waiting ? replica : undefined;
  const inForce = released && { revision: record && nameOf(record, planned), copy: released.revision };
  const confirmed = replica && replica.outcome !== 'Unreported';
  if (!rollout || !record) return { inForce, confirmed };
  const isDue = slot && !slot.removes && !isRolledBack(record) && released?.revision !== slot.revision;
  const next = isDue ? { revision: record.revision, copy: slot.revision } : undefined;
  return {
    inForce,
    confirmed,
    next,
    rolledBack: replica?.release?.cause === 'Rollback' ? rollbackIn(record) : undefined,
    waitsFor: waitOf({ ...policy, next }, rollout, planned),
  };
}

/**
 * A replica records only the digest of its own copy. People know a revision by the rollout's name for it, so an
 * earlier copy is named after the rollout that was current at its release.
 */
function nameOf(record: RolloutRecord, { rollout, slot, replica }: Planned): string | undefined {
  if (slot && !slot.removes && slot.revision === replica?.revision) {
    if (!isRolledBack(record)) return record.revision;
    return slot.fallsBack || slot.unstored ? undefined : restoredRevision(record);
  }
  const { release, stampMs = 0 } = replica ?? {};
  if (!release || release.record !== rollout?.metadata.uid || release.cause === 'Rollback') return undefined;
  return [record, ...(record.history ?? [])].find(({ startedAt }) => Date.parse(startedAt) <= stampMs)
    ?.revision;
}

/** The replica outlives the record's account of the rollback, which a retry or a new rollout clears. */
function rollbackIn(record: RolloutRecord): Standing['rolledBack'] {
  if (!record.rollback || !isRolledBack(record)) return {};
  const { at, by, reason } = record.rollback;
  return { from: record.revision, at, by, reason };
}

const itself = (message: string): Wait => ({ message, needsPerson: false });
const person = (message: string): Wait => ({ message, needsPerson: true });

/** While a rollout has one of these reasons, a policy that seems to have left a cluster may stay there. */
const DOUBTS: readonly string[] = ['Misconfigured', 'WaitingForPlacement'];

function waitOf(policy: ClusterPolicy, rollout: PolicyRollout, planned: Planned): Wait | undefined {
  const { position, slot, replica } = planned;
  const { needsPerson, owner } = rolloutView(rollout);
  const restraint = restraintOf(policy);
  if (restraint) return restraint;
  if (!position) return removalIn(rollout);
  const { rolloutStatus, passed } = position;
  if (policy.old && (rolloutStatus === 'Skip' || passed)) return itself('The cluster to come back.');
  if (rollout.status?.halt)
    return asRollout(needsPerson ? 'A fix or a retry.' : 'The rollback to finish.', rollout);
  if (rolloutStatus === 'ToApply' && (policy.next || slot?.removes)) return turnOf(policy, position, rollout);
  if (policy.next) return asRollout('Its release.', rollout);
  // A set's members share one status on a cluster.
  const hasDoneItsPart = owner.kind === 'PolicySet' && replica?.outcome === 'Succeeded' && !policy.old;
  if (hasDoneItsPart && ['Failed', 'TimeOut', 'Progressing'].includes(rolloutStatus))
    return itself('The other policies of its set.');
  return afterRelease(policy, position, rollout);
}

/** The cluster waits for whatever its rollout waits for. */
function asRollout(lead: string, rollout: PolicyRollout): Wait {
  const { message, needsPerson } = rolloutView(rollout);
  return { message: `${lead} ${message}.`, needsPerson };
}

function removalIn(rollout: PolicyRollout): Wait {
  const { removal, reason = '' } = rollout.status ?? {};
  const lead = 'Its removal, unless it is placed here again.';
  return removal || DOUBTS.includes(reason) ? asRollout(lead, rollout) : itself(lead);
}

function restraintOf({ exception, freeze }: ClusterPolicy): Wait | undefined {
  if (exception) return itself(`The end of PolicyException ${exception.name}.`);
  if (!freeze) return undefined;
  const end = `The end of ChangeFreeze ${freeze.name}`;
  return freeze.until ? itself(`${end}.`) : person(`${end}, which lasts until it is deleted.`);
}

function turnOf({ next }: ClusterPolicy, { wave }: ClusterView, rollout: PolicyRollout): Wait {
  const turn = asRollout(`Its turn in wave ${wave}${next ? '' : ', which removes it'}.`, rollout);
  const { waves = [], reason } = rollout.status ?? {};
  const isGated = waves.some(({ name, approval }) => name === wave && approval === 'Required');
  return isGated && reason !== 'WaitingForApproval'
    ? { ...turn, message: `${turn.message} Its own wave will also need an approval.` }
    : turn;
}

function afterRelease(
  policy: ClusterPolicy,
  position: ClusterView,
  rollout: PolicyRollout,
): Wait | undefined {
  const { rolloutStatus, passed, soakEndsAt, deadlineAt, message } = position;
  const cause = message ? `: ${message}.` : '.';
  if (rolloutStatus === 'Failed') return person(`A fix, since it failed here${cause}`);
  if (rolloutStatus === 'TimeOut') return person(`A report, which is past its deadline${cause}`);
  if (rolloutStatus === 'Progressing') {
    const success = `The cluster to succeed${deadlineAt ? ` by ${deadlineAt}` : ', with no deadline'}${cause}`;
    return { message: success, needsPerson: rollout.status?.stalledSince !== undefined };
  }
  if (rolloutStatus === 'Succeeded' && !passed)
    return itself(soakEndsAt ? `The end of its soak at ${soakEndsAt}, and then a heartbeat.` : 'Its soak.');
  return afterRollout(policy);
}

/** A finished rollout is history, and says nothing of what went wrong since. */
function afterRollout({ health, compliant, remediation }: ClusterPolicy): Wait | undefined {
  if (health === 'Degraded') return person('A fix, since what it enforces is Degraded.');
  if (compliant === 'Pending') return itself('What it depends on.');
  if (compliant !== 'NonCompliant') return undefined;
  return remediation === 'enforce'
    ? person('A fix, since enforcing has not corrected the violation.')
    : person('A change on the cluster. The policy only informs, so nothing corrects the violation.');
}
