import type { KubeObject, ObjectDiff } from '#api';
import { deleteStep, objectKey, type ClusterPort, type ObjectRef, type Step } from '#compliance';
import type { Assignment } from '#protocol';
import { plansOf, type TemplatePlan } from '../assignments/plan.js';
import { waits } from '../assignments/version.js';
import { recordOf } from '../fields.js';
import { findRivals, type Census } from '../pruning/claimants.js';
import { claimsOf } from '../pruning/claims.js';
import type { Pruner } from '../pruning/pruner.js';
import type { EvaluatorTools } from '../templates/evaluator.js';
import { pruneBehaviorOf } from '../templates/inventory.js';
import { isNative } from '../templates/template-kinds.js';
import { TemplateFault } from '../templates/template-result.js';
import { addStep, rebound, reboundRows, stepsIn, withChapter, type Chapter, type Reach } from './chapters.js';
import type { Journal } from './journal.js';
import { capped, incomplete, leftover, policyLeftover, REASONS, tooOld } from './leftovers.js';
import { moveFor, refusedMove, type Move, type UndoWrite } from './moves.js';
import { Wishes } from './wishes.js';

export interface UndoServices extends Census {
  tools: EvaluatorTools;
  pruner: Pruner;
}

export interface UndoOrder {
  assignment: Assignment;
  /** The templates whose demands stand. */
  plans: TemplatePlan[];
  journal: Journal;
  reach: Reach;
}

/** One attempt to reverse a run of chapters. Until it ends the journal keeps them, so another can follow a crash. */
export class Undo {
  readonly #port: ClusterPort;
  /** From the UIDs that objects had to those that they have now. */
  readonly #uids = new Map<string | undefined, string | undefined>();

  private constructor(
    private readonly services: UndoServices,
    private readonly order: UndoOrder,
    private readonly wishes: Wishes,
    public moves: Move[] = [],
  ) {
    const { writer, cluster } = services.tools;
    this.#port = writer.objects(cluster.objects, () => services.deliveries.isCurrent(order.assignment));
  }

  /** Works out the moves, by reads and dry runs alone. */
  static async plan(services: UndoServices, order: UndoOrder): Promise<Undo> {
    const { run } = order.reach;
    const { tools } = services;
    const wishes = await Wishes.of(tools, run.length > 0 ? order.plans : [], run[0]?.holdings?.precedents);
    const undo = new Undo(services, order, wishes);
    const firstTier = Math.min(...order.plans.map(({ tier }) => tier));
    const isClaimed = undo.#claims();
    const terms = {
      port: tools.writer.rehearsal(tools.cluster.objects),
      wishes,
      isClaimed,
      isDue: ({ tier, dependencies }: TemplatePlan) => tier === firstTier && dependencies.length === 0,
      staysPruned: (step: Step) => undo.#staysPruned(step),
      holdsSecret: (object: KubeObject) => tools.secretHolders.has(object),
    };
    for (const steps of [...stepsIn(run).values()].reverse()) {
      if (steps[0]) undo.moves.push(await moveFor(steps[0].object, steps, terms));
    }
    // What comes back may be what an update refers to, and what goes may be referred to until then.
    const rank = ({ write, object }: Move): number =>
      object.kind === 'Namespace'
        ? -1
        : ['create', 'recreate', 'update', 'delete'].indexOf(write?.verb ?? '');
    undo.moves.sort((a, b) => rank(a) - rank(b));
    return undo;
  }

  get leftovers(): ObjectDiff[] {
    const { assignment, reach } = this.order;
    const gaps = reach.run.filter(({ partial }) => partial).map(({ revision }) => incomplete(revision));
    return [
      ...[...(reach.isTooOld ? [tooOld(assignment.revision)] : []), ...new Set(gaps)].map((reason) =>
        policyLeftover(assignment.policy, reason),
      ),
      ...this.moves.flatMap((move) => (move.leftover ? leftover(move.object, move.leftover) : [])),
    ];
  }

  async carryOut(): Promise<void> {
    const { assignment, journal, reach } = this.order;
    const { log } = this.services.tools;
    const { policy, stamp } = assignment;
    const isAttempt = ({ undoing, revision }: Chapter): boolean =>
      !!undoing && revision === assignment.revision;
    const kept = journal.chapters.slice(0, journal.chapters.length - reach.run.length);
    if (this.moves.some(({ write }) => write)) {
      const run = reach.run.filter((chapter) => !isAttempt(chapter));
      const attempt = this.#opening().map((chapter) => ({ ...chapter, undoing: true }));
      const spared = this.moves.flatMap(({ write }) =>
        write?.verb === 'recreate' ? deleteStep(write.live) : [],
      );
      // An object that is to be made again is stored whole first, or a crash in between would lose it.
      const last = run.at(-1);
      for (const step of spared)
        last?.steps.set(objectKey(step.object), [...(last.steps.get(objectKey(step.object)) ?? []), step]);
      journal.revise({ chapters: [...kept, ...run, ...attempt] });
      await journal.save();
    }
    const done: Move[] = [];
    for (const move of this.moves)
      done.push(await this.#make(move).catch((error) => refusedMove(move, error)));
    this.moves = done;

    const leftovers = [...this.leftovers, ...(await this.#disarm())];
    await this.#rewindTemplates();
    for (const each of leftovers) log.warn({ policy, ...each }, 'left by an undo');
    const owned = (reach.run[0]?.holdings?.inventory ?? []).filter(
      ({ properties }) => properties?.createdByPolicy,
    );
    journal.seen.clear();
    journal.revise({
      chapters: this.#opening()
        .reduce(withChapter, kept)
        .map((chapter) => rebound(chapter, this.#uids)),
      undone: { stamp, leftovers: capped(policy, leftovers), owned: reboundRows(owned, this.#uids) },
    });
    await journal.save();
  }

  /** The new revision's chapter. A waiting one has none. */
  #opening(): Chapter[] {
    const { assignment, reach } = this.order;
    const chapter = { revision: assignment.revision, steps: new Map(), holdings: reach.run[0]?.holdings };
    for (const step of this.moves.flatMap(({ carried }) => carried)) addStep(chapter, step);
    return waits(assignment) ? [] : [chapter];
  }

  async #make(move: Move): Promise<Move> {
    const { write, object } = move;
    const deletes = write?.verb === 'delete' || write?.verb === 'recreate';
    if (deletes && this.#claims()(object))
      return { object, carried: [], uids: [], leftover: REASONS.Claimed };
    if (write?.verb === 'recreate' && !this.#isSpared(object))
      return { object, carried: [], uids: [], leftover: REASONS.Unrecorded };
    const uid = write ? (await this.#write(write))?.metadata.uid : move.uid;
    for (const old of uid ? move.uids : []) if (old) this.#uids.set(old, uid);
    if (!write) return move;
    const { policy } = this.order.assignment;
    this.services.tools.log.info({ policy, verb: write.verb, object: objectKey(object) }, 'undone');
    const isHeld = write.verb === 'delete' && (await this.#isHeld(write));
    return isHeld ? { ...move, leftover: REASONS.Terminating } : move;
  }

  async #write(write: UndoWrite): Promise<KubeObject | undefined> {
    const { resource } = write;
    if (write.verb === 'update') return this.#port.update(resource, write.wanted);
    if (write.verb !== 'create') await this.#port.delete(resource, write.live);
    return write.verb === 'delete' ? undefined : this.#port.create(resource, write.wanted);
  }

  async #isHeld({ resource, live }: UndoWrite & { verb: 'delete' }): Promise<boolean> {
    const { name, namespace, uid, finalizers = [] } = live.metadata;
    return finalizers.length > 0 && (await this.#port.get(resource, name, namespace))?.metadata.uid === uid;
  }

  #isSpared(object: ObjectRef): boolean {
    const steps = this.order.journal.chapters.flatMap(
      (chapter) => chapter.steps.get(objectKey(object)) ?? [],
    );
    return steps.some(({ verb }) => verb === 'delete') && steps.every(({ verb }) => verb !== 'unrecorded');
  }

  #claims(): (object: ObjectRef) => boolean {
    const isClaimed = claimsOf(findRivals(this.services, this.order.assignment.policy));
    return ({ apiVersion, kind, metadata }) => {
      const target = { apiVersion, kind, ...metadata, uid: '' };
      return isClaimed(target) || this.services.pruner.isReserved(target);
    };
  }

  /** A fix that lets go of an object, as the failed revision did, asks for its pruning. */
  #staysPruned(step: Step): boolean {
    const { plans, reach } = this.order;
    if (step.verb !== 'delete' || !step.pruned || reach.returns) return false;
    const plan = plans.find(({ name }) => name === step.template);
    return (
      !plan || pruneBehaviorOf({ ...recordOf(plan.definition.spec), remediationAction: 'enforce' }) !== 'None'
    );
  }

  /** What only the abandoned revisions took on has been dealt with here, and must not be pruned as well. */
  async #rewindTemplates(): Promise<void> {
    const { store, evaluators } = this.services;
    const { assignment, reach } = this.order;
    const [first] = reach.run;
    if (!first) return;
    const held = new Set(first.holdings?.inventory.map(({ object }) => objectKey(object)));
    const keeps = (object: ObjectRef): boolean =>
      held.has(objectKey(object)) || this.wishes.namers(object).length > 0 || this.wishes.mayName(object);
    for (const template of store.ownedBy(assignment.policy)) {
      const evaluator = evaluators.configuration(template);
      if (!evaluator) continue;
      const rows = evaluator.inventory.objects.filter(({ object }) => keeps(object));
      const precedents = new Map(first.holdings?.precedents).get(template.metadata.name);
      evaluator.rewind(reboundRows(rows, this.#uids), precedents ?? []);
      await store.saveStatus(template, evaluator.status);
    }
  }

  /** A first rollout's templates of other kinds are objects that it made, too. */
  async #disarm(): Promise<ObjectDiff[]> {
    const { store } = this.services;
    const { assignment } = this.order;
    if (!waits(assignment) || this.order.reach.run.length === 0) return [];
    for (const { definition, fault } of plansOf(assignment))
      if (!fault && !isNative(definition)) await store.prepare(definition).catch(unlessFault);
    const foreign = store.ownedBy(assignment.policy).filter((template) => !isNative(template));
    for (const template of foreign) await store.disarm(template);
    return foreign.map((template) => leftover(template, REASONS.Foreign));
  }
}

function unlessFault(error: unknown): void {
  if (!(error instanceof TemplateFault)) throw error;
}
