import type { KubeObject, ObjectDiff } from '#api';
import { objectKey, type KnownPrecedent, type ObjectRef, type Step } from '#compliance';
import { isReserved, type Assignment } from '#protocol';
import type { TemplatePlan } from '../assignments/plan.js';
import { recordOf } from '../fields.js';
import { findRivals, type Census } from '../pruning/claimants.js';
import { claimsOf } from '../pruning/claims.js';
import type { Pruner } from '../pruning/pruner.js';
import type { EvaluatorTools } from '../templates/evaluator.js';
import { pruneBehaviorOf } from '../templates/inventory.js';
import { stepsIn, type Reach } from './chapters.js';
import { GAPS, leftover, policyLeftover, REASONS } from './leftovers.js';
import { moveFor, refusedMove, unmade, type Move, type UndoWrite } from './moves.js';
import { Wishes, type Setting } from './wishes.js';

/** What comes back may be what an update refers to, and what goes may be referred to until then. */
const ORDER = ['create', 'recreate', 'update', 'delete'];

export interface UndoServices extends Census {
  tools: EvaluatorTools;
  pruner: Pruner;
}

export interface UndoOrder extends Setting {
  assignment: Assignment;
  reach: Reach;
}

/** The reversal of a run of chapters, over a real port or a rehearsal. It stores nothing. */
export class Undo {
  moves: Move[] = [];
  /** From the UIDs that objects had to those that they have now. */
  readonly uids = new Map<string | undefined, string | undefined>();
  readonly #held: Set<string>;

  private constructor(
    private readonly services: UndoServices,
    readonly order: UndoOrder,
    private readonly wishes: Wishes,
  ) {
    this.#held = new Set(order.reach.run[0]?.holdings?.inventory.map(({ object }) => objectKey(object)));
  }

  /** Works out the moves, by reads and dry runs alone. */
  static async plan(services: UndoServices, order: UndoOrder): Promise<Undo> {
    const { port, plans, reach, secretHolders } = order;
    const setting = reach.run.length > 0 ? order : { ...order, plans: [] };
    const wishes = await Wishes.of(services.tools, setting, reach.run[0]?.holdings?.precedents);
    const undo = new Undo(services, order, wishes);
    const firstTier = Math.min(...plans.map(({ tier }) => tier));
    const terms = {
      port,
      wishes,
      isClaimed: undo.#claims(),
      isDue: ({ tier, dependencies }: TemplatePlan) => tier === firstTier && dependencies.length === 0,
      staysPruned: (step: Step) => undo.#staysPruned(step),
      holdsSecret: (object: KubeObject) => secretHolders.has(object),
    };
    for (const steps of [...stepsIn(reach.run).values()].reverse()) {
      if (steps[0]) undo.moves.push(await moveFor(steps[0].object, steps, terms));
    }
    const rank = ({ write, object }: Move): number =>
      object.kind === 'Namespace' ? -1 : ORDER.indexOf(write?.verb ?? '');
    undo.moves.sort((a, b) => rank(a) - rank(b));
    return undo;
  }

  get leftovers(): ObjectDiff[] {
    const { assignment, reach } = this.order;
    const gaps = [
      ...(reach.run.some(({ partial }) => partial) ? [GAPS.Incomplete] : []),
      ...(reach.isTooOld ? [GAPS.TooOld] : []),
    ];
    return [
      ...gaps.map((reason) => policyLeftover(assignment.policy, reason)),
      ...this.moves.flatMap((move) => (move.leftover ? leftover(move.object, move.leftover) : [])),
    ];
  }

  /** What only the abandoned revisions took on is the undo's to deal with, and must not be pruned as well. */
  staysInInventory(object: ObjectRef): boolean {
    const { wishes, order } = this;
    if (order.reach.run.length === 0 || this.#held.has(objectKey(object))) return true;
    return wishes.namers(object).length > 0 || wishes.mayName(object);
  }

  /** What a template remembered before the abandoned revisions. Undefined if there were none. */
  precedentsOf(template: string): KnownPrecedent[] | undefined {
    const [first] = this.order.reach.run;
    return first && (new Map(first.holdings?.precedents).get(template) ?? []);
  }

  /** Makes the moves. `onWrite` is given the server's reply. One that is refused becomes a leftover. */
  async make(onWrite?: (move: Move, stored: KubeObject | undefined) => void): Promise<void> {
    for (const [index, move] of this.moves.entries()) {
      this.moves[index] = await this.#make(move, onWrite).catch((error: unknown) => refusedMove(move, error));
    }
  }

  async #make(move: Move, onWrite: Parameters<Undo['make']>[0]): Promise<Move> {
    const { write, object } = move;
    const deletes = write?.verb === 'delete' || write?.verb === 'recreate';
    if (deletes && this.#claims()(object)) return unmade(move, REASONS.Claimed);
    const stored = write && (await this.#write(write));
    const uid = write ? stored?.metadata.uid : move.uid;
    for (const old of move.uids) if (old && uid) this.uids.set(old, uid);
    if (write) onWrite?.(move, stored);
    const isHeld = write?.verb === 'delete' && (await this.#isHeld(write));
    return isHeld ? { ...move, leftover: REASONS.Terminating } : move;
  }

  async #write(write: UndoWrite): Promise<KubeObject | undefined> {
    const { port } = this.order;
    if (write.verb === 'update') return port.update(write.resource, write.wanted);
    if (write.verb !== 'create') await port.delete(write.resource, write.live);
    return write.verb === 'delete' ? undefined : port.create(write.resource, write.wanted);
  }

  async #isHeld({ resource, live }: UndoWrite & { verb: 'delete' }): Promise<boolean> {
    const { name, namespace, uid, finalizers = [] } = live.metadata;
    if (finalizers.length === 0) return false;
    return (await this.order.port.get(resource, name, namespace))?.metadata.uid === uid;
  }

  #claims(): (object: ObjectRef) => boolean {
    const { policy, reserved } = this.order.assignment;
    const isClaimed = claimsOf(findRivals(this.services, policy));
    return ({ apiVersion, kind, metadata }) => {
      const target = { apiVersion, kind, ...metadata, uid: '' };
      return (
        isClaimed(target) || isReserved(reserved, target) || this.services.pruner.isReserved(policy, target)
      );
    };
  }

  /** A fix that lets go of an object, as the failed revision did, asks for its pruning. */
  #staysPruned(step: Step): boolean {
    const { plans, reach } = this.order;
    if (step.verb !== 'delete' || !step.pruned || reach.returns) return false;
    const plan = plans.find(({ name }) => name === step.template);
    return !plan || pruneBehaviorOf(recordOf(plan.definition.spec)) !== 'None';
  }
}
