import { skipsFor } from '#planner/incidents';
import { isPending, isRolledBack } from '#planner/orders';
import { listOf } from '#planner/words';
import { SteeringError } from './errors.js';
import { leftToSets, type Decision, type OrderContext } from './order.js';
import { ORDER_LIMITS } from './vocabulary.js';

/** @param members The rollout's clusters, where the caller can know them. A misspelt name would skip nobody. */
export function skip(
  { orders, record, signature }: OrderContext,
  { clusters: named, reason }: { clusters: string[]; reason: string },
  members: ReadonlySet<string> | undefined,
): Decision {
  const standing = skipsFor(orders, record);
  const skipped = new Set(standing.flatMap(({ clusters }) => clusters));
  const clusters = [...new Set(named)].filter((name) => !skipped.has(name));
  if (clusters.length === 0)
    return { outcome: 'AlreadyStored', message: `The rollout already skips ${listOf(named)}.` };
  if (record.finishedAt)
    return { outcome: 'NoEffect', message: 'The rollout has Succeeded, so a skip has no effect.' };
  const strangers = clusters.filter((name) => members?.has(name) === false);
  if (strangers.length > 0)
    throw new SteeringError('unknown-cluster', `This rollout does not reach ${listOf(strangers)}.`);
  if (standing.length >= ORDER_LIMITS.skips) {
    const message = `A rollout takes at most ${ORDER_LIMITS.skips} skip orders. Write a PolicyException instead.`;
    throw new SteeringError('too-many-skips', message);
  }
  return {
    outcome: 'Stored',
    message: `Skipped ${listOf(clusters)}. This rollout no longer waits for a skipped cluster or counts it, but still releases it in its turn.`,
    patch: { skips: [...standing, { rolloutUID: record.rolloutUID, clusters, ...signature, reason }] },
  };
}

export function expedite(context: OrderContext, reason: string): Decision {
  const { record, signature } = context;
  if (record.expedited || isPending(context, 'expedite'))
    return { outcome: 'AlreadyStored', message: 'The rollout is already expedited.' };
  if (record.finishedAt || isRolledBack(record)) {
    const state = record.finishedAt ? 'has Succeeded' : 'is given up for a rollback';
    return { outcome: 'NoEffect', message: `The rollout ${state}, so expediting has no effect.` };
  }
  const stop = record.halt ? ' It is halted until a retry.' : context.orders.paused && ' It is still paused.';
  return {
    outcome: 'Stored',
    message: `Expedited. No soak, approval, window or freeze holds this rollout.${stop || ''}${leftToSets(record)}`,
    patch: { expedite: { rolloutUID: record.rolloutUID, ...signature, reason } },
  };
}
