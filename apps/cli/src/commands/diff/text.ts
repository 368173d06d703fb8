import { listOf, plural } from '#planner/words';
import type { Change, DiffGroup, GroupedDiff } from '#steering';
import { paint, type Tone } from '../../colour.js';
import { indent } from '../../output.js';

const LINE_TONES: [RegExp, Tone][] = [
  [/^(---|\+\+\+|@@|#)/, 'faint'],
  [/^\+/, 'good'],
  [/^-/, 'bad'],
];

export function describeDiff({ groups }: GroupedDiff): string {
  return groups.length === 0 ? 'No cluster is waiting.' : groups.map(describeGroup).join('\n\n');
}

function describeGroup({ clusters, summary, changes }: DiffGroup): string {
  const heading = `${paint('strong', `${plural(clusters.length, 'cluster')}: ${summary}`)} ${paint('faint', `(${listOf(clusters)})`)}`;
  return [heading, ...changes.map((change) => indent(describeChange(change)))].join('\n');
}

function describeChange({ policy, template, object, reason, diff }: Change): string {
  const source = paint('faint', `[${policy}/${template}]`);
  const heading = `${paint(undefined, object ? `${object}: ${reason}` : reason)} ${source}`;
  if (!diff) return heading;
  const lines = diff.trimEnd().split('\n');
  const painted = lines.map((line) => paint(LINE_TONES.find(([start]) => start.test(line))?.[1], line));
  return `${heading}\n${indent(painted.join('\n'))}`;
}
