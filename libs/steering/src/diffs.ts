import { compareNames } from '#api';
import { isChange } from '#protocol';
import { unknown, type Preview } from './previews.js';
import type { Change, DiffGroup, GroupedDiff } from './rest.js';

/** The order in which groups are shown. */
const KINDS: DiffGroup['kind'][] = ['Changes', 'NoPreview', 'NoReport', 'NoChange'];

export interface WaitingCluster {
  name: string;
  offline?: boolean;
}

/** Groups the waiting clusters by what release would do to them, over all of a rollout's policies. */
export function groupPreviews(
  waiting: readonly WaitingCluster[],
  previews: readonly Preview[],
  maxGroups = Infinity,
): Pick<GroupedDiff, 'clusters' | 'groups' | 'omitted'> {
  const byCluster = new Map(waiting.map(({ name }) => [name, [] as Preview[]]));
  for (const preview of previews) byCluster.get(preview.cluster)?.push(preview);
  const groups = new Map<string, DiffGroup>();
  for (const { name, offline } of waiting.toSorted((a, b) => compareNames(a.name, b.name))) {
    const outlook = outlookOf(byCluster.get(name) ?? [], offline);
    const key = JSON.stringify([
      outlook.summary,
      [...outlook.changes, ...outlook.notes].map(essenceOf).sort(),
    ]);
    const group = groups.get(key) ?? { ...outlook, clusters: [] };
    group.clusters.push(name);
    groups.set(key, group);
  }
  const sorted = [...groups.values()].sort(
    (a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || b.clusters.length - a.clusters.length,
  );
  // The commonest of each kind is always shown.
  const dropped = new Set(
    sorted.filter(({ kind }, index) => index >= maxGroups && kind === sorted[index - 1]?.kind),
  );
  const clusters = [...dropped].reduce((sum, group) => sum + group.clusters.length, 0);
  return {
    clusters: waiting.length,
    groups: sorted.filter((group) => !dropped.has(group)),
    omitted: dropped.size > 0 ? { groups: dropped.size, clusters } : undefined,
  };
}

/** What one cluster's previews come to. It says that nothing would change only if all of them know that. */
export function outlookOf(previews: readonly Preview[], offline = false): Omit<DiffGroup, 'clusters'> {
  const reported = previews.filter(({ state }) => state === 'Reported');
  if (reported.length === 0) {
    const summary = offline ? 'offline, with no report on this revision' : 'no report on this revision yet';
    return { kind: 'NoReport', summary, changes: [], notes: [] };
  }
  const all = [
    ...previews.flatMap(({ policy, state, forecasts }) =>
      state === 'Unreported' ? unknown(policy, 'no report on this revision yet') : forecasts,
    ),
    ...(offline ? [unknown('', 'the cluster is offline, and may have changed since it reported this')] : []),
  ];
  const changes = all.filter(isChange);
  const notes = all.filter((each) => !isChange(each));
  return { ...verdictOn(changes, notes), changes, notes };
}

function verdictOn(changes: Change[], notes: Change[]): Pick<DiffGroup, 'kind' | 'summary'> {
  const has = (effect: string): boolean => notes.some((note) => note.effect === effect);
  if (changes.length > 0) {
    const more = has('Fails')
      ? ', and would fail'
      : has('Unknown')
        ? ', perhaps in more ways than these'
        : '';
    return { kind: 'Changes', summary: `would change${more}` };
  }
  if (has('Fails')) return { kind: 'NoPreview', summary: 'the release would fail' };
  if (has('Unknown')) return { kind: 'NoPreview', summary: 'what would change is not known' };
  return {
    kind: 'NoChange',
    summary: `nothing would change${has('Guard') ? ', but it would still be NonCompliant' : ''}`,
  };
}

/** Context lines differ from cluster to cluster, so only changed lines tell diffs apart. What stays has no others. */
function essenceOf({ policy, template, effect, object, reason, fields, diff = '' }: Change): string {
  const changed = diff.split('\n').filter((line) => effect === 'Stays' || !/^( |@@)/.test(line));
  return JSON.stringify([policy, template, effect, object, reason, fields, changed]);
}
