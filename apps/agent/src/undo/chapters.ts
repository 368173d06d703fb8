// A journal's contents, and the decisions that need nothing else.
import type { ObjectDiff, RelatedObject } from '#api';
import { objectKey, withStep, type KnownPrecedent, type Step } from '#compliance';
import type { Assignment } from '#protocol';
import { waits } from '../assignments/version.js';

/** More than the hub can name: ten revisions that succeeded, and ten that were tried since. */
const MAX_CHAPTERS = 32;

/** What a policy's templates remembered when a release began. */
export interface Holdings {
  inventory: RelatedObject[];
  /** By template. */
  precedents: [string, KnownPrecedent[]][];
}

/** One release of a revision, and what was written under it. */
export interface Chapter {
  revision: string;
  /** By object, in the order in which they were first written. */
  steps: Map<string, readonly Step[]>;
  holdings?: Holdings;
  /** More was written than `steps` shows. */
  partial?: boolean;
  /** It began with an undo that has not ended, so its steps may not have been carried out. */
  undoing?: boolean;
  /** The revisions that had come after the state to which this chapter returned. Their own chapters are gone. */
  reversed?: string[];
  /** What the undo that began it left. A return to this chapter returns to those things too. */
  left?: ObjectDiff[];
}

/** A write that is about to be made, or whose result is unknown. It belongs to the last chapter. */
export interface Intent {
  step: Step;
  /** The resourceVersion that an update replaces. */
  over?: string;
  /** The UID of the object that a creation replaces. */
  replaces?: string;
}

export interface Contents {
  /** Oldest first. */
  chapters: Chapter[];
  /** By a digest of the request. */
  intents: Map<string, Intent>;
  /** The last undo. `owned` is what the policy had created before the abandoned revisions. */
  undone?: { stamp: string | undefined; leftovers: ObjectDiff[]; owned: RelatedObject[] };
}

export function addStep({ steps }: Pick<Chapter, 'steps'>, step: Step): void {
  const key = objectKey(step.object);
  const next = withStep(steps.get(key) ?? [], step);
  if (next.length > 0) steps.set(key, next);
  else steps.delete(key);
}

/** Each object's steps through several chapters. */
export function stepsIn(chapters: readonly Chapter[]): Map<string, Step[]> {
  const all = new Map<string, Step[]>();
  for (const [key, steps] of chapters.flatMap((chapter) => [...chapter.steps]))
    all.set(key, [...(all.get(key) ?? []), ...steps]);
  return all;
}

/** The oldest chapters become one that no revision names. What they added can still be pruned. */
export function withChapter(chapters: readonly Chapter[], next: Chapter): Chapter[] {
  const [first, second, ...rest] = chapters;
  if (!first || !second || chapters.length < MAX_CHAPTERS) return [...chapters, next];
  const merged = { revision: '', steps: new Map(first.steps) };
  for (const step of [...second.steps.values()].flat()) addStep(merged, step);
  return [merged, ...rest, next];
}

export interface Reach {
  /** The trailing chapters that are to be undone. */
  run: Chapter[];
  /** The assignment goes back to how things once were. */
  returns: boolean;
  /** The journal does not reach as far back as the assignment does. */
  isTooOld: boolean;
  /** What an earlier undo had left of the state to which this one returns. */
  left?: ObjectDiff[];
}

/** @param hasHistory Something had been released to this cluster before. */
export function reachOf(chapters: readonly Chapter[], assignment: Assignment, hasHistory: boolean): Reach {
  const { revision, undo, cause } = assignment;
  const abandoned = undo?.abandoned ?? [];
  const own = waits(assignment)
    ? -1
    : chapters.findLastIndex((each) => each.revision === revision && !each.undoing);
  const sound = chapters.findLastIndex((each) => !each.undoing && !abandoned.includes(each.revision));
  const goesBack = !waits(assignment) && (cause === 'Rollback' || cause === 'Revert');
  const isLost = chapters.length === 0 && abandoned.length > 0;
  const fork = goesBack ? chapters.findIndex(({ reversed }) => reversed?.includes(revision)) : -1;
  const base = fork < 0 ? sound : Math.min(fork, sound);
  return {
    run: chapters.slice((own < 0 ? base : own) + 1),
    returns: own >= 0 || goesBack || waits(assignment),
    isTooOld: own < 0 && fork < 0 && hasHistory && (goesBack || isLost),
    left: goesBack ? chapters[own]?.left : undefined,
  };
}

/** What the chapter that an undo opens remembers of those that it replaces. */
export function reversedBy({ run, returns }: Reach): string[] | undefined {
  if (!returns) return undefined;
  return [...new Set(run.flatMap(({ revision, reversed = [] }) => [...reversed, revision]))].slice(
    -MAX_CHAPTERS,
  );
}

/** An object that an undo made again goes on under its new UID. */
export function rebound(
  chapter: Chapter,
  uids: ReadonlyMap<string | undefined, string | undefined>,
): Chapter {
  const rebind = (step: Step): Step =>
    step.verb === 'delete' ? step : { ...step, uid: uids.get(step.uid) ?? step.uid };
  const { steps, holdings } = chapter;
  return {
    ...chapter,
    steps: new Map([...steps].map(([key, ofObject]) => [key, ofObject.map(rebind)])),
    holdings: holdings && { ...holdings, inventory: reboundRows(holdings.inventory, uids) },
  };
}

export function reboundRows(
  rows: readonly RelatedObject[],
  uids: ReadonlyMap<string | undefined, string | undefined>,
): RelatedObject[] {
  return rows.map(({ properties, ...row }) => ({
    ...row,
    properties: { ...properties, uid: uids.get(properties?.uid) ?? properties?.uid },
  }));
}
