import { listOf, plural } from '#planner/words';
import type { DiffGroup, GroupedDiff } from '#steering';
import { paint } from '../../colour.js';
import { indent } from '../../output.js';
import { describeOutlook } from '../../steering/outlook.js';

export function describeDiff({ groups }: GroupedDiff): string {
  return groups.length === 0 ? 'No cluster is waiting.' : groups.map(describeGroup).join('\n\n');
}

function describeGroup({ clusters, summary, ...outlook }: DiffGroup): string {
  const heading = `${paint('strong', `${plural(clusters.length, 'cluster')}: ${summary}`)} ${paint('faint', `(${listOf(clusters)})`)}`;
  return [heading, ...describeOutlook(outlook).map((text) => indent(text))].join('\n');
}
