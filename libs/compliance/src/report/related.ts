import { compareNames, type KubeObject } from '#api';
import type { Finding, Subject } from '../findings.js';
import { OUTCOMES } from '../findings.js';
import { NO_NAME, objectKey } from '../pruning.js';
import type { ObjectRef, RelatedObject } from '../status.js';

/** A status must fit in etcd however many objects differ. */
const MAX_DIFF_CHARACTERS = 256 * 1024;
const DIFF_LEFT_OUT = '# The difference is not shown: this status holds too many.';

export function refOf({ resource, name = NO_NAME, namespace }: Subject): ObjectRef {
  const { apiVersion, kind } = resource;
  return { apiVersion, kind, metadata: namespace ? { name, namespace } : { name } };
}

export function keyOf(subject: Subject): string {
  return objectKey(refOf(subject));
}

/** Which objects the policy created. It goes by UID, so a namesake that someone else made is not among them. */
export class Ownership {
  readonly #uids: Set<string | undefined>;
  /** Rows for what this evaluation created, in case it is interrupted. */
  readonly created: RelatedObject[] = [];

  constructor(earlierRows: readonly RelatedObject[]) {
    const created = earlierRows.filter(({ properties }) => properties?.createdByPolicy && properties.uid);
    this.#uids = new Set(created.map(({ properties }) => properties?.uid));
  }

  owns({ metadata }: KubeObject): boolean {
    return this.#uids.has(metadata.uid);
  }

  recordCreation({ apiVersion, kind, metadata: { name, namespace, uid } }: KubeObject): void {
    this.#uids.add(uid);
    this.created.push({
      object: { apiVersion, kind, metadata: namespace ? { name, namespace } : { name } },
      compliant: 'Compliant',
      reason: OUTCOMES.created.rowReason,
      properties: { createdByPolicy: true, uid },
    });
  }

  /** Recreating an object that was there before the policy does not make it the policy's. */
  recordReplacement(old: KubeObject, replacement: KubeObject): void {
    if (this.owns(old)) this.recordCreation(replacement);
  }
}

/** One row for each object. Of two entries' findings on one object, a violation wins, and else the later. */
export function rowsOf(findings: readonly Finding[], ownership: Ownership): RelatedObject[] {
  const rows = new Map<string, RelatedObject>();
  let diffBudget = MAX_DIFF_CHARACTERS;
  for (const { subject, outcome, live, diff, matchesAfterDryRun } of findings) {
    if (!subject) continue;
    diffBudget -= diff?.length ?? 0;
    const object = refOf(subject);
    const identity = live && { createdByPolicy: ownership.owns(live), uid: live.metadata.uid };
    const properties = {
      ...identity,
      ...(diff && { diff: diffBudget >= 0 ? diff : DIFF_LEFT_OUT }),
      ...(matchesAfterDryRun && { matchesAfterDryRun }),
    };
    const earlier = rows.get(objectKey(object));
    const row: RelatedObject =
      earlier?.compliant === 'NonCompliant'
        ? { ...earlier, properties: { ...earlier.properties, ...identity } }
        : {
            object,
            compliant: outcome.compliant ? 'Compliant' : 'NonCompliant',
            reason: outcome.rowReason,
            properties,
          };
    if (Object.keys(row.properties ?? {}).length === 0) delete row.properties;
    rows.set(objectKey(object), row);
  }
  return unite([...rows.values()]);
}

/** The rows sorted, one for each object. The last one given for an object is kept. */
export function unite(rows: readonly RelatedObject[]): RelatedObject[] {
  return [...new Map(rows.map((row) => [objectKey(row.object), row])).values()].sort(
    ({ object: a }, { object: b }) =>
      compareNames(a.kind, b.kind) ||
      compareNames(a.metadata.namespace ?? '', b.metadata.namespace ?? '') ||
      compareNames(a.metadata.name, b.metadata.name),
  );
}
