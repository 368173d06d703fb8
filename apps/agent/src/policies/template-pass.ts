import {
  enforces,
  isWaiting,
  stampOf,
  type OwnerReference,
  type Policy,
  type RelatedObject,
  type Resource,
  type Unstructured,
} from '#api';
import type { ClusterReader } from '#compliance';
import { recordOf, textOf } from '../fields.js';
import { foreignOutcome } from '../templates/foreign-status.js';
import { pending, templateError, TemplateFault, unanswered, type Outcome } from '../templates/outcome.js';
import { isNative } from '../templates/template-kinds.js';
import { soonest } from '../work-queue.js';
import { unmetDependencies, unmetTiers } from './dependencies.js';
import { plansOf, type TemplatePlan } from './plan.js';
import { ORIGIN_ANNOTATION, versionOf } from './replica.js';
import type { Services } from './services.js';

/** Longer than it takes a departing policy to hand its templates over. */
const HAND_OVER_PATIENCE_MS = 8000;

export interface PassInput {
  replica: Policy;
  origin: string | undefined;
  /** The local copy, if there is one. */
  owner: OwnerReference | undefined;
  /** For dependencies on other objects. */
  cluster: ClusterReader;
}

/** One walk through a replica's templates. Every outcome is that of this very spec. */
export class TemplatePass {
  readonly outcomes = new Map<TemplatePlan, Outcome>();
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
    private readonly input: PassInput,
  ) {
    this.#plans = plansOf(input.replica);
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
    for (const [plan, { held, provisionalMs }] of this.outcomes) {
      if (!held || provisionalMs || !this.#owns(plan)) continue;
      this.services.evaluators.suspend(plan.definition);
      await this.#standDown(plan).catch((error: Error) => (this.error ??= error));
    }
  }

  /** Switching to inform is an emergency stop, also for another controller's template that cannot be applied now. */
  async #standDown({ definition, name, enforce }: TemplatePlan): Promise<void> {
    const { store, replicas } = this.services;
    const { replica } = this.input;
    const found = store.get(definition, name);
    if (!found || enforce || isNative(definition) || isWaiting(replica) || !replicas.isCurrent(replica))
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
      this.outcomes.set(plan, blocked ?? (plan.fault ? templateError(plan.fault) : await this.#apply(plan)));
      return !blocked;
    } catch (error) {
      if (error instanceof TemplateFault) this.refused = true;
      else this.error ??= error as Error;
      this.outcomes.set(
        plan,
        error instanceof TemplateFault ? templateError(error.message) : unanswered(error as Error),
      );
      return true;
    }
  }

  async #blocked(plan: TemplatePlan): Promise<Outcome | undefined> {
    const { replica, cluster } = this.input;
    const view = { services: this.services, cluster, plans: this.#plans, outcomes: this.outcomes };
    const isTiered = !isWaiting(replica) && enforces(replica.spec);
    return (await unmetDependencies(plan, view)) ?? (isTiered ? unmetTiers(plan, view) : undefined);
  }

  async #apply(plan: TemplatePlan): Promise<Outcome> {
    const { store, evaluators, replicas } = this.services;
    const { replica } = this.input;
    const { definition } = plan;
    if (!isNative(definition) && isWaiting(replica)) {
      return pending(`${definition.kind} ${plan.name} is held back until this cluster is released`);
    }
    const resource = await store.prepare(definition);
    const found = store.get(resource, plan.name);
    const clash = found && this.#clash(plan, found);
    if (clash) return clash;
    if (found && isNative(found)) evaluators.for(found);

    if (!replicas.isCurrent(replica)) return { messages: [], held: true, provisionalMs: Infinity };
    const stored = await store.apply(resource, this.#localForm(definition, resource));
    return isNative(stored) ? this.#evaluate(definition, stored) : foreignOutcome(stored);
  }

  async #evaluate(definition: Unstructured, stored: Unstructured): Promise<Outcome> {
    const { store, evaluators, replicas, results, context } = this.services;
    const { replica } = this.input;
    const evaluator = evaluators.for(stored);
    const report = results.reportOf(replica);
    try {
      const outcome = await evaluator.run({
        definition: { ...definition, metadata: { ...stored.metadata, ...definition.metadata } },
        version: versionOf(replica),
        reported: report?.lastReplicated === stampOf(replica) && report?.rolloutStatus !== 'Failed',
        waiting: isWaiting(replica),
        mayWrite: () => replicas.isCurrent(replica) && !context.stopping.aborted,
        createdBySiblings: () => (this.#created ??= this.#createdSoFar()),
      });
      this.dueInMs = soonest(this.dueInMs, evaluator.dueInMs);
      return outcome;
    } finally {
      // Also after a failure, since the status records what was created before it.
      await store.saveStatus(stored, evaluator.status).catch((error: Error) => (this.error ??= error));
    }
  }

  #createdSoFar(): RelatedObject[] {
    const { store, evaluators } = this.services;
    return store
      .ownedBy(this.input.replica.metadata.name)
      .flatMap((object) => evaluators.configuration(object)?.inventory.objects ?? [])
      .filter(({ properties }) => properties?.createdByPolicy);
  }

  #owns({ definition, name }: TemplatePlan): boolean {
    const found = this.services.store.get(definition, name);
    return !found || this.services.store.ownerOf(found) === this.input.replica.metadata.name;
  }

  /** The outcome for a template whose name is taken. One that no policy on this cluster has left is free. */
  #clash(plan: TemplatePlan, found: Unstructured): Outcome | undefined {
    if (this.#owns(plan)) return undefined;
    const holder = this.services.store.ownerOf(found);
    const delivery = holder === undefined ? undefined : this.services.replicas.get(holder);
    if (holder && !delivery?.replica && (delivery?.state ?? 'present') === 'present') return undefined;

    this.refused = true;
    const where = holder ? `in policy ${holder}` : 'outside of a Policy';
    const outcome = templateError(
      `Template name must be unique. Policy template with kind: ${found.kind} name: ${plan.name} already exists ${where}`,
    );
    const stays =
      delivery?.state === 'present' &&
      delivery.replica &&
      plansOf(delivery.replica).some(({ key }) => key === plan.key);
    return holder && !stays ? { ...outcome, provisionalMs: HAND_OVER_PATIENCE_MS } : outcome;
  }

  #localForm(definition: Unstructured, { namespaced }: Resource): Unstructured {
    const { origin, owner } = this.input;
    const annotations = {
      ...definition.metadata.annotations,
      ...(origin && { [ORIGIN_ANNOTATION]: origin }),
    };
    const ownerReferences = owner && namespaced ? [owner] : undefined;
    return { ...definition, metadata: { ...definition.metadata, annotations, ownerReferences } };
  }
}
