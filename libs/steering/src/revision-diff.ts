import { structuredPatch } from 'diff';
import { stringify } from 'yaml';
import { ANNOTATIONS, stringifyJson, type KubeObject, type RolloutRecord } from '#api';
import { plural } from '#planner/words';
import type { PolicyContent } from '#targeting';
import { SteeringError } from './errors.js';
import { objectLabel } from './reports.js';
import type { RevisionDiff } from './rest.js';
import { holdsSecrets, Masks } from './revision-masks.js';
import { revisionToRestore } from './rollback-orders.js';
import { shortRevision } from './vocabulary.js';

const MOST_CHANGES = 100;
const MOST_CHANGED_LINES = 2000;

/** What one policy's copies are made from. */
export interface RevisionMember {
  source: PolicyContent['source'];
  /** What its hub templates read, if that is known. */
  lookups?: Readonly<Record<string, readonly KubeObject[]>>;
}

/** The revisions of one rollout, as one reader has them. */
export interface RevisionShelf {
  current: readonly RevisionMember[];
  stored: readonly (RevisionMember & { revision: string })[];
  mayRead(object: KubeObject): Promise<boolean>;
}

interface Document {
  object: KubeObject;
  content: unknown;
}

/** Each name is a kept revision or its beginning, `previous` or `current`. */
export async function diffRevisions(
  record: RolloutRecord,
  names: { from: string; to: string },
  shelf: RevisionShelf,
): Promise<RevisionDiff> {
  const [from, to] = [revisionNamed(record, names.from, shelf), revisionNamed(record, names.to, shelf)];
  const members = [...from.members, ...to.members];
  const knowsLookups = members.every(({ lookups, source }) => lookups ?? !mayLookUp(source));
  const style = {
    masks: new Masks(),
    knowsLookups,
    hidesPatches: members.some(({ source }) => holdsSecrets(source.root.spec)),
  };
  const [before, after] = [documentsOf(from.members, style), documentsOf(to.members, style)];
  const changed = [...new Map([...before, ...after])].filter(
    ([label]) =>
      stringifyJson(before.get(label)?.content ?? null) !== stringifyJson(after.get(label)?.content ?? null),
  );
  const changes: RevisionDiff['changes'] = [];
  for (const [label, { object }] of changed.slice(0, MOST_CHANGES)) {
    if (await shelf.mayRead(object)) changes.push(changeOf(label, before.get(label), after.get(label)));
  }
  const withheld = Math.min(changed.length, MOST_CHANGES) - changes.length;
  const notes = [
    !knowsLookups &&
      'What hub templates looked up is not compared. Where the hub has kept it, its REST API and dashboard show it.',
    withheld > 0 && `Not shown: changes to ${plural(withheld, 'object')} that you may not read.`,
    changed.length > MOST_CHANGES && `Not shown: changes to ${changed.length - MOST_CHANGES} more objects.`,
  ].filter((note) => note !== false);
  return { from: from.revision, to: to.revision, changes, notes };
}

export function mayLookUp({ root, overrides }: RevisionMember['source']): boolean {
  const text = stringifyJson([root.spec, overrides.map(({ spec }) => spec)]);
  const isRendered = text.includes('{{hub') || overrides.length > 0;
  return isRendered && /\b(lookup|(from|copy)(ConfigMap|Secret)\w*)\b/.test(text);
}

function revisionNamed(
  record: RolloutRecord,
  name: string,
  { current, stored }: RevisionShelf,
): { revision: string; members: readonly RevisionMember[] } {
  if (name === 'current' || (name.length >= 4 && record.revision.startsWith(name)))
    return { revision: record.revision, members: current };
  const { revision } = revisionToRestore(record, name);
  const members = stored.filter((member) => member.revision === revision);
  if (members.length > 0) return { revision, members };
  throw new SteeringError('not-found', `The stored copy of revision ${shortRevision(revision)} is missing.`);
}

function documentsOf(
  members: readonly RevisionMember[],
  { masks, knowsLookups, hidesPatches }: { masks: Masks; knowsLookups: boolean; hidesPatches: boolean },
): Map<string, Document> {
  const documents = new Map<string, Document>();
  const add = (object: KubeObject, content: unknown): void =>
    void documents.set(objectLabel({ kind: object.kind, ...object.metadata }), { object, content });
  for (const { source, lookups = {} } of members) {
    // A rollback leaves the strategy as it is.
    add(source.root, masks.over({ ...source.root.spec, rolloutStrategy: undefined }));
    for (const override of source.overrides) {
      const { match, patch } = override.spec;
      const hidden = hidesPatches && {
        match: masks.all(match),
        patch: patch.map((operation) => ({ ...operation, value: masks.all(operation.value) })),
      };
      add(override, masks.over({ ...override.spec, ...hidden }));
    }
    for (const object of knowsLookups ? Object.values(lookups).flat() : []) {
      const { labels, annotations } = object.metadata;
      const metadata = { labels, annotations: { ...annotations, [ANNOTATIONS.lastApplied]: undefined } };
      add(object, masks.over({ ...object, metadata }));
    }
  }
  return documents;
}

function changeOf(object: string, before?: Document, after?: Document): RevisionDiff['changes'][number] {
  const text = (document?: Document): string =>
    document
      ? stringify(document.content, { sortMapEntries: true, lineWidth: 0, aliasDuplicateObjects: false })
      : '';
  const patch = structuredPatch('', '', text(before), text(after), '', '', {
    context: 3,
    maxEditLength: MOST_CHANGED_LINES,
  });
  const diff = patch?.hunks
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
      ...lines,
    ])
    .join('\n');
  return {
    object,
    reason: before && after ? 'changed' : after ? 'added' : 'removed',
    diff: diff ?? `# More than ${MOST_CHANGED_LINES} lines differ.`,
  };
}
