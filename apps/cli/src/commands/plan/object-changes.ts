import { isRecord, sameJson, type PolicySpec } from '#api';
import { managedObjects, prunes, type ManagedObject } from './managed-objects.js';

export interface ObjectChange {
  /** Such as `Deployment shop/web`. What it holds is never shown, since that may be a secret. */
  object: string;
  /** An abandoned object stays on the cluster, and the policy no longer looks after it. */
  change: 'Added' | 'Changed' | 'Pruned' | 'Abandoned';
  note?: string;
}

/** What becomes of the objects on a cluster whose copy goes from one spec to another. Undefined is no copy. */
export function objectChanges(before: PolicySpec | undefined, after: PolicySpec | undefined): ObjectChange[] {
  const [was, is] = [byTitle(before), byTitle(after)];
  const changes: ObjectChange[] = [];
  for (const [object, now] of is) {
    const earlier = was.get(object);
    const note = noteOn(earlier, now);
    if (!earlier) {
      if (!isWrapper(now)) changes.push({ object, change: 'Added', note });
    } else if (!sameJson(said(earlier), said(now)) || (note && !isWrapper(now)))
      changes.push({ object, change: 'Changed', note });
  }
  for (const [object, earlier] of was) {
    if (!is.has(object) && !isWrapper(earlier)) changes.push({ object, ...fateOf(earlier, is) });
  }
  return changes;
}

function byTitle(spec: PolicySpec | undefined): Map<string, ManagedObject[]> {
  const groups = new Map<string, ManagedObject[]>();
  for (const object of spec ? managedObjects(spec) : [])
    groups.set(object.title, [...(groups.get(object.title) ?? []), object]);
  return groups;
}

/** A ConfigurationPolicy comes and goes with the objects that it names, which say more. */
function isWrapper([first]: readonly ManagedObject[]): boolean {
  return first?.template === undefined && first?.kind === 'ConfigurationPolicy' && !holdsActions(first);
}

function holdsActions({ content }: ManagedObject): boolean {
  return isRecord(content) && Boolean(content.raw);
}

function said(objects: readonly ManagedObject[]): unknown[] {
  return objects.map(({ content }) => content);
}

function noteOn(
  earlier: readonly ManagedObject[] | undefined,
  now: readonly ManagedObject[],
): string | undefined {
  const isEnforced = (objects: readonly ManagedObject[]): boolean =>
    objects.some(({ remediation }) => remediation === 'enforce');
  const isDeleted = (objects: readonly ManagedObject[] = []): boolean =>
    isEnforced(objects.filter(({ forbidden }) => forbidden));
  if (isDeleted(now) && !isDeleted(earlier)) return 'mustnothave: it is deleted';
  if (!earlier) return isEnforced(now) ? undefined : 'inform';
  if (isEnforced(earlier) === isEnforced(now)) return undefined;
  return isEnforced(now) ? 'now enforced' : 'now only inform';
}

/** A template that stays prunes by its new terms, and one that goes by its last. */
function fateOf(
  earlier: readonly ManagedObject[],
  now: ReadonlyMap<string, ManagedObject[]>,
): Omit<ObjectChange, 'object'> {
  if (earlier.every(({ template }) => template === undefined)) return { change: 'Pruned' };
  const pruned = earlier
    .map((object) => {
      const { pruning, remediation } = now.get(object.template ?? '')?.[0] ?? object;
      return { ...object, pruning, remediation };
    })
    .filter(prunes);
  if (pruned.length === 0) return { change: 'Abandoned' };
  const always = pruned.some(({ pruning }) => pruning === 'DeleteAll');
  return { change: 'Pruned', note: always ? undefined : 'if the policy created it' };
}
