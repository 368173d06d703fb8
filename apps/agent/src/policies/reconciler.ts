import { remediates } from '#api';
import type { Assignment, Report } from '#protocol';
import { backoffMs } from '#scheduling';
import { plansOf, templateKey } from '../assignments/plan.js';
import { versionOf, waits } from '../assignments/version.js';
import { Observer } from '../cluster/observer.js';
import { Superseded } from '../cluster/superseded.js';
import { recordOf } from '../fields.js';
import type { HealthResult } from '../health/monitor.js';
import type { Delivery } from '../hub/deliveries.js';
import { upcomingOf } from '../preview/upcoming.js';
import type { UnfinishedPruning } from '../pruning/pruner.js';
import { retire } from '../pruning/retirement.js';
import { pruneBehaviorOf } from '../templates/inventory.js';
import { wasApplied } from '../templates/template-store.js';
import { soonest } from '../work-queue.js';
import { remove, standStill } from './departure.js';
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

/** Brings the cluster in line with one policy's delivery, and reports on it. */
export class PolicyReconciler {
  readonly #memories = new Map<string, Memory>();

  constructor(private readonly services: Services) {}

  /** Resolves to the milliseconds after which the policy needs another pass. */
  async reconcile(name: string): Promise<number | undefined> {
    const { store, deliveries, reporter } = this.services;
    const delivery = deliveries.get(name);
    if (!delivery) return undefined;
    const { state, assignment } = delivery;
    const endPass = reporter.doubtUnlessSubmitted(name);
    try {
      if (!deliveries.is(name, state)) return undefined;
      if (state === 'InForce' && assignment) return await this.#deliver(assignment, delivery);
      this.#memories.get(name)?.observer.close();
      this.#memories.delete(name);
      await standStill(this.services, delivery);
      if (state === 'Removed') return await remove(this.services, delivery);
      if (!assignment && store.ownedBy(name).length === 0) deliveries.forget(name);
      return undefined;
    } catch (error) {
      if (error instanceof Superseded) return undefined;
      throw error;
    } finally {
      endPass();
      this.services.previewer.reconsider();
      const plans = deliveries.list().flatMap(({ assignment: each }) => (each ? plansOf(each) : []));
      store.closeUnused(plans.map(({ definition }) => definition));
    }
  }

  /** Makes the policy's next pass read its objects again, whatever their watches say. */
  distrust(name: string): void {
    const { store, evaluators, health } = this.services;
    this.#memories.get(name)?.observer.distrust();
    health.distrust(name);
    for (const template of store.ownedBy(name)) evaluators.distrust(template);
  }

  async #deliver(assignment: Assignment, delivery: Delivery): Promise<number | undefined> {
    const { deliveries, copies, results, context } = this.services;
    const memory = this.#memoryOf(assignment);
    results.setInterests(
      assignment.policy,
      [assignment, upcomingOf(assignment) ?? assignment]
        .flatMap(plansOf)
        .flatMap(({ dependencies }) => dependencies.map((target) => target.name)),
    );
    this.#notePruneBehaviors(assignment);

    // The copy comes first: an agent that restarts while cut off must not go back to an older spec.
    const owner = await copies.save(assignment, delivery);
    const judgeHealth = await this.services.health.beginPass(assignment);
    const journal = await this.services.journals.open(assignment, results.reportOf(assignment.policy));
    if (typeof journal === 'number') return journal;
    const pass = new TemplatePass(this.services, { assignment, owner, journal, cluster: memory.observer });
    await memory.observer.round(() => pass.run());
    if (!deliveries.isCurrent(assignment)) return journal.close().then(() => undefined);

    const pruning = await this.#prune(assignment, pass).catch((error: Error) => {
      // A pass that failed already has no success to hold back.
      const unfinished = pass.error ? [] : [{ retryInMs: 0, postponed: true }];
      pass.error ??= error;
      return unfinished;
    });
    await journal.close().catch((error: Error) => (pass.error ??= error));
    const judged: HealthResult = (await judgeHealth?.(pass.results)) ?? { health: undefined };
    pass.error ??= judged.error;
    const preview = await this.services.previewer.of(assignment);
    if (!deliveries.isCurrent(assignment)) return undefined;
    const provisionalMs = this.#provisionalMs(memory, [...pass.results.values(), judged]);
    if (provisionalMs === undefined)
      await this.#report(assignment, pass, pruning, { health: judged.health, preview });
    if (pass.error) throw pass.error;

    memory.refusals = pass.refused ? memory.refusals + 1 : 0;
    return soonest(
      pass.dueInMs,
      judged.dueInMs,
      memory.provisionalSinceMs === undefined ? undefined : (provisionalMs ?? PROVISIONAL_RECHECK_MS),
      pass.refused ? backoffMs(memory.refusals, 500, MAX_REFUSAL_RETRY_MS, context.random) : undefined,
      ...pruning.map(({ retryInMs }) => retryInMs),
    );
  }

  #memoryOf(assignment: Assignment): Memory {
    const { context, wake } = this.services;
    const { policy } = assignment;
    const known = this.#memories.get(policy);
    if (known?.version === versionOf(assignment)) return known;
    const observer = known?.observer ?? new Observer(context.cluster, () => wake(policy));
    const memory = { observer, version: versionOf(assignment), refusals: 0 };
    this.#memories.set(policy, memory);
    return memory;
  }

  /** Held templates too: setting a policy to inform, and then deleting it, must leave its objects alone. */
  #notePruneBehaviors(assignment: Assignment): void {
    const { store, evaluators } = this.services;
    if (waits(assignment)) return;
    for (const template of store.ownedBy(assignment.policy)) {
      const evaluator = evaluators.configuration(template);
      const plan = plansOf(assignment).find(({ key }) => key === templateKey(template));
      if (!evaluator || (!plan && remediates(assignment.content.spec))) continue;
      const pruneObjectBehavior = pruneBehaviorOf(recordOf(plan?.definition.spec));
      evaluator.inventory = { ...evaluator.inventory, pruneObjectBehavior };
    }
  }

  /**
   * Prunes only once every template has been applied: an object that one of them has let go of may be
   * meant for another, which is Pending or faulty.
   */
  async #prune(assignment: Assignment, { results, input }: TemplatePass): Promise<UnfinishedPruning[]> {
    const { store, evaluators, pruner, deliveries } = this.services;
    const listed = new Set(plansOf(assignment).map(({ key }) => key));
    const prune = remediates(assignment.content.spec);
    const isApplied = [...results.values()].every(
      ({ failed, held, provisionalMs }) => !failed && !held && !provisionalMs,
    );
    const isSound = plansOf(assignment).every(({ fault }) => !fault);
    const mayLetGo = !waits(assignment) && (prune ? isApplied : isSound);
    const terms = { version: versionOf(assignment), mayWrite: () => deliveries.isCurrent(assignment) };
    const unfinished: (UnfinishedPruning | undefined)[] = [];
    for (const template of store.ownedBy(assignment.policy)) {
      const evaluator = evaluators.configuration(template);
      const order = { ...terms, template, recording: input.journal.recordingOf(template.metadata.name) };
      if (!listed.has(templateKey(template))) {
        evaluators.suspend(template);
        // A template that we never applied was left by another agent, and adoption prunes nothing.
        const retirement = { ...order, prune: prune && wasApplied(template) };
        if (mayLetGo) unfinished.push(await retire(this.services, retirement));
      } else if (evaluator) {
        evaluator.terminating = false;
        if (mayLetGo) unfinished.push(await pruner.prune({ ...order, rows: evaluator.leftovers }));
        await store.saveStatus(template, evaluator.status);
      }
    }
    return unfinished.filter((each) => each !== undefined);
  }

  /** How much longer the report is held back for results that may change by themselves. */
  #provisionalMs(memory: Memory, results: { provisionalMs?: number }[]): number | undefined {
    const nowMs = this.services.context.clock.monotonic();
    const patienceMs = Math.max(0, ...results.map(({ provisionalMs = 0 }) => provisionalMs));
    memory.provisionalSinceMs = patienceMs > 0 ? (memory.provisionalSinceMs ?? nowMs) : undefined;
    const leftMs = (memory.provisionalSinceMs ?? -Infinity) + patienceMs - nowMs;
    return leftMs > 0 ? leftMs : undefined;
  }

  async #report(
    assignment: Assignment,
    pass: TemplatePass,
    pruning: UnfinishedPruning[],
    { health, preview }: Pick<Report, 'health' | 'preview'>,
  ): Promise<void> {
    const { results, reporter, copies, context } = this.services;
    const { policy } = assignment;
    const previous = results.reportOf(policy);
    const refusals = pruning.flatMap(({ refusal }) => refusal ?? []);
    // Pruning is part of a change, so the hub hears of a new stamp, and a soak starts, only after it.
    const prunesSoon =
      pruning.some(({ postponed }) => postponed) &&
      refusals.length === 0 &&
      !reporter.hasSubmitted(assignment);
    const report = buildReport({
      assignment,
      templates: plansOf(assignment).map((plan) => ({
        name: plan.name,
        result: pass.results.get(plan) ?? { messages: [] },
      })),
      refusals,
      preview,
      prunesSoon,
      health,
      leftovers: pass.input.journal.leftovers,
      previous,
      nowMs: context.clock.now(),
    });
    results.record(policy, report);
    const { stamp, compliant, rolloutStatus } = report;
    if (
      stamp !== previous?.stamp ||
      compliant !== previous?.compliant ||
      health?.state !== previous?.health?.state
    ) {
      context.log.info({ policy, stamp, compliant, rolloutStatus, health }, 'evaluated');
    }
    if (!prunesSoon) reporter.submit(policy, report);
    await copies.saveReport(policy, report);
  }
}
