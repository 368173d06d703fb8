import type { ObjectDiff, RelatedObject } from '#api';
import { isRefusal } from '#compliance';
import type { Assignment, Report } from '#protocol';
import { plansOf, type TemplatePlan } from '../assignments/plan.js';
import { versionOf, waits } from '../assignments/version.js';
import { beyondUndo, type NetChange } from './capacity.js';
import { carryOut } from './carrying-out.js';
import { reachOf, withChapter, type Holdings, type Reach } from './chapters.js';
import { pruneFields, prunesFields } from './field-pruning.js';
import { Journal } from './journal.js';
import { policyLeftover } from './leftovers.js';
import type { Recording } from './recording.js';
import { recover } from './recovery.js';
import { Undo, type UndoServices } from './undo.js';
import type { Setting } from './wishes.js';

/** How long an undo waits for a deleted object to go, so that it can be made again. */
const TERMINATION_PATIENCE_MS = 45_000;
const TERMINATION_RECHECK_MS = 1000;
const NO_REACH: Reach = { run: [], returns: false, isTooOld: false };
const VOLATILE = 'the agent may not store its journal, so nothing could be undone after it restarts';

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

export interface RehearsedUndo extends Pick<JournalPass, 'pruneFields'> {
  undo: Undo;
  /** What could not be undone in its turn, if the release made these changes. */
  beyondUndo(changes: NetChange[]): ObjectDiff[];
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
    const reverses = isReversible(assignment);
    const pruning = enforcing(assignment)
      .filter(({ definition }) => prunesFields(definition))
      .map(({ name }) => name);
    const isKept = reverses || plansOf(assignment).some(({ definition }) => prunesFields(definition));
    await recover(journal, this.services.tools.cluster.objects);
    if (!isKept) await journal.erase();
    else if (reverses && !(await this.#undo(assignment, memory, previous))) return TERMINATION_RECHECK_MS;
    if (isKept && !waits(assignment)) await this.#beginChapter(assignment, journal, previous);

    const { undone } = journal.contents;
    const { leftovers = [], owned = [] } = (undone?.stamp === assignment.stamp && undone) || {};
    const recordingOf = (template: string): Recording | undefined =>
      reverses || pruning.includes(template) ? { journal, template } : undefined;
    return {
      leftovers: leftovers.length > 0 ? leftovers : undefined,
      owned,
      recordingOf,
      pruneFields: async (plan) => {
        if (!pruning.includes(plan.name) || memory.pruned.has(plan.name)) return;
        const setting = await this.#settingOf(assignment, recordingOf(plan.name));
        await pruneFields(this.services.tools, { ...setting, chapters: journal.chapters, plan });
        memory.pruned.add(plan.name);
      },
      close: () => journal.close(),
    };
  }

  /** Makes on a rehearsal's port the writes that a release would begin with. Nothing is stored. */
  async rehearse(upcoming: Assignment, stage: Omit<Setting, 'plans'>): Promise<RehearsedUndo> {
    const journal = this.#memories.get(upcoming.policy)?.journal;
    const all = journal?.chapters ?? [];
    const setting = { ...stage, plans: enforcing(upcoming) };
    const reach = upcoming.undo && isReversible(upcoming) ? reachOf(all, upcoming, false) : NO_REACH;
    const undo = await Undo.plan(this.services, { ...setting, assignment: upcoming, reach });
    await undo.make();
    const chapters = all.slice(0, all.length - reach.run.length);
    const volatile = journal?.isVolatile ? [policyLeftover(upcoming.policy, VOLATILE)] : [];
    return {
      undo,
      pruneFields: async (plan) => {
        if (plan.enforce && prunesFields(plan.definition))
          await pruneFields(this.services.tools, { ...setting, chapters, plan });
      },
      beyondUndo: (changes) =>
        isReversible(upcoming) && changes.length > 0
          ? [...volatile, ...beyondUndo(upcoming, chapters, changes)]
          : [],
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

  async #settingOf(assignment: Assignment, recording?: Recording): Promise<Setting> {
    const { tools, deliveries } = this.services;
    const { writer, cluster, secretHolders } = tools;
    await secretHolders.load();
    const port = writer.objects(cluster.objects, () => deliveries.isCurrent(assignment), recording);
    return { port, secretHolders, plans: enforcing(assignment) };
  }

  /** False while it has to wait. */
  async #undo(assignment: Assignment, memory: Memory, previous?: Report): Promise<boolean> {
    const { journal } = memory;
    const { undone } = journal.contents;
    if (!assignment.undo || (undone && undone.stamp === assignment.stamp)) return true;
    const reach = reachOf(journal.chapters, assignment, hasHistory(previous));
    if (reach.run.length === 0 && !reach.isTooOld && !reach.left) return true;

    const undo = await Undo.plan(this.services, {
      ...(await this.#settingOf(assignment)),
      assignment,
      reach,
    });
    if (undo.moves.some(({ isTerminating }) => isTerminating)) {
      const nowMs = this.services.tools.clock.monotonic();
      if (nowMs < (memory.waitingSinceMs ??= nowMs) + TERMINATION_PATIENCE_MS) return false;
    }
    await carryOut(this.services, undo, journal);
    return true;
  }

  async #beginChapter(assignment: Assignment, journal: Journal, previous?: Report): Promise<void> {
    const { revision, stamp, policy } = assignment;
    const last = journal.chapters.at(-1);
    const { undone } = journal.contents;
    if (last?.revision === revision && !last.undoing) return;
    // It was enforced before the journal began.
    const partial =
      (enforcing(assignment).length > 0 && hasHistory(previous) && previous?.stamp === stamp) || undefined;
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

function isReversible({ content }: Assignment): boolean {
  return content.spec.rolloutStrategy?.undo !== 'None';
}

function enforcing(assignment: Assignment): TemplatePlan[] {
  return waits(assignment) ? [] : plansOf(assignment).filter(({ enforce }) => enforce);
}

/** Whether the report shows that something has been released to this cluster. */
function hasHistory(report: Report | undefined): boolean {
  return report?.rolloutStatus === 'ToApply'
    ? report.lastReleased !== undefined
    : report?.details !== undefined;
}
