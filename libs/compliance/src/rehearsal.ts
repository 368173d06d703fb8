import { isKind, isRecord, KINDS, sameJson, type KubeObject } from '#api';
import { field, parsePath, valueAt, without, type FieldPath } from './comparison/fields.js';
import { foldStringData, mergeObject } from './comparison/objects.js';
import { managersOfChange, OWN_MANAGER, withFilledIn } from './field-managers.js';
import { isRefusal, type ClusterReader, type Refusal } from './port.js';
import type { Target } from './targets/target.js';

/** An update, and the server's answer to a dry run of it: what it would store, or why it calls that invalid. */
export type Rehearsal = {
  merged: KubeObject;
  /** The server objects only to the removal of fields that another client set. */
  dropsOthersFields?: boolean;
} & ({ reply: KubeObject; invalid?: undefined } | { reply?: undefined; invalid: Refusal });

/** How API servers, and the usual rule of a CRD, say that a field can never change. */
const IMMUTABLE =
  /immutable|\b(may|can|must) ?not (be )?(chang|updat|modif|add or remove)|\bupdates to .* forbidden|self *== *oldSelf/i;
const QUOTED = /"(?:[^"\\]|\\.)*"/g;

/** Works out the update that puts the object right. Any refusal but Invalid is thrown. */
export async function rehearse(target: Target, live: KubeObject, reader: ClusterReader): Promise<Rehearsal> {
  const attempt = async (merged: KubeObject): Promise<Rehearsal> => {
    try {
      return { merged, reply: await reader.dryRunUpdate(target.resource, merged) };
    } catch (error) {
      if (!isRefusal(error, 'Invalid')) throw error;
      return { merged, invalid: error };
    }
  };
  const first = await attempt(mergeObject(target, live));
  if (!first.invalid) return first;

  const paths = first.invalid.causes.map((cause) => reachable(cause.field, live, first.merged));
  // musthave leaves a map alone for a `null`, unless it is what the server objects to.
  let amended = paths.filter((path) => isNulled(target, first.merged, path)).reduce(without, first.merged);
  const managers = target.exact && paths.length > 0 ? await reader.managedFields(target.resource, live) : [];
  // mustonlyhave would take away what the server filled in, such as a Job's selector, and will not let go.
  amended = withFilledIn(amended, live, managers, paths);
  const last = sameJson(amended, first.merged) ? first : await attempt(amended);
  if (!target.exact || !last.invalid?.causes.some((cause) => cause.field === 'spec')) return last;

  // Of a claim, a StatefulSet or a Pod, the server blames the whole spec. Ask whether the named fields are to blame.
  const named = await attempt(mergeObject({ ...target, exact: false }, live));
  if (named.invalid) return last;
  const setters = managersOfChange(managers, named.merged, last.merged);
  return { ...last, dropsOthersFields: !sameJson(setters, [OWN_MANAGER]) };
}

/** Whether the server refuses because a field that the definition names, and changes, is immutable. */
export function needsRecreation(target: Target, live: KubeObject, update: Rehearsal): boolean {
  const { merged, invalid, dropsOthersFields } = update;
  if (dropsOthersFields) return false;
  const definition = isKind(live, KINDS.Secret) ? foldStringData(target.definition) : target.definition;
  return (invalid?.causes ?? []).some((cause) => {
    if (!IMMUTABLE.test(cause.message.replace(QUOTED, ''))) return false;
    const path = reachable(cause.field, live, merged);
    return names(definition, merged, path) && !sameJson(valueAt(live, path), valueAt(merged, path));
  });
}

/** The fields that the server objects to and the definition does not name: taking them away may be the remedy. */
export function obstacles({ definition }: Target, { merged, invalid }: Rehearsal): string[] {
  return (invalid?.causes ?? [])
    .filter(({ message }) => message.startsWith('Forbidden') && !IMMUTABLE.test(message))
    .map((cause) => cause.field)
    .filter(
      (text) => valueAt(merged, parsePath(text)) != null && !names(definition, merged, parsePath(text)),
    );
}

/** Servers name some fields as their own code does. This is as much of the path as the object has. */
function reachable(text: string, live: KubeObject, merged: KubeObject): FieldPath {
  const path = parsePath(text.replace(/^spec\.clusterIPs\[0]$/, 'spec.clusterIP'));
  const isAbsent = (depth: number): boolean =>
    [live, merged].every((object) => valueAt(object, path.slice(0, depth + 1)) === undefined);
  const depth = path.findIndex((_, index) => isAbsent(index));
  return depth < 0 ? path : path.slice(0, depth);
}

function names(definition: unknown, merged: KubeObject, path: FieldPath): boolean {
  return statedAt(definition, merged, path).length > 0;
}

function isNulled({ definition }: Target, merged: KubeObject, path: FieldPath): boolean {
  return isRecord(valueAt(merged, path)) && statedAt(definition, merged, path).includes(null);
}

/** What the definition says at a path of the merged object, whose lists hold more items and in another order. */
function statedAt(wanted: unknown, merged: unknown, [step, ...rest]: FieldPath): unknown[] {
  if (wanted === undefined) return [];
  if (step === undefined) return [wanted];
  const next = valueAt(merged, [step]);
  if (!Array.isArray(wanted)) return statedAt(field(wanted, step), next, rest);
  return wanted
    .filter((item) => [undefined, field(next, 'name')].includes(field(item, 'name')))
    .flatMap((item) => statedAt(item, next, rest));
}
