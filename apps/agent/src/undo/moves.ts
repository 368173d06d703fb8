// From what an undo wants of one object to the writes that the server will take. Nothing here writes.
import { isKind, KINDS, sameJson, type KubeObject, type Resource } from '#api';
import { contentOf, createStep, isRefusal, portable, serverText, undoOutcome } from '#compliance';
import { updateStep, withContent, withDemands, withLasting } from '#compliance';
import type { Case, ClusterPort, ObjectRef, Refusal, Step, UndoOutcome } from '#compliance';
import type { TemplatePlan } from '../assignments/plan.js';
import { reasonFor, REASONS, refused } from './leftovers.js';
import { lookUp } from './recovery.js';
import type { Wishes } from './wishes.js';

export type UndoWrite = { resource: Resource } & (
  | { verb: 'create'; wanted: KubeObject }
  | { verb: 'recreate'; live: KubeObject; wanted: KubeObject }
  /** `stored` is the server's reply to a dry run. */
  | { verb: 'update'; live: KubeObject; wanted: KubeObject; stored: KubeObject }
  | { verb: 'delete'; live: KubeObject }
);

export interface Move {
  object: ObjectRef;
  write?: UndoWrite;
  /** What the new revision asks for, as its own steps, so that it can be undone in its turn. */
  carried: Step[];
  /** The UIDs under which the journal may know the object. */
  uids: (string | undefined)[];
  /** The UID that it has now. */
  uid?: string;
  leftover?: string;
  /** It cannot be made again until the old one has gone. */
  isTerminating?: boolean;
  /** The server's words about it may quote a secret. */
  isSecret?: boolean;
}

export interface Terms {
  /** Only its reads and dry runs are used. */
  port: ClusterPort;
  wishes: Wishes;
  isDue: (plan: TemplatePlan) => boolean;
  isClaimed: (object: ObjectRef) => boolean;
  /** Whether the new revision would have pruned it too. */
  staysPruned: (step: Step) => boolean;
  holdsSecret: (object: KubeObject) => boolean;
}

export async function moveFor(object: ObjectRef, steps: readonly Step[], terms: Terms): Promise<Move> {
  const move: Move = { object, carried: [], uids: [], isSecret: true };
  try {
    const found = await lookUp(terms.port, object);
    if (!found) return steps[0]?.verb === 'create' ? move : { ...move, leftover: REASONS.Unserved };
    const { resource, live } = found;
    const given = caseOf(object, steps, live, terms);
    move.isSecret =
      isKind(object, KINDS.Secret) ||
      terms.holdsSecret(live ?? object) ||
      given.demands.some(({ secrecy }) => secrecy !== 'none');
    return { ...move, uid: live?.metadata.uid, ...(await plan({ object, resource, given }, terms)) };
  } catch (error) {
    return refusedMove(move, error);
  }
}

/** Throws anything but a refusal, and one that only means that the object has changed meanwhile. */
export function refusedMove(move: Move, error: unknown): Move {
  if (!isRefusal(error, 'BadRequest', 'Forbidden', 'Invalid', 'NotFound')) throw error;
  return unmade(move, refused(serverText(error, move.isSecret ? 'anywhere' : 'none')));
}

export function unmade({ object }: Move, leftover: string): Move {
  return { object, carried: [], uids: [], leftover };
}

function caseOf(
  object: ObjectRef,
  steps: readonly Step[],
  found: KubeObject | undefined,
  terms: Terms,
): Subject['given'] {
  const live = found?.metadata.deletionTimestamp ? undefined : found;
  // Of an object that the steps made, nothing would be left for a template that has to wait.
  const isDue = steps[0]?.verb === 'create' ? () => true : terms.isDue;
  return { steps, live, isTerminating: live !== found, ...terms.wishes.caseOf(object, live, isDue) };
}

interface Subject {
  object: ObjectRef;
  resource: Resource;
  given: Case & { isTerminating?: boolean };
}

async function plan(subject: Subject, terms: Terms): Promise<Partial<Move>> {
  const { object, resource, given } = subject;
  const { live, steps, stays } = given;
  const outcome = undoOutcome(given);
  const { base, wanted, remnant } = outcome;
  const last = steps.at(-1);
  if (terms.wishes.forbids(object) || (!live && !stays && last && terms.staysPruned(last)))
    return { carried: [...steps] };

  const leftover = remnant && reasonFor(remnant);
  if (!wanted) return live ? deletion(subject, live, terms) : { leftover };
  // A namesake that holds just what was to come back is taken for it: an undo that was cut short made it.
  const uids = remnant?.cause === 'Replaced' ? [] : steps.map(({ uid }) => uid);
  if (!live) {
    if (given.isTerminating) return { isTerminating: true, leftover: REASONS.Terminating };
    const write = { verb: 'create', resource, wanted: portable(wanted) } as const;
    return { write, uids, leftover, carried: carriedFrom(base, wanted, given) };
  }
  const altered = await alteration(subject, { ...outcome, live, wanted }, terms);
  return { uids, leftover, ...altered, carried: withLasting(altered.carried ?? [], steps, remnant) };
}

function deletion({ object, resource }: Subject, live: KubeObject, terms: Terms): Partial<Move> {
  if (terms.isClaimed(object)) return { leftover: REASONS.Claimed };
  if (terms.wishes.mayName(object)) return { leftover: REASONS.Unsure };
  return { write: { verb: 'delete', resource, live } };
}

async function alteration(
  subject: Subject,
  { base, live, wanted }: UndoOutcome & { live: KubeObject; wanted: KubeObject },
  terms: Terms,
): Promise<Partial<Move>> {
  const { object, resource, given } = subject;
  const update = withContent(live, contentOf(wanted));
  const isAsWanted = (stored: KubeObject): boolean => sameJson(contentOf(stored), contentOf(live));
  try {
    const stored = isAsWanted(update) ? live : await terms.port.dryRunUpdate(resource, update);
    const write = isAsWanted(stored)
      ? undefined
      : ({ verb: 'update', resource, live, wanted: update, stored } as const);
    return { write, carried: carriedFrom(base, stored, given, wanted) };
  } catch (error) {
    if (!isRefusal(error, 'Invalid')) throw error;
    if (mayRecreate(live, wanted) && !(await obstacleTo(resource, wanted, terms))) {
      if (terms.isClaimed(object)) return { leftover: REASONS.Claimed, uids: [] };
      const write = { verb: 'recreate', resource, live, wanted: portable(wanted) } as const;
      return { write, carried: carriedFrom(base, wanted, given) };
    }
    // It may be the new content that is refused. That is for its own template to deal with, and to report.
    if (given.demands.length === 0 || !base.object || base.isHusk) throw error;
    const plain = { ...subject, given: { ...given, demands: [] } };
    return alteration(plain, { base, live, wanted: base.object }, terms);
  }
}

/** An immutable ConfigMap or Secret has no other way back. Anything else is made again only if the steps did that. */
function mayRecreate(live: KubeObject, wanted: KubeObject): boolean {
  const isSealed =
    [KINDS.ConfigMap, KINDS.Secret].some((kind) => isKind(live, kind)) && contentOf(live).immutable === true;
  return (isSealed || live.metadata.uid !== wanted.metadata.uid) && !live.metadata.finalizers?.length;
}

/** A server validates before it looks for a namesake, so AlreadyExists means that the object is good. */
async function obstacleTo(
  resource: Resource,
  wanted: KubeObject,
  { port }: Terms,
): Promise<Refusal | undefined> {
  try {
    await port.create(resource, portable(wanted), { dryRun: true });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    if (error.reason !== 'AlreadyExists' && !/already allocated|exceeded quota/.test(error.message))
      return error;
  }
  return undefined;
}

function carriedFrom(
  { object, isHusk }: UndoOutcome['base'],
  stored: KubeObject,
  given: Case,
  sent = stored,
): Step[] {
  if (!object || given.demands.length === 0) return [];
  if (!isHusk) return sameJson(contentOf(object), contentOf(sent)) ? [] : [updateStep(object, stored)];
  const step = createStep(withDemands(given.demands, withContent(object, {})), stored);
  // What someone else has put into it stays theirs, and still keeps it from being deleted.
  const isShared = undoOutcome({ ...given, demands: [], stays: false }).wanted !== undefined;
  return [isShared && step.verb === 'create' ? { ...step, fingerprint: '' } : step];
}
