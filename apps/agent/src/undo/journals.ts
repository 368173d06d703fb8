import type { ObjectDiff, RelatedObject } from '#api';
import { isRefusal } from '#compliance';
import type { Assignment, Report } from '#protocol';
import { plansOf, type TemplatePlan } from '../assignments/plan.js';
import { versionOf, waits } from '../assignments/version.js';
import { reachOf, withChapter, type Holdings } from './chapters.js';
import { pruneFields, prunesFields } from './field-pruning.js';
import { Journal } from './journal.js';
import type { Recording } from './recording.js';
import { recover } from './recovery.js';
import { Undo, type UndoServices } from './undo.js';

/** How long an undo waits for a deleted object to go, so that it can be made again. */
const TERMINATION_PATIENCE_MS = 45_000;
const TERMINATION_RECHECK_MS = 1000;

/** A policy's journal, as one pass uses it. */
export interface JournalPass {
  /** What the undo of this stamp left. */
  leftovers?: ObjectDiff[];
  /** What the policy had created before the revisions that were undone, and still counts as its own. */
  owned: RelatedObject[];
  /** Undefined where no journal is kept. */
  recordingOf(template: string): Recording | undefined;
  /** Call it before a template is enforced. */
  pruneFields(plan: TemplatePlan): Promise<void>;
  /** Stores what the pass has written. */
  close(): Promise<void>;
}

interface Memory {
  journal: Journal;
  version?: string;
  /** The templates whose fields have been pruned for this version. */
  pruned: Set<string>;
  waitingSinceMs?: number;
}

/** Keeps each policy's journal, and undoes what an assignment says to. */
export class Journals {
  readonly #memories = new Map<string, Memory>();

  constructor(private readonly services: UndoServices) {}

  /**
   * Readies the journal for a pass, after any undo. A number is the time after which to try again: until then nothing
   * may be enforced or reported. `previous` is the last report on the policy.
   */
  async open(assignment: Assignment, previous: Report | undefined): Promise<JournalPass | number> {
    const memory = await this.#memoryOf(assignment);
    const { journal } = memory;
    const plans = waits(assignment) ? [] : plansOf(assignment).filter(({ enforce }) => enforce);
    const reverses = assignment.content.spec.rolloutStrategy?.undo !== 'None';
    const pruning = plans.filter(({ definition }) => prunesFields(definition)).map(({ name }) => name);
    const isKept = reverses || plansOf(assignment).some(({ definition }) => prunesFields(definition));
    await recover(journal, this.services.tools.cluster.objects);
    if (!isKept) await journal.erase();
    else if (reverses && !(await this.#undo(assignment, plans, memory, previous)))
      return TERMINATION_RECHECK_MS;
    if (isKept && !waits(assignment)) await this.#beginChapter(assignment, journal, previous, plans);

    const { undone } = journal.contents;
    const { leftovers = [], owned = [] } = (undone?.stamp === assignment.stamp && undone) || {};
    const recordingOf = (template: string): Recording | undefined =>
      reverses || pruning.includes(template) ? { journal, template } : undefined;
    return {
      leftovers: leftovers.length > 0 ? leftovers : undefined,
      owned,
      recordingOf,
      pruneFields: async (plan) => {
        const { tools, deliveries } = this.services;
        if (!pruning.includes(plan.name) || memory.pruned.has(plan.name)) return;
        const mayWrite = (): boolean => deliveries.isCurrent(assignment);
        const port = tools.writer.objects(tools.cluster.objects, mayWrite, recordingOf(plan.name));
        await pruneFields(tools, { journal, plan, plans, port });
        memory.pruned.add(plan.name);
      },
      close: () => journal.close(),
    };
  }

  /** The policy is not in force here, and another agent may have written its journal by the time that it is. */
  release(policy: string): void {
    if (!this.#memories.get(policy)?.journal.isVolatile) this.#memories.delete(policy);
  }

  async erase(policy: string): Promise<void> {
    this.#memories.delete(policy);
    await (await Journal.load(this.services.tools, policy)).erase();
  }

  async #memoryOf(assignment: Assignment): Promise<Memory> {
    const known = this.#memories.get(assignment.policy);
    const isKnown = known && !known.journal.isStale;
    if (isKnown && known.version === versionOf(assignment)) return known;
    const journal = isKnown ? known.journal : await Journal.load(this.services.tools, assignment.policy);
    const memory = { journal, version: versionOf(assignment), pruned: new Set<string>() };
    this.#memories.set(assignment.policy, memory);
    return memory;
  }

  /** False while it has to wait. */
  async #undo(
    assignment: Assignment,
    plans: TemplatePlan[],
    memory: Memory,
    previous?: Report,
  ): Promise<boolean> {
    const { journal } = memory;
    const { undone } = journal.contents;
    if (!assignment.undo || (undone && undone.stamp === assignment.stamp)) return true;
    const reach = reachOf(journal.chapters, assignment, hasHistory(previous));
    if (reach.run.length === 0 && !reach.isTooOld) return true;

    const undo = await Undo.plan(this.services, { assignment, plans, journal, reach });
    if (undo.moves.some(({ isTerminating }) => isTerminating)) {
      const nowMs = this.services.tools.clock.monotonic();
      if (nowMs < (memory.waitingSinceMs ??= nowMs) + TERMINATION_PATIENCE_MS) return false;
    }
    await undo.carryOut();
    return true;
  }

  async #beginChapter(
    assignment: Assignment,
    journal: Journal,
    previous: Report | undefined,
    plans: TemplatePlan[],
  ): Promise<void> {
    const { revision, stamp, policy } = assignment;
    const last = journal.chapters.at(-1);
    const { undone } = journal.contents;
    if (last?.revision === revision && !last.undoing) return;
    // It was enforced before the journal began.
    const partial = (plans.length > 0 && hasHistory(previous) && previous?.stamp === stamp) || undefined;
    const chapter = { revision, steps: new Map(), holdings: this.#holdingsOf(policy), partial };
    journal.seen.clear();
    journal.revise({
      chapters: withChapter(journal.chapters, chapter),
      undone: undone?.stamp === stamp ? undone : undefined,
    });
    // A refusal comes again with the first write, where it is reported.
    await journal.save().catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
    });
  }

  #holdingsOf(policy: string): Holdings {
    const { store, evaluators } = this.services;
    const holdings: Holdings = { inventory: [], precedents: [] };
    for (const template of store.ownedBy(policy)) {
      const evaluator = evaluators.configuration(template);
      holdings.inventory.push(...(evaluator?.inventory.objects ?? []));
      if (evaluator?.precedents.length)
        holdings.precedents.push([template.metadata.name, evaluator.precedents]);
    }
    return holdings;
  }
}

/** Whether the report shows that something has been released to this cluster. */
function hasHistory(report: Report | undefined): boolean {
  return report?.rolloutStatus === 'ToApply'
    ? report.lastReleased !== undefined
    : report?.details !== undefined;
}
