import {
  LABELS,
  remediates,
  type OwnerReference,
  type RelatedObject,
  type Resource,
  type Unstructured,
} from '#api';
import type { ClusterReader } from '#compliance';
import type { Assignment } from '#protocol';
import { recordOf, textOf } from '../fields.js';
import type { Delivery } from '../hub/deliveries.js';
import { foreignResult } from '../templates/foreign-status.js';
import {
  pending,
  templateError,
  TemplateFault,
  unanswered,
  type TemplateResult,
} from '../templates/template-result.js';
import { isNative } from '../templates/template-kinds.js';
import type { JournalPass } from '../undo/journals.js';
import { soonest } from '../work-queue.js';
import { unmetDependencies, unmetTiers } from './dependencies.js';
import { plansOf, type TemplatePlan } from '../assignments/plan.js';
import { versionOf, waits } from '../assignments/version.js';
import type { Services } from './services.js';

/** Longer than it takes a departing policy to hand its templates over. */
const HAND_OVER_PATIENCE_MS = 8000;

export interface PassInput {
  assignment: Assignment;
  /** The local copy, if there is one. */
  owner: OwnerReference | undefined;
  /** For dependencies on other objects. */
  cluster: ClusterReader;
  journal: JournalPass;
}

/** One walk through an assignment's templates. Every result is that of this very spec. */
export class TemplatePass {
  readonly results = new Map<TemplatePlan, TemplateResult>();
  /** When an evaluator next wants a pass. */
  dueInMs?: number;
  /** Something that a later pass may get past. */
  error?: Error;
  /** A template was refused for a reason that no watch would show the end of, such as a missing CRD. */
  refused = false;
  readonly #plans: TemplatePlan[];
  #created?: RelatedObject[];

  constructor(
    private readonly services: Services,
    readonly input: PassInput,
  ) {
    this.#plans = plansOf(input.assignment);
  }

  /** A template that waits for a later one of the same policy is taken up again in the same pass. */
  async run(): Promise<void> {
    let remaining = this.#plans.toSorted((a, b) => a.tier - b.tier);
    for (let before = Infinity; remaining.length < before;) {
      before = remaining.length;
      const blocked: TemplatePlan[] = [];
      for (const plan of remaining) if (!(await this.#visit(plan))) blocked.push(plan);
      remaining = blocked;
    }
    for (const [plan, { held, provisionalMs }] of this.results) {
      if (!held || provisionalMs || !this.#owns(plan)) continue;
      this.services.evaluators.suspend(plan.definition);
      await this.#standDown(plan).catch((error: Error) => (this.error ??= error));
    }
  }

  /** Switching to inform is an emergency stop, also for another controller's template that cannot be applied now. */
  async #standDown({ definition, name, enforce }: TemplatePlan): Promise<void> {
    const { store, deliveries } = this.services;
    const { assignment } = this.input;
    const found = store.get(definition, name);
    if (!found || enforce || isNative(definition) || waits(assignment) || !deliveries.isCurrent(assignment))
      return;
    for (const field of ['remediationAction', 'enforcementAction']) {
      const wanted = recordOf(definition.spec)[field];
      const isMild = /^(inform|warn|dryrun)$/i.test(textOf(wanted));
      if (isMild && wanted !== recordOf(found.spec)[field])
        await store.patch(found, { spec: { [field]: wanted } });
    }
  }

  /** False if the template has to wait for something. */
  async #visit(plan: TemplatePlan): Promise<boolean> {
    try {
      const blocked = plan.fault ? undefined : await this.#blocked(plan);
      this.results.set(plan, blocked ?? (plan.fault ? templateError(plan.fault) : await this.#apply(plan)));
      return !blocked;
    } catch (error) {
      if (error instanceof TemplateFault) this.refused = true;
      else this.error ??= error as Error;
      this.results.set(
        plan,
        error instanceof TemplateFault ? templateError(error.message) : unanswered(error as Error),
      );
      return true;
    }
  }

  async #blocked(plan: TemplatePlan): Promise<TemplateResult | undefined> {
    const { assignment, cluster } = this.input;
    const view = { services: this.services, cluster, plans: this.#plans, results: this.results };
    const isTiered = !waits(assignment) && remediates(assignment.content.spec);
    return (await unmetDependencies(plan, view)) ?? (isTiered ? unmetTiers(plan, view) : undefined);
  }

  async #apply(plan: TemplatePlan): Promise<TemplateResult> {
    const { store, evaluators, deliveries } = this.services;
    const { assignment } = this.input;
    const { definition } = plan;
    if (!isNative(definition) && waits(assignment)) {
      return pending(`${definition.kind} ${plan.name} is held back until this cluster is released`);
    }
    const resource = await store.prepare(definition);
    const found = store.get(resource, plan.name);
    const clash = found && this.#clash(plan, found);
    if (clash) return clash;
    if (found && isNative(found)) evaluators.for(found);

    if (!deliveries.isCurrent(assignment)) return { messages: [], held: true, provisionalMs: Infinity };
    if (found && !this.#owns(plan)) await this.#disown(found);
    const local = this.#localForm(definition, resource);
    const stored = await store.apply(resource, local);
    return isNative(stored) ? this.#evaluate(plan, local, stored) : foreignResult(stored);
  }

  /** Nobody said that the last owner's objects should go, so taking its template gives no right to prune them. */
  async #disown(found: Unstructured): Promise<void> {
    const evaluator = this.services.evaluators.configuration(found);
    evaluator?.disown();
    if (evaluator) await this.services.store.saveStatus(found, evaluator.status);
  }

  async #evaluate(
    plan: TemplatePlan,
    definition: Unstructured,
    stored: Unstructured,
  ): Promise<TemplateResult> {
    const { store, evaluators, deliveries, results } = this.services;
    const { assignment, journal } = this.input;
    const evaluator = evaluators.for(stored);
    const report = results.reportOf(assignment.policy);
    try {
      await journal.pruneFields(plan);
      const result = await evaluator.run({
        definition: { ...definition, metadata: { ...stored.metadata, ...definition.metadata } },
        version: versionOf(assignment),
        reported: report?.stamp === assignment.stamp && report?.rolloutStatus !== 'Failed',
        succeeded: report?.stamp === assignment.stamp && report?.rolloutStatus === 'Succeeded',
        waiting: waits(assignment),
        mayWrite: () => deliveries.isCurrent(assignment),
        recording: journal.recordingOf(plan.name),
        createdBySiblings: () => (this.#created ??= [...journal.owned, ...this.#createdSoFar()]),
      });
      this.dueInMs = soonest(this.dueInMs, evaluator.dueInMs);
      return result;
    } finally {
      // Also after a failure, since the status records what was created before it.
      await store.saveStatus(stored, evaluator.status).catch((error: Error) => (this.error ??= error));
    }
  }

  #createdSoFar(): RelatedObject[] {
    const { store, evaluators } = this.services;
    return store
      .ownedBy(this.input.assignment.policy)
      .flatMap((object) => evaluators.configuration(object)?.inventory.objects ?? [])
      .filter(({ properties }) => properties?.createdByPolicy);
  }

  #owns({ definition, name }: TemplatePlan): boolean {
    const found = this.services.store.get(definition, name);
    return !found || this.services.store.ownerOf(found) === this.input.assignment.policy;
  }

  /** The result for a template whose name is taken. One that no policy on this cluster has left is free. */
  #clash(plan: TemplatePlan, found: Unstructured): TemplateResult | undefined {
    if (this.#owns(plan)) return undefined;
    const holder = this.services.store.ownerOf(found);
    const delivery = holder === undefined ? undefined : this.services.deliveries.get(holder);
    if (holder && hasLetGo(delivery)) return undefined;

    this.refused = true;
    const where = holder ? `in policy ${holder}` : 'outside of a Policy';
    const result = templateError(
      `Template name must be unique. Policy template with kind: ${found.kind} name: ${plan.name} already exists ${where}`,
    );
    const stays =
      delivery?.state === 'InForce' &&
      !delivery.unsettled &&
      delivery.assignment &&
      plansOf(delivery.assignment).some(({ key }) => key === plan.key);
    return holder && !stays ? { ...result, provisionalMs: HAND_OVER_PATIENCE_MS } : result;
  }

  #localForm(definition: Unstructured, { namespaced }: Resource): Unstructured {
    const { owner } = this.input;
    const { clusterName } = this.services.context;
    const labels = {
      ...definition.metadata.labels,
      [LABELS.clusterName]: clusterName,
      [LABELS.clusterNamespace]: clusterName,
      'cluster-name': clusterName,
      'cluster-namespace': clusterName,
    };
    const ownerReferences = owner && namespaced ? [owner] : undefined;
    return { ...definition, metadata: { ...definition.metadata, labels, ownerReferences } };
  }
}

/** Whether a policy's templates are free for others: it is suspended, or they are all that is left of it. */
function hasLetGo(delivery: Delivery | undefined): boolean {
  if (!delivery) return true;
  const { state, assignment, unsettled } = delivery;
  return !unsettled && (state === 'Suspended' || (state === 'InForce' && !assignment));
}
