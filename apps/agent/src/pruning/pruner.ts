import type { RelatedObject, Unstructured } from '#api';
import { duePruning, isRefusal, type PruneTarget } from '#compliance';
import { isReserved } from '#protocol';
import { markOf } from '#protocol/named-objects';
import type { MayWrite } from '../cluster/writer.js';
import type { Context } from '../context.js';
import { HAND_OVER_MS } from '../hub/deliveries.js';
import type { ConfigurationEvaluator } from '../templates/configuration-evaluator.js';
import type { PruneBehavior } from '../templates/inventory.js';
import type { Recording } from '../undo/recording.js';
import { findClaimants, type Census } from './claimants.js';
import { claimsOf } from './claims.js';

const MAX_RECHECK_MS = 15_000;

export interface PruneOrder {
  template: Unstructured;
  /** Of the template's inventory. */
  rows: RelatedObject[];
  /** The wait for a hand-over starts again when this changes. Absent if that wait is already over. */
  version?: string;
  /** In place of the inventory's own. */
  behavior?: PruneBehavior;
  mayWrite: MayWrite;
  recording?: Recording;
}

export interface UnfinishedPruning {
  retryInMs: number;
  /** Something has not been tried yet. */
  postponed: boolean;
  refusal?: PruneRefusal;
}

/** The server will not delete something that a template has let go of. */
export interface PruneRefusal {
  template: string;
  text: string;
}

/** The only place that deletes what a policy has let go of. */
export class Pruner {
  readonly #since = new WeakMap<ConfigurationEvaluator, { version?: string; atMs: number }>();

  constructor(
    private readonly census: Census,
    private readonly context: Context,
  ) {}

  /** An object leaves the inventory once it is gone, or another template has taken it over. A reserved one stays. */
  async prune(order: PruneOrder): Promise<UnfinishedPruning | undefined> {
    const evaluator = this.census.evaluators.configuration(order.template);
    if (!evaluator) return undefined;
    const targets = this.#targets(order);
    if (targets.length === 0) return void this.#since.delete(evaluator);

    const waitedMs = this.#waitedMs(evaluator, order.version);
    if (order.version && waitedMs < HAND_OVER_MS)
      return { retryInMs: HAND_OVER_MS - waitedMs, postponed: true };

    const claimants = findClaimants(this.census, order.template);
    const isClaimed = claimsOf(claimants.filter(({ inDoubt }) => !inDoubt));
    const mayBeClaimed = claimsOf(claimants.filter(({ inDoubt }) => inDoubt));
    const done = new Set<string | undefined>();
    const refusals: string[] = [];
    let postponed = false;
    try {
      for (const target of targets) {
        if (isClaimed(target)) {
          this.context.log.info(describe(order, target), 'not pruned: another policy wants it');
          done.add(target.uid);
        } else if (mayBeClaimed(target)) postponed = true;
        else if (await this.#delete(order, target, refusals)) done.add(target.uid);
      }
    } finally {
      const objects = evaluator.inventory.objects.filter(({ properties }) => !done.has(properties?.uid));
      evaluator.inventory = { ...evaluator.inventory, objects };
    }
    if (targets.every(({ uid }) => done.has(uid))) return void this.#since.delete(evaluator);
    const [first] = refusals;
    const more = refusals.length > 1 ? ` (and ${refusals.length - 1} more)` : '';
    return {
      retryInMs: postponed ? 500 : Math.min(Math.max(waitedMs / 4, 500), MAX_RECHECK_MS),
      postponed,
      refusal: first ? { template: order.template.metadata.name, text: first + more } : undefined,
    };
  }

  #targets({ template, rows, behavior }: PruneOrder): PruneTarget[] {
    const own = this.census.evaluators.configuration(template)?.inventory.pruneObjectBehavior;
    const policy = this.census.store.ownerOf(template);
    return duePruning(behavior ?? own, rows).filter((target) => !this.isReserved(policy, target));
  }

  /**
   * Any word of the hub on this policy counts, confirmed or not. Its word on another does not: that may reserve a
   * namesake of the object which the other let go of, for the very policy that now prunes it. What the hub has
   * forgotten counts as reserved.
   */
  isReserved(policy: string | undefined, target: PruneTarget): boolean {
    if (policy === undefined) return false;
    const { deliveries } = this.census;
    const { removal, assignment, forgotten } = deliveries.get(policy) ?? {};
    if (forgotten?.includes(markOf(target))) return true;
    return [removal ?? assignment, deliveries.offered(policy)].some((each) =>
      isReserved(each?.reserved, target),
    );
  }

  #waitedMs(evaluator: ConfigurationEvaluator, version: string | undefined): number {
    const since = this.#since.get(evaluator);
    if (since && since.version === version) return this.context.clock.monotonic() - since.atMs;
    this.#since.set(evaluator, { version, atMs: this.context.clock.monotonic() });
    return 0;
  }

  /** Whether the object is gone. A namesake with another UID is someone else's. */
  async #delete(order: PruneOrder, target: PruneTarget, refusals: string[]): Promise<boolean> {
    const { cluster, writer, log, count } = this.context;
    const port = writer.objects(
      cluster.objects,
      order.mayWrite,
      order.recording && { ...order.recording, prunes: true },
    );
    const resource = await port.resolve(target.apiVersion, target.kind);
    if (!resource) return true;
    try {
      const live = await port.get(resource, target.name, target.namespace);
      if (live?.metadata.uid !== target.uid) return true;
      if (live.metadata.deletionTimestamp) return false;
      if (this.isReserved(this.census.store.ownerOf(order.template), target)) return false;
      await port.delete(resource, live);
      count('prunes');
      log.info(describe(order, target), 'pruned');
      return (await port.get(resource, target.name, target.namespace))?.metadata.uid !== target.uid;
    } catch (err) {
      if (!isRefusal(err)) throw err;
      log.warn({ ...describe(order, target), err }, 'cannot prune');
      const where = target.namespace ? ` in namespace ${target.namespace}` : '';
      refusals.push(
        `${resource.plural} [${target.name}]${where} cannot be pruned, reason: \`${err.message}\``,
      );
      return false;
    }
  }
}

function describe({ template }: PruneOrder, { kind, namespace, name }: PruneTarget): object {
  return { template: template.metadata.name, object: { kind, namespace, name } };
}
