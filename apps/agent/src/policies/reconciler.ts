import { enforces, isWaiting, stampOf, type Policy } from '#api';
import { backoffMs } from '#kube';
import { Superseded } from '../cluster/guarded.js';
import { Observer } from '../cluster/observer.js';
import { recordOf } from '../fields.js';
import type { Delivery } from '../hub/replicas.js';
import type { Reporter } from '../hub/reporter.js';
import type { Unfinished } from '../pruning/pruner.js';
import { retire } from '../pruning/retirement.js';
import { pruneBehaviorOf } from '../templates/inventory.js';
import { soonest } from '../work-queue.js';
import type { LocalCopies } from './local-copies.js';
import { plansOf, templateKey } from './plan.js';
import { originOf, versionOf } from './replica.js';
import { buildReport } from './report.js';
import type { Services } from './services.js';
import { TemplatePass } from './template-pass.js';

const MAX_REFUSAL_RETRY_MS = 15_000;
const PROVISIONAL_RECHECK_MS = 1000;

/** What is kept of a policy between passes. Nothing here has to survive a restart. */
interface Memory {
  /** Watches the objects that its dependencies name. */
  observer: Observer;
  version?: string;
  provisionalSinceMs?: number;
  refusals: number;
}

/** Brings the cluster in line with one replica, and reports on it. */
export class PolicyReconciler {
  readonly #memories = new Map<string, Memory>();

  constructor(
    private readonly services: Services,
    private readonly copies: LocalCopies,
    private readonly reporter: Reporter,
  ) {}

  /** Resolves to the milliseconds after which the policy needs another pass. */
  async reconcile(name: string): Promise<number | undefined> {
    const { store, replicas } = this.services;
    const delivery = replicas.get(name);
    if (!delivery || delivery.state === 'unsettled') return undefined;
    try {
      if (delivery.state === 'removed') return await this.#remove(delivery);
      if (delivery.replica) return await this.#deliver(delivery.replica, delivery.origin);
      if (store.ownedBy(name).length === 0) replicas.forget(name);
      return undefined;
    } catch (error) {
      if (error instanceof Superseded) return undefined;
      throw error;
    } finally {
      const plans = replicas.list().flatMap(({ replica }) => (replica ? plansOf(replica) : []));
      store.closeUnused(plans.map(({ definition }) => definition));
    }
  }

  async #deliver(replica: Policy, origin: string | undefined): Promise<number | undefined> {
    const { replicas, results } = this.services;
    const { name } = replica.metadata;
    const memory = this.#memoryOf(replica);
    const plans = plansOf(replica);
    results.setInterests(
      name,
      plans.flatMap(({ dependencies }) => dependencies.map((target) => target.name)),
    );
    this.#notePruneBehaviors(replica);

    // The copy comes first: an agent that restarts while cut off must not go back to an older spec.
    const owner = await this.copies.save(replica, origin);
    const pass = new TemplatePass(this.services, { replica, origin, owner, cluster: memory.observer });
    await memory.observer.round(() => pass.run());
    if (!replicas.isCurrent(replica)) return undefined;

    const pruning = await this.#prune(replica, pass).catch((error: Error) => {
      // A pass that failed already has no success to hold back.
      const unfinished = pass.error ? [] : [{ retryInMs: 0, postponed: true }];
      pass.error ??= error;
      return unfinished;
    });
    if (!replicas.isCurrent(replica)) return undefined;
    const provisionalMs = this.#provisionalMs(memory, pass);
    if (provisionalMs === undefined)
      await this.#report(
        replica,
        pass,
        pruning.some(({ postponed }) => postponed),
      );
    if (pass.error) throw pass.error;

    memory.refusals = pass.refused ? memory.refusals + 1 : 0;
    const refusalRetryMs = pass.refused ? backoffMs(memory.refusals, 500, MAX_REFUSAL_RETRY_MS) : undefined;
    const recheckMs = memory.provisionalSinceMs && (provisionalMs ?? PROVISIONAL_RECHECK_MS);
    return soonest(pass.dueInMs, recheckMs, refusalRetryMs, ...pruning.map(({ retryInMs }) => retryInMs));
  }

  #memoryOf(replica: Policy): Memory {
    const { tools, wake } = this.services;
    const { name } = replica.metadata;
    const known = this.#memories.get(name);
    if (known?.version === versionOf(replica)) return known;
    const observer = known?.observer ?? new Observer(tools.direct, tools.watches, () => wake(name));
    const memory = { observer, version: versionOf(replica), refusals: 0 };
    this.#memories.set(name, memory);
    return memory;
  }

  /** Held templates too: setting a policy to inform, and then deleting it, must leave its objects alone. */
  #notePruneBehaviors(replica: Policy): void {
    const { store, evaluators } = this.services;
    if (isWaiting(replica)) return;
    for (const template of store.ownedBy(replica.metadata.name)) {
      const evaluator = evaluators.configuration(template);
      const plan = plansOf(replica).find(({ key }) => key === templateKey(template));
      if (!evaluator || (!plan && enforces(replica.spec))) continue;
      const pruneObjectBehavior = pruneBehaviorOf(recordOf(plan?.definition.spec));
      evaluator.inventory = { ...evaluator.inventory, pruneObjectBehavior };
    }
  }

  /**
   * Prunes only once every template has been applied: an object that one of them has let go of may be
   * meant for another, which is Pending or faulty.
   */
  async #prune(replica: Policy, { outcomes }: TemplatePass): Promise<Unfinished[]> {
    const { store, evaluators, pruner, replicas, context } = this.services;
    const listed = new Set(plansOf(replica).map(({ key }) => key));
    const prune = enforces(replica.spec);
    const isApplied = [...outcomes.values()].every(
      ({ failed, held, provisionalMs }) => !failed && !held && !provisionalMs,
    );
    const isSound = plansOf(replica).every(({ fault }) => !fault);
    const mayLetGo = !isWaiting(replica) && (prune ? isApplied : isSound);
    const order = {
      version: versionOf(replica),
      mayWrite: () => replicas.isCurrent(replica) && !context.stopping.aborted,
    };
    const unfinished: (Unfinished | undefined)[] = [];
    for (const template of store.ownedBy(replica.metadata.name)) {
      const evaluator = evaluators.configuration(template);
      if (!listed.has(templateKey(template))) {
        evaluators.suspend(template);
        // A template that we never applied was left by another agent, and adoption prunes nothing.
        const isOurs = originOf(template) !== undefined;
        if (mayLetGo)
          unfinished.push(await retire(this.services, { ...order, template, prune: prune && isOurs }));
      } else if (evaluator) {
        evaluator.terminating = false;
        if (mayLetGo) unfinished.push(await pruner.prune({ ...order, template, rows: evaluator.leftovers }));
        await store.saveStatus(template, evaluator.status);
      }
    }
    return unfinished.filter((each) => each !== undefined);
  }

  /** How much longer the report is held back for outcomes that may change by themselves. */
  #provisionalMs(memory: Memory, { outcomes }: TemplatePass): number | undefined {
    const patienceMs = Math.max(0, ...[...outcomes.values()].map(({ provisionalMs = 0 }) => provisionalMs));
    memory.provisionalSinceMs = patienceMs > 0 ? (memory.provisionalSinceMs ?? performance.now()) : undefined;
    const leftMs = (memory.provisionalSinceMs ?? -Infinity) + patienceMs - performance.now();
    return leftMs > 0 ? leftMs : undefined;
  }

  async #report(replica: Policy, { outcomes }: TemplatePass, prunesSoon: boolean): Promise<void> {
    const { results, context } = this.services;
    const { name } = replica.metadata;
    const previous = results.reportOf(replica);
    const report = buildReport({
      replica,
      results: plansOf(replica).map((plan) => ({
        name: plan.name,
        outcome: outcomes.get(plan) ?? { messages: [] },
      })),
      previous,
      nowMs: Date.now(),
    });
    results.record(name, report);
    const { lastReplicated: stamp, compliant, rolloutStatus } = report;
    if (stamp !== previous?.lastReplicated || compliant !== previous?.compliant) {
      context.log.info({ policy: name, stamp, compliant, rolloutStatus }, 'evaluated');
    }
    // Pruning is part of a change, so the hub hears of a new stamp, and a soak starts, only after it.
    if (!prunesSoon || this.reporter.hasOffered(name, stampOf(replica))) this.reporter.offer(name, report);
    await this.copies.saveStatus(name, report);
  }

  async #remove({ name, replica, origin }: Delivery): Promise<number | undefined> {
    const { store, evaluators, replicas, results, context } = this.services;
    const mayWrite = (): boolean => replicas.get(name)?.state === 'removed' && !context.stopping.aborted;
    if (replica) this.#notePruneBehaviors(replica);
    this.#memories.get(name)?.observer.close();
    this.#memories.delete(name);
    this.reporter.withdraw(name);
    results.setInterests(name, []);
    results.record(name, undefined);

    const delaysMs: (number | undefined)[] = [];
    for (const template of store.ownedBy(name)) {
      const unfinished = await retire(this.services, { template, mayWrite, prune: origin !== undefined });
      delaysMs.push(unfinished?.retryInMs);
    }
    if (store.ownedBy(name).length > 0 || !mayWrite()) return soonest(...delaysMs);
    for (const { definition, name: template } of replica ? plansOf(replica) : []) {
      if (!store.get(definition, template)) evaluators.drop(definition);
    }
    await this.copies.remove(name);
    replicas.forget(name);
    context.log.info({ policy: name }, 'removed');
    return undefined;
  }
}
