import { ANNOTATIONS, compareNames, isWaiting, parseReplicaName, type Policy } from '#api';
import { hasCurrentReport, templateReports } from './reports.js';
import type { Change, DiffGroup, GroupedDiff, TemplateReport } from './rest.js';

/** What one replica foretells. It is small, so a whole fleet's can be held while the replicas are paged. */
export interface Preview {
  cluster: string;
  policy: string;
  revision?: string;
  stamp?: string;
  kind: DiffGroup['kind'];
  changes: Change[];
}

/** In the order in which groups are shown. */
const SUMMARIES = {
  Changes: 'would change',
  NoPreview: 'no preview: the new revision arrives only with the release, as under KeepPrevious',
  NoReport: 'no report on this revision yet',
  NoChange: 'nothing would change',
} as const;

export async function previewsIn(pages: AsyncIterable<{ items: Policy[] }>): Promise<Preview[]> {
  const previews: Preview[] = [];
  for await (const { items } of pages) previews.push(...items.map(previewOf));
  return previews;
}

export function previewOf(replica: Policy): Preview {
  const { name, namespace: cluster = '', annotations = {} } = replica.metadata;
  const policy = parseReplicaName(name)?.name ?? name;
  const of = {
    cluster,
    policy,
    revision: annotations[ANNOTATIONS.revision],
    stamp: annotations[ANNOTATIONS.lastReplicated],
  };
  if (!isWaiting(replica)) return { ...of, kind: 'NoPreview', changes: [] };
  if (!hasCurrentReport(replica)) return { ...of, kind: 'NoReport', changes: [] };
  const changes = templateReports(replica).flatMap((report) => changesIn(policy, report));
  return { ...of, kind: changes.length > 0 ? 'Changes' : 'NoChange', changes };
}

function changesIn(policy: string, { name: template, compliant, message, diffs }: TemplateReport): Change[] {
  if (diffs.length > 0) return diffs.map((diff) => ({ policy, template, ...diff }));
  // Pending, or a template error: what release would do is unknown, which is not the same as nothing.
  return compliant === 'Compliant' ? [] : [{ policy, template, reason: message ?? 'Not evaluated yet' }];
}

/**
 * A new rollout is recorded before its replicas are written, and on a large fleet that takes a while. Until
 * then a replica foretells the revision before, which nobody must approve the new one by.
 */
export function asOfRevision(
  preview: Preview,
  revision: string | undefined,
  keepsPrevious: boolean,
): Preview {
  const holds =
    revision === undefined ||
    preview.revision === revision ||
    (keepsPrevious && preview.kind === 'NoPreview');
  return holds ? preview : { ...preview, kind: 'NoReport', changes: [] };
}

/** Groups the waiting clusters by what release would do to them, over all of a rollout's policies. */
export function groupPreviews(
  waiting: readonly string[],
  previews: readonly Preview[],
  maxGroups = Infinity,
): Pick<GroupedDiff, 'clusters' | 'groups' | 'omitted'> {
  const byCluster = new Map(waiting.map((cluster) => [cluster, [] as Preview[]]));
  for (const preview of previews) byCluster.get(preview.cluster)?.push(preview);
  const groups = new Map<string, DiffGroup>();
  for (const cluster of waiting.toSorted(compareNames)) {
    const { kind, changes } = combined(byCluster.get(cluster) ?? []);
    const key = JSON.stringify([kind, changes.map(essenceOf).sort()]);
    const group = groups.get(key) ?? { kind, summary: SUMMARIES[kind], clusters: [], changes };
    group.clusters.push(cluster);
    groups.set(key, group);
  }
  const kinds = Object.keys(SUMMARIES);
  const sorted = [...groups.values()].sort(
    (a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind) || b.clusters.length - a.clusters.length,
  );
  const dropped = new Set(sorted.slice(maxGroups).filter(({ kind }) => kind === 'Changes'));
  const clusters = [...dropped].reduce((sum, group) => sum + group.clusters.length, 0);
  return {
    clusters: waiting.length,
    groups: sorted.filter((group) => !dropped.has(group)),
    omitted: dropped.size > 0 ? { groups: dropped.size, clusters } : undefined,
  };
}

/** In a set only the changed members wait, so the others' lack of a preview hides nothing. */
function combined(previews: readonly Preview[]): Pick<Preview, 'kind' | 'changes'> {
  if (previews.length === 0 || previews.some(({ kind }) => kind === 'NoReport')) {
    return { kind: 'NoReport', changes: [] };
  }
  const changes = previews.flatMap((preview) => preview.changes);
  if (changes.length > 0) return { kind: 'Changes', changes };
  return { kind: previews.some(({ kind }) => kind === 'NoChange') ? 'NoChange' : 'NoPreview', changes };
}

/** Context lines hold UIDs and versions that differ on every cluster, so only changed lines tell diffs apart. */
function essenceOf({ policy, template, object, reason, diff = '' }: Change): string {
  const changed = diff.split('\n').filter((line) => !line.startsWith(' ') && !line.startsWith('@@'));
  return JSON.stringify([policy, template, object, reason, changed]);
}
