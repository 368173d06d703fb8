import { printable } from '#api';
import { listOf, plural } from '#planner';
import { paint, toneOf } from '../../colour.js';
import { indent } from '../../output.js';
import { shortDuration } from '../../steering/times.js';
import { table } from '../../table.js';
import type { Outline } from './outline.js';
import type { Rehearsed } from './rehearsal.js';

export type PlannedRollout = Outline & Partial<Rehearsed>;

const CLUSTERS_SHOWN = 8;

export function describePlan(rollout: PlannedRollout): string {
  const { namespace, owner, strategy, waves, shortestSeconds, warnings, timeline, outcome } = rollout;
  const total = waves.reduce((sum, { clusters }) => sum + clusters.length, 0);
  const title =
    `${owner.kind} ${namespace}/${owner.name}: ${strategy}, ${plural(total, 'cluster')} in ${plural(waves.length, 'wave')}` +
    (shortestSeconds > 0 ? `, ${shortDuration(shortestSeconds * 1000)} at the least` : '');
  const rows = waves.map(({ name, clusters, gates }, index) => [
    index + 1,
    name,
    clusters.length,
    listOf(clusters, CLUSTERS_SHOWN),
    gates.join(', ') || undefined,
  ]);
  const parts = [
    rows.length > 0 && table(['WAVE', 'NAME', 'SIZE', 'CLUSTERS', 'GATES'], rows),
    warnings.map(({ message }) => `${paint(toneOf('TimeOut'), 'warning:')} ${printable(message)}`).join('\n'),
    timeline && outcome && describePlay({ timeline, outcome }, total),
  ];
  return [printable(title), ...parts.flatMap((part) => (part ? indent(part) : []))].join('\n\n');
}

function describePlay({ timeline, outcome }: Rehearsed, total: number): string {
  const rows = timeline.map(({ afterSeconds, type, message }) => [
    `+${shortDuration(afterSeconds * 1000)}`,
    type,
    message,
  ]);
  const { rolloutStatus, reason, message, reached, cutShort } = outcome;
  const ended = ['Succeeded', 'Halted', 'RolledBack'].includes(reason);
  const lingering = cutShort ? 'The play stops here, at its limit' : 'It stays like this';
  const names = reached.length > 0 ? `: ${listOf(reached, CLUSTERS_SHOWN)}` : '';
  return [
    table(['AFTER', 'EVENT', 'MESSAGE'], rows),
    '',
    ...(ended ? [] : [printable(`${lingering}: ${message}`)]),
    `${paint(toneOf(rolloutStatus), reason)}. The change reaches ${reached.length} of ${plural(total, 'cluster')}${printable(names)}`,
  ].join('\n');
}
