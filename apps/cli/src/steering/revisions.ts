// A rollout's revisions as the user's own rights show them. What their templates read, only the hub has.
import { KINDS, type PolicyRollout } from '#api';
import { RECORD_LABEL, storedMember, type StoredRevision } from '#engine/stored-revisions';
import { shortRevision, type RevisionDiff } from '#steering';
import type { RevisionShelf } from '#steering/revision-diff';
import { hubObjectsFrom, Targeting } from '#targeting';
import { paint } from '../colour.js';
import type { Connection } from '../connection.js';
import { LocalCopies } from '../copies.js';
import { ifAllowed, readPlacingObjects } from '../live-objects.js';
import { indent } from '../output.js';

/** There is no shelf for a user who may not list ControllerRevisions. */
export async function readRevisions(
  { client, namespace }: Connection,
  { metadata }: PolicyRollout,
): Promise<{ targeting: Targeting; copies: LocalCopies; shelf?: RevisionShelf }> {
  const labelSelector = `${RECORD_LABEL}=${metadata.uid}`;
  const [objects, exceptions = [], copies, stored] = await Promise.all([
    readPlacingObjects(client, namespace),
    ifAllowed(client.list(KINDS.PolicyException, { namespace })),
    LocalCopies.fromHub(client, namespace),
    ifAllowed(client.list<StoredRevision>(KINDS.ControllerRevision, { namespace, labelSelector })),
  ]);
  const targeting = new Targeting(hubObjectsFrom([...objects, ...exceptions]), namespace);
  const members = targeting.rollout(metadata.name)?.members ?? [];
  const shelf = stored && {
    current: members.map(({ root }) => ({ source: copies.sourceOf(root) })),
    stored: stored.map((revision) => storedMember(revision)),
    mayRead: () => Promise.resolve(true),
  };
  return { targeting, copies, shelf };
}

export function noShelf({ namespace }: Connection): string {
  return `you may not list controllerrevisions in namespace ${namespace}, which hold the revisions. The dashboard and the REST API show their diffs without that right`;
}

export function describeRevisionDiff({ from, to, changes, notes }: RevisionDiff): string {
  const heading = `From revision ${shortRevision(from)} to ${shortRevision(to)}${changes.length > 0 ? ':' : ', no difference shows.'}`;
  const line = (text: string): string =>
    paint(({ '+': 'good', '-': 'bad', '@': 'faint' } as const)[text.charAt(0) as '+'], text);
  const shown = changes.map(
    ({ object, reason, diff }) =>
      `${paint(undefined, `${object}: ${reason}`)}\n${indent(diff.split('\n').map(line).join('\n'))}`,
  );
  return [
    paint('strong', heading),
    ...[...shown, ...notes.map((note) => paint('warning', note))].map((part) => indent(part)),
  ].join('\n');
}
