import { printable } from '#api';
import { describeRestraint, listOf, plural } from '#planner';
import { paint, toneOf } from '../../colour.js';
import { indent } from '../../output.js';
import { shortDuration } from '../../steering/times.js';
import { table } from '../../table.js';
import type { Change } from './comparison.js';
import type { Finding } from './findings.js';
import type { Hold } from './holds.js';
import type { WaveOutline } from './outline.js';
import type { Rehearsed } from './rehearsal.js';
import type { PlannedRollout } from './report.js';

const CLUSTERS_SHOWN = 8;
const VALUE_LENGTH = 200;

export function describePlan(rollout: PlannedRollout): string {
  const { strategy, waves, shortestSeconds, warnings, timeline, outcome, change } = rollout;
  const total = sizeOf(rollout);
  const facts = [
    change && effectOf(rollout),
    (!change || total > 0) && `${strategy}, ${plural(total, 'cluster')} in ${plural(waves.length, 'wave')}`,
    shortestSeconds > 0 && `${shortDuration(shortestSeconds * 1000)} at the least`,
  ];
  const parts = [
    describeWaves('WAVE', waves),
    describeWaves('REMOVAL WAVE', rollout.removalWaves),
    change && describeObjects(change),
    [...(change ? movements(change) : []), ...rules(rollout)].map(oneLine).join('\n'),
    warnings.map((finding) => describeFinding(finding)).join('\n'),
    timeline && outcome && describePlay({ timeline, outcome }, total),
  ];
  const title = oneLine(`${titleOf(rollout)}: ${facts.filter(Boolean).join(', ')}`);
  return [title, ...parts.flatMap((part) => (part ? indent(part) : []))].join('\n\n');
}

function describeWaves(title: string, waves: readonly WaveOutline[] = []): string | undefined {
  const rows = waves.map(({ name, clusters, soakSeconds, gates }, index) => [
    index + 1,
    name,
    clusters.length,
    listOf(clusters, CLUSTERS_SHOWN),
    soakSeconds > 0 ? shortDuration(soakSeconds * 1000) : undefined,
    gates.join(', ') || undefined,
  ]);
  return rows.length > 0 ? table([title, 'NAME', 'SIZE', 'CLUSTERS', 'SOAK', 'GATES'], rows) : undefined;
}

export function titleOf({ owner, namespace }: PlannedRollout): string {
  return `${owner.kind} ${namespace}/${owner.name}`;
}

export function sizeOf({ waves }: PlannedRollout): number {
  return waves.reduce((sum, { clusters }) => sum + clusters.length, 0);
}

/** In words that hold nothing of the user's. */
export function effectOf({ change }: PlannedRollout): string {
  if (!change) return 'unchanged';
  const { type, startsRollout, updated, joining, leaving, moved, settings, objects } = change;
  const pruned = new Set(objects.filter((each) => each.change === 'Pruned').map(({ object }) => object));
  const effects = [
    type === 'Added' && 'new',
    type === 'Removed' && 'removed',
    startsRollout && 'starts a rollout',
    !startsRollout && updated.length > 0 && `updates ${plural(updated.length, 'cluster')}`,
    type !== 'Added' && joining.length > 0 && `gains ${plural(joining.length, 'cluster')}`,
    leaving.length > 0 && `leaves ${plural(leaving.length, 'cluster')}`,
    pruned.size > 0 && `prunes ${plural(pruned.size, 'object')}`,
    moved.length > 0 && `regroups ${plural(moved.length, 'cluster')}`,
    settings.length > 0 && 'changes its strategy',
  ];
  return effects.filter(Boolean).join(', ') || 'edited, and reaches no cluster';
}

export function describeFinding({ severity, message }: Finding, subject?: string): string {
  const label = paint(severity === 'error' ? 'bad' : 'warning', `${severity}:`);
  return `${label} ${oneLine(subject ? `${subject}: ${message}` : message)}`;
}

export function describeHold(hold: Hold): string {
  const from = hold.from ? ` from ${hold.from}` : '';
  return describeRestraint(hold, `${listOf(hold.clusters, CLUSTERS_SHOWN)}${from}`);
}

/** A line break in a user's text could pass for a line of the plan. */
export function oneLine(text: string): string {
  return printable(text).replace(/[\n\t]+/g, ' ');
}

function describeObjects({ objects }: Change): string | undefined {
  const rows = objects.map(({ change, object, note, clusters }) => [
    { text: change, tone: change === 'Pruned' ? ('bad' as const) : undefined },
    note ? `${object} (${note})` : object,
    clusters.length > 3 ? plural(clusters.length, 'cluster') : listOf(clusters),
  ]);
  return rows.length > 0 ? table(['CHANGE', 'OBJECT', 'ON'], rows) : undefined;
}

function movements({ type, joining, leaving, moved, settings }: Change): string[] {
  const value = (text = 'unset'): string => printable(text, VALUE_LENGTH);
  const moves = moved.map(({ cluster, from, to }) => `${cluster} (${from} to ${to})`);
  const lists = { Joining: type === 'Added' ? [] : joining, Leaving: leaving, Moving: moves };
  return [
    ...Object.entries(lists).flatMap(([label, names]) =>
      names.length > 0 ? `${label}: ${listOf(names, CLUSTERS_SHOWN)}` : [],
    ),
    ...settings.map(({ name, before, after }) => `Strategy: ${name}: ${value(before)} -> ${value(after)}`),
  ];
}

function rules({ fleetStrategy, alone, heldBy }: PlannedRollout): string[] {
  const lines = heldBy.map(describeHold);
  if (alone)
    lines.unshift(`${alone} goes first and alone, since no cluster of the first stage tries the change`);
  if (!fleetStrategy) return lines;
  const own = fleetStrategy.settings
    .filter(({ from }) => from === 'Policy')
    .map(
      ({ name, value, overruled }) =>
        `Its own ${name}: ${value} ${overruled ? 'is overruled' : 'counts too'}`,
    );
  return [
    `The strategy comes from FleetStrategy ${fleetStrategy.name} (${fleetStrategy.mode})`,
    ...own,
    ...lines,
  ];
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
