// An undo that outlasts a crash. The journal keeps the abandoned chapters until it has ended, so it can begin again.
import { digest, sameJson, type ObjectDiff } from '#api';
import { createStep, deleteStep, objectKey, updateStep, type Step } from '#compliance';
import { plansOf } from '../assignments/plan.js';
import { waits } from '../assignments/version.js';
import { isNative } from '../templates/template-kinds.js';
import { TemplateFault } from '../templates/template-result.js';
import {
  addStep,
  rebound,
  reboundRows,
  reversedBy,
  withChapter,
  type Chapter,
  type Intent,
} from './chapters.js';
import type { Journal } from './journal.js';
import { capped, leftover, REASONS, withEarlier } from './leftovers.js';
import { unmade, type Move } from './moves.js';
import type { Undo, UndoServices } from './undo.js';

export async function carryOut(services: UndoServices, undo: Undo, journal: Journal): Promise<void> {
  const { assignment, reach } = undo.order;
  const { policy, stamp } = assignment;
  const { log } = services.tools;
  const kept = journal.chapters.slice(0, journal.chapters.length - reach.run.length);
  if (undo.moves.some(({ write }) => write)) await announce(undo, journal);
  await undo.make((move, stored) => {
    const { write, object } = move;
    if (write && 'wanted' in write && write.verb !== 'update')
      journal.confirm(idOf(move), createStep(write.wanted, stored));
    log.info({ policy, verb: write?.verb, object: objectKey(object) }, 'undone');
  });

  const leftovers = withEarlier([...undo.leftovers, ...(await disarm(services, undo))], reach.left);
  for (const each of leftovers) log.warn({ policy, ...each }, 'left by an undo');
  await rewindTemplates(services, undo);
  const owned = reach.run[0]?.holdings?.inventory.filter(({ properties }) => properties?.createdByPolicy);
  const opening = chapterOf(
    undo,
    undo.moves.flatMap(({ carried }) => carried),
  );
  const left = leftovers.length > 0 ? capped(policy, leftovers) : undefined;
  const chapters = waits(assignment)
    ? kept
    : withChapter(kept, { ...opening, reversed: reversedBy(reach), left });
  journal.seen.clear();
  journal.revise({
    chapters: chapters.map((chapter) => rebound(chapter, undo.uids)),
    intents: new Map(),
    undone: { stamp, leftovers: left ?? [], owned: reboundRows(owned ?? [], undo.uids) },
  });
  await journal.save();
}

/** The undo's own writes go into the journal too. Another attempt takes them back first, and so starts where this one did. */
async function announce(undo: Undo, journal: Journal): Promise<void> {
  const intents = new Map<string, Intent>();
  const steps = undo.moves.flatMap((move) => {
    const { write } = move;
    if (write?.verb === 'update') return updateStep(write.live, write.stored);
    if (!write || write.verb === 'delete') return [];
    const old = write.verb === 'recreate' ? write.live : undefined;
    intents.set(idOf(move), { step: createStep(write.wanted), replaces: old?.metadata.uid });
    return old ? deleteStep(old) : [];
  });
  const attempt = { ...chapterOf(undo, steps), undoing: true };
  const last = journal.chapters.at(-1);
  if (!last?.undoing || !sameJson([...last.steps], [...attempt.steps]))
    journal.revise({ chapters: [...journal.chapters, attempt] });
  await journal.announce(intents);

  // An object is deleted to be made again only if the journal could take it whole.
  const isSpared = ({ object }: Move): boolean =>
    journal.chapters.at(-1)?.steps.get(objectKey(object))?.[0]?.verb === 'delete';
  undo.moves = undo.moves.map((move) =>
    move.write?.verb !== 'recreate' || isSpared(move) ? move : unmade(move, REASONS.Unrecorded),
  );
}

function idOf({ object }: Move): string {
  return digest(['undo', object]);
}

function chapterOf({ order: { assignment, reach } }: Undo, steps: Step[]): Chapter {
  const chapter = { revision: assignment.revision, steps: new Map(), holdings: reach.run[0]?.holdings };
  for (const step of steps) addStep(chapter, step);
  return chapter;
}

async function rewindTemplates({ store, evaluators }: UndoServices, undo: Undo): Promise<void> {
  const { assignment, reach } = undo.order;
  for (const template of reach.run.length > 0 ? store.ownedBy(assignment.policy) : []) {
    const evaluator = evaluators.configuration(template);
    if (!evaluator) continue;
    const rows = evaluator.inventory.objects.filter(({ object }) => undo.staysInInventory(object));
    evaluator.rewind(reboundRows(rows, undo.uids), undo.precedentsOf(template.metadata.name) ?? []);
    await store.saveStatus(template, evaluator.status);
  }
}

/** A first rollout's templates of other kinds would go on acting while the policy waits. */
async function disarm(
  { store }: UndoServices,
  { order: { assignment, reach } }: Undo,
): Promise<ObjectDiff[]> {
  if (!waits(assignment) || reach.run.length === 0) return [];
  // Just after a start, they may not have been found yet.
  for (const { definition } of plansOf(assignment).filter(({ fault }) => !fault)) {
    await store.prepare(definition).catch((error: unknown) => {
      if (!(error instanceof TemplateFault)) throw error;
    });
  }
  const foreign = store.ownedBy(assignment.policy).filter((template) => !isNative(template));
  for (const template of foreign) await store.disarm(template);
  return foreign.map((template) => leftover(template, REASONS.Foreign));
}
