import {
  isKind,
  KINDS,
  remediates,
  type CertificatePolicy,
  type ConfigurationPolicy,
  type KubeObject,
  type OperatorPolicy,
} from '#api';
import { evaluate, evaluateCertificates, evaluateOperator, inspect, objectKey } from '#compliance';
import type {
  Audience,
  ClusterReader,
  Demand,
  Evaluated,
  EvaluationOptions,
  KnownPrecedent,
  OperatorEvaluation,
  SecretHolders,
} from '#compliance';
import type { Assignment } from '#protocol';
import { sleep } from '#scheduling';
import { plansOf, type TemplatePlan } from '../assignments/plan.js';
import { keyOf } from '../cluster/objects.js';
import { unmetDependencies, unmetTiers, type DependencyServices } from '../policies/dependencies.js';
import type { ConfigurationEvaluator } from '../templates/configuration-evaluator.js';
import type { EvaluatorTools } from '../templates/evaluator.js';
import { peerOf } from '../templates/operator-peers.js';
import { isNative } from '../templates/template-kinds.js';
import { pending, templateError, TemplateFault, type TemplateResult } from '../templates/template-result.js';
import type { Journals, RehearsedUndo } from '../undo/journals.js';
import { ScratchCluster } from './scratch-cluster.js';

/** One template's write may change what another reads, or be what it waits for. */
const MAX_ROUNDS = 5;

export interface RehearsalServices extends DependencyServices {
  tools: EvaluatorTools;
  journals: Journals;
}

export interface Rehearsed extends TemplateResult {
  /** It is not known which objects the template names. */
  unsure?: boolean;
  precedents?: KnownPrecedent[];
  operator?: OperatorEvaluation;
}

/** Runs the enforcer over all of an assignment's templates, in their order, on one `ScratchCluster`. */
export class DressRehearsal {
  readonly cluster: ScratchCluster;
  readonly plans: TemplatePlan[];
  readonly results = new Map<TemplatePlan, Rehearsed>();
  /** What the release would begin with. `run` sets it. */
  undone?: RehearsedUndo;
  /** What each template asks, by object. */
  readonly #demands = new Map<TemplatePlan, Map<string, Demand[]>>();
  /** The objects that would be given a secret. What is only rehearsed is not put on record. */
  readonly #holders = new Set<string>();
  readonly #secretHolders: SecretHolders = {
    has: (object) => this.#holdsSecret(object),
    add: (object) => Promise.resolve(void this.#holders.add(objectKey(object))),
  };

  /** @param isNew The assignment may have come before the key that decrypts it. */
  constructor(
    private readonly services: RehearsalServices,
    readonly upcoming: Assignment,
    private readonly reader: ClusterReader,
    private isNew: boolean,
  ) {
    this.cluster = new ScratchCluster(services.tools.writer.rehearsal(reader));
    this.plans = plansOf(upcoming).toSorted((a, b) => a.tier - b.tier);
  }

  /** Throws when the cluster does not answer. */
  async run(): Promise<void> {
    await this.services.tools.secretHolders.load();
    const stage = { port: this.cluster.port, secretHolders: this.#secretHolders };
    this.undone = await this.services.journals.rehearse(this.upcoming, stage);
    const progress = (): string =>
      `${this.cluster.count} ${[...this.results.values()].filter(({ held }) => held).length}`;
    for (let round = 0, before = ''; round < MAX_ROUNDS && before !== progress(); round++) {
      before = progress();
      for (const plan of this.plans) this.results.set(plan, await this.#visit(plan));
    }
  }

  /** What an earlier revision's template asks of the cluster as it is. */
  async demandsOf(plan: TemplatePlan): Promise<Map<string, Demand[]>> {
    const demands = new Map<string, Demand[]>();
    const options = { ...this.#options(plan), onDemand: collectInto(demands) };
    evaluated(await inspect(this.#policyOf(plan), this.reader, options));
    return demands;
  }

  /** The enforcing templates' demands on an object. */
  audienceOf(object: KubeObject): Audience {
    const demands = [...this.#demands].flatMap(
      ([plan, all]) => (plan.enforce && all.get(keyOf(object))) || [],
    );
    return { demands, holdsSecret: this.#holdsSecret(object) };
  }

  /** The policy's own evaluator for a template, if it has one yet. */
  evaluatorOf({ definition, name }: TemplatePlan): ConfigurationEvaluator | undefined {
    const { store, evaluators } = this.services;
    const stored = store.get(definition, name);
    return stored && store.ownerOf(stored) === this.upcoming.policy
      ? evaluators.configuration(stored)
      : undefined;
  }

  async #visit(plan: TemplatePlan): Promise<Rehearsed> {
    if (plan.fault) return templateError(plan.fault);
    const { services, plans, results } = this;
    const { port } = this.cluster;
    const view = { services, cluster: port, plans, results };
    const blocked =
      this.#clash(plan) ??
      (await unmetDependencies(plan, view)) ??
      (remediates(this.upcoming.content.spec) ? unmetTiers(plan, view) : undefined);
    if (blocked) return blocked;
    if (!isNative(plan.definition)) return { messages: [] };
    if (isKind(plan.definition, KINDS.ConfigurationPolicy)) return this.#enforce(plan);
    if (isKind(plan.definition, KINDS.OperatorPolicy)) return this.#subscribe(plan);

    const result = await evaluateCertificates(
      plan.definition as CertificatePolicy,
      port,
      this.#options(plan),
    );
    if (result.outcome === 'interrupted') throw result.error;
    return { compliant: result.compliant, messages: result.messages, failed: result.cannotBeApplied };
  }

  #clash({ definition, name }: TemplatePlan): TemplateResult | undefined {
    const { store } = this.services;
    const found = store.get(definition, name);
    const owner = found && store.ownerOf(found);
    if (!found || owner === this.upcoming.policy) return undefined;
    return pending(`Its name is taken, ${owner ? `by policy ${owner}` : 'outside of a Policy'}`);
  }

  async #enforce(plan: TemplatePlan): Promise<Rehearsed> {
    const demands = new Map<string, Demand[]>();
    this.cluster.template = plan.name;
    try {
      await this.undone?.pruneFields(plan);
    } catch (error) {
      if (!(error instanceof TemplateFault)) throw error;
      return templateError(error.message);
    }
    const options = { ...this.#options(plan), onDemand: collectInto(demands) };
    const result = evaluated(await evaluate(this.#policyOf(plan), this.cluster.port, options));
    this.#demands.set(plan, demands);
    const { compliant, messages, status, cannotBeApplied, pruningSuspended, differences, precedents } =
      result;
    const related = status.relatedObjects;
    return {
      compliant,
      messages,
      related,
      differences,
      failed: cannotBeApplied,
      unsure: pruningSuspended,
      precedents,
    };
  }

  async #subscribe(plan: TemplatePlan): Promise<Rehearsed> {
    const { store, evaluators, tools } = this.services;
    const siblings = [...this.results].flatMap(([other, { operator }]) =>
      other !== plan && other.enforce && operator
        ? peerOf(this.#policyOf(other), operator.status, operator.consent)
        : [],
    );
    const peers = [...evaluators.operators.of(plan.name, this.upcoming.policy), ...siblings];
    // Its rows tell where the Subscription is. The rest of a status would make each rehearsal differ.
    const { relatedObjects } =
      (store.get(plan.definition, plan.name) as OperatorPolicy | undefined)?.status ?? {};
    const policy = { ...this.#policyOf<OperatorPolicy>(plan), status: { relatedObjects } };
    const options = { ...this.#options(plan), peers, catalogs: tools.cluster.objects };
    this.cluster.template = plan.name;
    const operator = await evaluateOperator(policy, this.cluster.port, options);
    const { compliant, messages, cannotBeApplied: failed } = operator;
    return { compliant, messages, failed, operator };
  }

  #policyOf<T extends KubeObject = ConfigurationPolicy>({ definition }: TemplatePlan): T {
    const metadata = { ...definition.metadata, namespace: this.services.tools.clusterName };
    return { ...definition, metadata } as T;
  }

  #options(plan: TemplatePlan): EvaluationOptions {
    const { clock, keyring } = this.services.tools;
    const evaluator = this.evaluatorOf(plan);
    return {
      now: () => new Date(clock.now()),
      sleep: (durationMs) => sleep(clock, durationMs),
      handledSecrets: evaluator?.status.handledSecrets,
      precedents:
        this.results.get(plan)?.precedents ??
        this.undone?.undo.precedentsOf(plan.name) ??
        evaluator?.precedents,
      secretHolders: this.#secretHolders,
      decryptionKeys: () => {
        const fresh = this.isNew;
        this.isNew = false;
        return keyring.keys({ fresh });
      },
    };
  }

  #holdsSecret(object: KubeObject): boolean {
    return this.#holders.has(keyOf(object)) || this.services.tools.secretHolders.has(object);
  }
}

function evaluated(result: Awaited<ReturnType<typeof evaluate>>): Evaluated {
  if (result.outcome === 'interrupted') throw result.error;
  return result;
}

function collectInto(demands: Map<string, Demand[]>): (demand: Demand) => void {
  return (demand) => {
    if (!demand.name || demand.entry.type === 'mustnothave') return;
    const key = keyOf(demand.definition as KubeObject);
    const others = demands.get(key)?.filter(({ entry }) => entry.index !== demand.entry.index) ?? [];
    demands.set(key, [...others, demand]);
  };
}
