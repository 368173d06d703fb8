import { setCondition, type Condition, type Policy, type PolicySet } from '#api';
import type { Headline } from './root-status.js';

/** Whether the fleet has what a root says, in the three states that kstatus tells apart. */
export interface Readiness {
  state: 'Ready' | 'Reconciling' | 'Stalled';
  reason: string;
  message: string;
}

const WORST_FIRST = ['Stalled', 'Reconciling', 'Ready'] as const;

export const EMPTY_SET: Readiness = { state: 'Ready', reason: 'NoMembers', message: 'The set is empty' };

/**
 * A policy with no clusters is not ready: so looks one whose binding has yet to be applied.
 *
 * @param isHeld Some cluster still has the policy, with no order to remove it.
 */
export function readinessOf({ rolloutStatus, reason, message }: Headline, isHeld = false): Readiness {
  if (rolloutStatus === 'Failed') return { state: 'Stalled', reason, message };
  const isDone = reason === 'Succeeded' || (reason === 'Disabled' && !isHeld);
  return { state: isDone ? 'Ready' : 'Reconciling', reason, message };
}

export function missingMember(name: string): Readiness {
  return { state: 'Reconciling', reason: 'MissingMember', message: `Policy ${name} does not exist` };
}

/** Of several rollouts, the one that is furthest from ready. One that a set governs leaves the word to the set's. */
export function leastReady(all: readonly Readiness[]): Readiness | undefined {
  const rank = ({ state, reason }: Readiness): number =>
    reason === 'GovernedBySet' ? Infinity : WORST_FIRST.indexOf(state) * 2 + Number(reason === 'Disabled');
  return all.toSorted((a, b) => rank(a) - rank(b))[0];
}

/** Exactly one of the three conditions is True. Each has its generation, which `kubectl wait` goes by. */
export function withReadiness(
  conditions: readonly Condition[] | undefined,
  { metadata: { generation: observedGeneration } }: Policy | PolicySet,
  { state, reason, message }: Readiness,
  nowMs: number,
): Condition[] {
  return WORST_FIRST.toReversed().reduce(
    (all, type) =>
      setCondition(
        all,
        {
          type,
          status: type === state ? 'True' : 'False',
          reason,
          message: type === state || type === 'Ready' ? message : '',
          observedGeneration,
        },
        nowMs,
      ),
    [...(conditions ?? [])],
  );
}
