// What the fleet's rules and people's orders do to one rollout, as `status` and `explain` show it.
import { listOf, plural } from '#planner/words';
import type { RolloutDetail } from '#steering';
import { paint } from '../colour.js';
import { indent } from '../output.js';
import { table, type Cell } from '../table.js';
import { relativeTime, wholeSeconds } from './times.js';

export function describeRules(rollout: RolloutDetail): string {
  return [describeOrders(rollout), describeRestraints(rollout), describeStrategy(rollout)]
    .filter(Boolean)
    .join('\n\n');
}

function describeOrders({ pausedBy, expedited, skips, rollback }: RolloutDetail): string {
  const given = [
    ...(pausedBy?.reason ? [{ what: 'Paused', ...pausedBy }] : []),
    ...(expedited ? [{ what: 'Expedited', ...expedited }] : []),
    ...skips.map((skip) => ({ what: `Skips ${listOf(skip.clusters)}, as ordered`, ...skip })),
    ...(rollback?.reason ? [{ what: 'Rollback ordered', ...rollback }] : []),
  ];
  return given
    .map(({ what, by, reason = '' }) =>
      paint('warning', `${what}${by ? ` by ${by}` : ''}: ${reason.replace(/\s+/g, ' ')}`),
    )
    .join('\n');
}

function describeRestraints({ heldBy, now }: RolloutDetail): string | undefined {
  const rows = heldBy?.map(({ kind, name, action, clusters, until, reason }): Cell[] => [
    `${kind} ${name}`,
    `${plural(clusters, 'cluster')}${action === 'Inform' ? ', at inform' : ''}`,
    until ? `${wholeSeconds(until)} (${relativeTime(until, new Date(now))})` : 'it is deleted',
    reason,
  ]);
  return rows && table(['HELD BY', 'HOLDS', 'UNTIL', 'REASON'], rows);
}

function describeStrategy({ fleetStrategy }: RolloutDetail): string | undefined {
  if (!fleetStrategy) return undefined;
  const rows = fleetStrategy.settings.map(({ name, value, from, overruled }): Cell[] => [
    name,
    overruled ? { text: `${from}, overruled`, tone: 'warning' } : from,
    value,
  ]);
  const heading = paint(
    undefined,
    `Strategy, under FleetStrategy ${fleetStrategy.name} (${fleetStrategy.mode}):`,
  );
  return `${heading}\n${indent(table(['SETTING', 'FROM', 'VALUE'], rows))}`;
}
