// What is kept of a write, so that it can be reversed.
import { isKind, OLM_KINDS, sameJson, type KubeObject } from '#api';
import type { Fields } from '../comparison/fields.js';
import { foldStringData } from '../comparison/objects.js';
import type { Subscription } from '../operators/olm.js';
import type { ObjectRef } from '../status.js';
import { contentOf, fingerprintOf } from './content.js';
import { compose, narrow, projected, replay, type Edit } from './values.js';

interface Subject {
  object: ObjectRef;
  /** Absent from a creation that has yet to be made. */
  uid?: string;
  /** The template that wrote it. */
  template?: string;
}

export type Step = Subject &
  /** `installed` is the version that a Subscription had before it. */
  (
    | ({ verb: 'update'; fingerprints?: Edit<string>; installed?: string } & Edit<Fields>)
    | { verb: 'create'; after: Fields; fingerprint: string }
    | { verb: 'delete'; before: KubeObject; pruned?: boolean }
    /** It was too big to keep. */
    | { verb: 'unrecorded' }
  );

function subjectOf({ apiVersion, kind, metadata: { name, namespace, uid } }: KubeObject): Subject {
  return { object: { apiVersion, kind, metadata: { name, namespace } }, uid };
}

export function updateStep(live: KubeObject, stored: KubeObject): Step {
  const edit = narrow({ before: contentOf(live), after: contentOf(stored) });
  const fingerprints = { before: fingerprintOf(live), after: fingerprintOf(stored) };
  const installed = isKind(live, OLM_KINDS.Subscription) && (live as Subscription).status?.installedCSV;
  return { ...subjectOf(live), verb: 'update', ...edit, fingerprints, ...(installed && { installed }) };
}

export function createStep(sent: KubeObject, stored = foldStringData(sent)): Step {
  const after = projected(contentOf(stored), contentOf(foldStringData(sent))) as Fields;
  return { ...subjectOf(stored), verb: 'create', after, fingerprint: fingerprintOf(stored) };
}

export function deleteStep(live: KubeObject): Step {
  const { status, ...before } = live as KubeObject & Fields;
  return { ...subjectOf(live), verb: 'delete', before };
}

/** Whether an update only brings back what the object held when it was last seen. */
export function isRepair(step: Step, seen: KubeObject | undefined): boolean {
  if (step.verb !== 'update' || !seen || seen.metadata.uid !== step.uid) return false;
  return sameJson(replay(step, contentOf(seen)), contentOf(seen));
}

/** One object's steps, with another after them. The first inverse of each path is kept, so they stay few. */
export function withStep(steps: readonly Step[], step: Step): readonly Step[] {
  const last = steps.at(-1);
  const earlier = steps.slice(0, -1);
  if (last?.verb === 'unrecorded') return steps;
  if (step.verb === 'unrecorded') return [step];
  // What someone else has deleted took its edits with it.
  if (step.verb === 'create') return [...steps.slice(0, steps.findIndex(isDeletion) + 1), step];
  if (step.verb === 'delete') {
    if (last?.verb === 'create' && last.uid === step.uid) return earlier;
    return steps.some(isDeletion) ? steps.slice(0, steps.findIndex(isDeletion) + 1) : [...steps, step];
  }
  const { fingerprints, ...update } = step;
  if (!last || last.verb === 'delete' || last.uid !== step.uid) return [...steps, update];
  if (last.verb === 'update') return [...earlier, { ...last, ...(compose(last, step) as Edit<Fields>) }];
  const fingerprint = last.fingerprint === fingerprints?.before ? fingerprints.after : last.fingerprint;
  return [...earlier, { ...last, after: replay(step, last.after) as Fields, fingerprint }];
}

function isDeletion({ verb }: Step): boolean {
  return verb === 'delete';
}
