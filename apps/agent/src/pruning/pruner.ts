import type { RelatedObject, Unstructured } from '#api';
import { duePruning, isRefusal, type PruneTarget } from '#compliance';
import { Superseded } from '../cluster/guarded.js';
import type { ConfigurationEvaluator } from '../templates/configuration-evaluator.js';
import type { EvaluatorTools } from '../templates/evaluator.js';
import { findClaimants, type Census } from './claimants.js';
import { claimsOf } from './claims.js';

/** Between letting go of an object and pruning it: time for the policy that takes it over to arrive. */
export const HAND_OVER_MS = 3000;
const MAX_RECHECK_MS = 15_000;

export interface PruneOrder {
  template: Unstructured;
  /** Of the template's inventory. */
  rows: RelatedObject[];
  /** The wait for a hand-over starts again when this changes. Absent if that wait is already over. */
  version?: string;
  mayWrite: () => boolean;
}

export interface Unfinished {
  retryInMs: number;
  /** Something has not been tried yet. */
  postponed: boolean;
}

/** The only place that deletes what a policy has let go of. */
export class Pruner {
  readonly #since = new WeakMap<ConfigurationEvaluator, { version?: string; atMs: number }>();

  constructor(
    private readonly census: Census,
    private readonly tools: EvaluatorTools,
  ) {}

  /** An object leaves the inventory once it is gone, or another template has taken it over. */
  async prune(order: PruneOrder): Promise<Unfinished | undefined> {
    const evaluator = this.census.evaluators.configuration(order.template);
    if (!evaluator) return undefined;
    const targets = duePruning(evaluator.inventory.pruneObjectBehavior, order.rows);
    if (targets.length === 0) return void this.#since.delete(evaluator);

    const waitedMs = this.#waitedMs(evaluator, order.version);
    if (order.version && waitedMs < HAND_OVER_MS)
      return { retryInMs: HAND_OVER_MS - waitedMs, postponed: true };

    const claimants = findClaimants(this.census, order.template);
    const isClaimed = claimsOf(claimants.filter(({ inDoubt }) => !inDoubt));
    const mayBeClaimed = claimsOf(claimants.filter(({ inDoubt }) => inDoubt));
    const done = new Set<string | undefined>();
    let postponed = false;
    try {
      for (const target of targets) {
        if (isClaimed(target))
          this.tools.log.info(describe(order, target), 'not pruned: another policy wants it');
        else if (mayBeClaimed(target)) postponed = true;
        if (isClaimed(target) || (!mayBeClaimed(target) && (await this.#delete(order, target))))
          done.add(target.uid);
      }
    } finally {
      const objects = evaluator.inventory.objects.filter(({ properties }) => !done.has(properties?.uid));
      evaluator.inventory = { ...evaluator.inventory, objects };
    }
    if (targets.every(({ uid }) => done.has(uid))) return void this.#since.delete(evaluator);
    return { retryInMs: postponed ? 500 : Math.min(Math.max(waitedMs / 4, 500), MAX_RECHECK_MS), postponed };
  }

  #waitedMs(evaluator: ConfigurationEvaluator, version: string | undefined): number {
    const since = this.#since.get(evaluator);
    if (since && since.version === version) return performance.now() - since.atMs;
    this.#since.set(evaluator, { version, atMs: performance.now() });
    return 0;
  }

  /** Whether the object is gone. A namesake with another UID is someone else's. */
  async #delete(order: PruneOrder, target: PruneTarget): Promise<boolean> {
    const { direct, log, count } = this.tools;
    const resource = await direct.resolve(target.apiVersion, target.kind);
    if (!resource) return true;
    try {
      const live = await direct.get(resource, target.name, target.namespace);
      if (live?.metadata.uid !== target.uid) return true;
      if (live.metadata.deletionTimestamp) return false;
      if (!order.mayWrite()) throw new Superseded();
      await direct.delete(resource, live);
      count('prunes');
      log.info(describe(order, target), 'pruned');
      return (await direct.get(resource, target.name, target.namespace))?.metadata.uid !== target.uid;
    } catch (err) {
      if (!isRefusal(err)) throw err;
      log.warn({ ...describe(order, target), err }, 'cannot prune');
      return false;
    }
  }
}

function describe({ template }: PruneOrder, { kind, namespace, name }: PruneTarget): object {
  return { template: template.metadata.name, object: { kind, namespace, name } };
}
