import type { RolloutRecord, WaveStatus } from '#api';
import { standingApprovals } from '#planner/approvals';
import { listOf, plural } from '#planner/words';
import { wavesNamed } from './groups.js';
import type { Decision, OrderContext } from './order.js';

export function approve({ orders, record, signature }: OrderContext, group: string): Decision {
  const waves = wavesNamed(record.waves, group);
  const standing = standingApprovals(orders, record);
  // An approval of each of its waves is none of a group, which may grow another.
  const approversOf = (wave: WaveStatus): string[] => [
    ...new Set(
      standing
        .filter((given) => given.group === wave.group || (given.group === wave.name && wave.group !== group))
        .flatMap(({ by = '' }) => (by === '' && wave.approvals ? [] : by)),
    ),
  ];
  const missing = (wave: WaveStatus): number => (wave.approvals?.needed ?? 1) - approversOf(wave).length;
  const open = waves.filter((wave) => missing(wave) > 0);
  if (open.length === 0) return { outcome: 'AlreadyStored', message: `${group} is already approved.` };
  const next = open.find((wave) => !approversOf(wave).includes(signature.by));
  if (next === undefined) {
    const message = `You have already approved ${group}. It needs ${morePeople(Math.max(...open.map(missing)))}.`;
    return { outcome: 'AlreadyStored', message };
  }
  const clusters = waves.reduce((sum, wave) => sum + wave.summary.clusters, 0);
  const others = approversOf(next);
  const asides = [
    others.length > 0 && `So has ${listOf(others)}.`,
    missing(next) > 1 && `It still needs ${morePeople(missing(next) - 1)}.`,
    waves.some((wave) => wave.approval) ? outOfOrder(record, waves) : 'It needs no approval at present.',
    pruning(record),
  ];
  return {
    outcome: 'Stored',
    message: [`Approved ${group} (${plural(clusters, 'cluster')}).`, ...asides].filter(Boolean).join(' '),
    patch: { approvals: [...standing, { group, rolloutUID: record.rolloutUID, ...signature }] },
  };
}

/** What one more approval of the wave would do. */
export function consequenceOfApproval(record: RolloutRecord, wave: WaveStatus): string {
  const { needed = 1, by = [] } = wave.approvals ?? {};
  const clusters = plural(wave.summary.toApply, 'cluster');
  const aside = outOfOrder(record, [wave]);
  const effect =
    needed - by.length > 1
      ? `Counts as one of the ${needed} approvals that ${clusters} wait for.`
      : `Lets the change go to ${clusters}${aside ? '' : ' when their wave is due'}.`;
  return [
    effect,
    by.length > 0 && `Already approved by ${listOf(by)}, so it takes someone else.`,
    aside,
    pruning(record),
  ]
    .filter(Boolean)
    .join(' ');
}

/** An approval that names no rolloutUID may come from someone who has reviewed only the change. */
function pruning({ bookkeeping }: RolloutRecord): string | undefined {
  return (
    bookkeeping.leavers && 'This covers a REMOVAL: clusters that are losing the policy prune its objects.'
  );
}

/** ManualPerGroup passes over the waves that nobody has approved. Every other type keeps its order. */
function outOfOrder({ waves, strategy }: RolloutRecord, approved: readonly WaveStatus[]): string | undefined {
  const earlier = waves
    .slice(
      0,
      waves.findIndex((wave) => approved.includes(wave)),
    )
    .filter(({ approval, summary }) => approval === 'Required' && summary.toApply > 0);
  if (earlier.length === 0) return undefined;
  const inTheWay = earlier.filter(({ mandatory }) => mandatory || strategy !== 'ManualPerGroup');
  const names = (some: readonly WaveStatus[]): string => listOf(some.map(({ name }) => name));
  const passedOver = earlier.filter((wave) => !inTheWay.includes(wave));
  return [
    inTheWay.length > 0 && `It still waits for ${names(inTheWay)} to be approved and go first.`,
    passedOver.length > 0 &&
      `It goes AHEAD of ${names(passedOver)}, where the change is not approved and has not been tried, as soon as no other wave is in flight.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function morePeople(count: number): string {
  return count === 1 ? 'one more person' : `${count} more people`;
}
