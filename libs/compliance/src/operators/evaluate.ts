import { digest, KINDS, kubeTime, OLM_KINDS } from '#api';
import type { KubeObject, OperatorPolicy, OperatorPolicyStatus, RelatedObject } from '#api';
import type { Write } from '../evaluation.js';
import type { Fights } from '../fights.js';
import { isRefusal, type ClusterPort, type ClusterReader, type Refusal } from '../port.js';
import { objectKey } from '../pruning.js';
import { serverText } from '../secrecy.js';
import type { Verdict } from '../status.js';
import { ruleAbsence } from './absence.js';
import type { Consent } from './intent.js';
import { operatorName } from './olm.js';
import { PLAN_FAILED } from './plans.js';
import { prepare, type PreparationOptions, type Prepared } from './preparation.js';
import { rulePresence } from './presence.js';
import {
  interventionIn,
  lastChangeIn,
  settlesAtMs,
  underway,
  upgradeDue,
  type Intervention,
} from './progress.js';
import { InvalidOperatorPolicy } from './request.js';
import { absent, type Remedy, type Ruling } from './ruling.js';
import { readScene, type Scene } from './scene.js';
import { invalidRulings, statusOf, summary, summaryOf, violationsIn } from './status.js';

/** A namespace, a group, a Subscription and a plan take four. The others are for writes that lose a race. */
const MAX_REMEDIES = 8;
const JUDGED_PARTS = ['ClusterServiceVersion', 'CustomResourceDefinition', 'Deployment'];

/** Another OperatorPolicy that is enforced on the cluster. */
export interface OperatorPeer {
  /** As `name.namespace`. */
  policy: string;
  /** Its `resolvedSubscriptionLabel`. */
  operator: string;
  /** Absent unless the revision that is in force has been evaluated, and wants the operator. */
  consent?: Consent;
}

export interface OperatorOptions extends PreparationOptions {
  peers?: readonly OperatorPeer[];
  fights?: Fights;
}

export interface OperatorEvaluation {
  compliant: Verdict;
  /** Oldest first. A write logs the violation and then what was done. */
  messages: string[];
  status: OperatorPolicyStatus;
  /** The policy is faulty, the cluster has no OLM, or a request was refused. */
  cannotBeApplied: boolean;
  /** The objects whose health is the operator's. */
  workloads: RelatedObject[];
  writes: Write[];
  /** Of an enforced policy: the parts of the last message that are at fault. */
  violations?: string;
  /** The rest is set only for an enforced policy that wants its operator. */
  consent?: Consent;
  /** What OLM has yet to do. */
  underway?: string;
  /** When that may end with no change to any object. */
  changesAtMs?: number;
  upgrade?: { from: string; to: string };
  intervention?: Intervention;
}

/** Evaluates an OperatorPolicy, and enforces it if it says so. Throws when the cluster does not answer. */
export function evaluateOperator(
  policy: OperatorPolicy,
  port: ClusterPort,
  options: OperatorOptions,
): Promise<OperatorEvaluation> {
  return new Run(policy, port, port, options).evaluate();
}

/** Evaluates an OperatorPolicy as inform, whatever it says. */
export function inspectOperator(
  policy: OperatorPolicy,
  reader: ClusterReader,
  options: OperatorOptions,
): Promise<OperatorEvaluation> {
  const spec = { ...policy.spec, remediationAction: 'inform' } as const;
  return new Run({ ...policy, spec }, reader, undefined, options).evaluate();
}

/** Reads, rules and carries out the first remedy, until there is none. So the verdict is that of the last read. */
class Run {
  readonly #messages: string[] = [];
  readonly #writes: Write[] = [];
  readonly #created: KubeObject[] = [];
  #sensitive = false;

  constructor(
    private readonly policy: OperatorPolicy,
    private readonly reader: ClusterReader,
    private readonly port: ClusterPort | undefined,
    private readonly options: OperatorOptions,
  ) {}

  async evaluate(): Promise<OperatorEvaluation> {
    try {
      const prepared = await prepare(this.policy, this.reader, this.options);
      const { name, namespace } = prepared.intent;
      // An earlier revision's secret may still be in the Subscription.
      const holdsSecret = this.options.secretHolders?.has(absent(OLM_KINDS.Subscription, namespace, name));
      this.#sensitive = prepared.sensitive || Boolean(holdsSecret);
      return this.#overlap(prepared) ?? (await this.#reconcile(prepared));
    } catch (error) {
      if (error instanceof InvalidOperatorPolicy) return this.#invalid(error.message, !error.mayPass);
      if (!isRefusal(error)) throw error;
      return this.#invalid(`the operator could not be read: ${this.#textOf(error)}`, true);
    }
  }

  /** Two policies that enforce one Subscription would undo each other, so neither does. */
  #overlap({ intent }: Prepared): OperatorEvaluation | undefined {
    const operator = operatorName(intent);
    const rivals = (this.options.peers ?? []).filter((peer) => peer.operator === operator);
    if (!intent.enforce || rivals.length === 0) return undefined;
    const { name, namespace } = this.policy.metadata;
    const overlappingPolicies = [`${name}.${namespace}`, ...rivals.map(({ policy }) => policy)].sort();
    const text = `the specified operator is managed by multiple enforced policies (${overlappingPolicies.join(', ')})`;
    const result = this.#invalid(text, false);
    return {
      ...result,
      status: { ...result.status, resolvedSubscriptionLabel: operator, overlappingPolicies },
    };
  }

  async #reconcile({ intent, manifest }: Prepared): Promise<OperatorEvaluation> {
    const others = (this.options.peers ?? []).flatMap(({ consent }) => consent ?? []);
    const surroundings = { others, earlier: this.policy.status?.conditions };
    for (let remedies = 0; ; remedies++) {
      const scene = await readScene(intent, manifest, this.reader);
      const rulings = intent.wanted ? rulePresence(intent, scene, surroundings) : ruleAbsence(intent, scene);
      const due = intent.enforce ? rulings.find(({ remedy }) => remedy) : undefined;
      if (intent.enforce) await this.#noteSecrets(intent, scene);
      if (!this.port || !due?.remedy || this.#isHeldBack(due.remedy))
        return this.#conclude(intent, scene, rulings);
      if (remedies === MAX_REMEDIES) throw new Error(`the ${due.remedy.resource.kind} keeps changing`);

      const instead = (change: Partial<Ruling>): Ruling[] =>
        rulings.map((each) => (each === due ? { ...each, ...change } : each));
      if (remedies === 0) this.#messages.push(summaryOf(intent, rulings).message);
      try {
        await this.#carryOut(this.port, due.remedy);
        this.#messages.push(summaryOf(intent, instead({ isMet: true, message: due.remedy.done })).message);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        if (hasLostRace(error, due.remedy)) continue;
        const message = `${due.message} and can't be enforced: ${this.#textOf(error)}`;
        this.#messages.length = 0;
        return {
          ...this.#conclude(intent, scene, instead({ isMet: false, message })),
          cannotBeApplied: true,
        };
      }
    }
  }

  /** OLM copies a Subscription's `config` into the operator's Deployments. */
  async #noteSecrets({ name, namespace, group }: Prepared['intent'], { deployments }: Scene): Promise<void> {
    if (!this.#sensitive) return;
    const holders = [
      absent(OLM_KINDS.Subscription, namespace, name),
      ...(group ? [absent(OLM_KINDS.OperatorGroup, namespace, group.name)] : []),
      ...deployments.map((each) => absent(KINDS.Deployment, namespace, each.name)),
    ];
    for (const holder of holders) await this.options.secretHolders?.add(holder);
  }

  #isHeldBack({ objects }: Remedy): boolean {
    return objects.some((object) => this.options.fights?.holdsBack(this.#stakeIn(object)));
  }

  async #carryOut(port: ClusterPort, { verb, resource, objects }: Remedy): Promise<void> {
    for (const object of objects) {
      if (verb === 'create') this.#created.push(await port.create(resource, object));
      else await port[verb](resource, object);
      this.options.fights?.noteWrite(this.#stakeIn(object));
      this.#writes.push({ verb, object: absent(resource, object.metadata.namespace, object.metadata.name) });
    }
  }

  #stakeIn(object: KubeObject): Parameters<Fights['noteWrite']>[0] {
    return { object: objectKey(object), entry: 0, content: digest(this.policy.spec) };
  }

  #conclude(intent: Prepared['intent'], scene: Scene, rulings: Ruling[]): OperatorEvaluation {
    const nowMs = this.options.now().getTime();
    const before = this.policy.status;
    const lastChange = lastChangeIn(scene, before?.lastChange, nowMs);
    const violations = intent.enforce ? violationsIn(intent, rulings) : undefined;
    const result = { ...this.#result(rulings, summaryOf(intent, rulings)), violations };
    const status = { ...result.status, resolvedSubscriptionLabel: operatorName(intent), lastChange };
    if (!intent.enforce || !intent.wanted) return { ...result, status };

    const { name, namespace, versions, upgrades } = intent;
    const intervention = interventionIn(scene, rulings, before?.subscriptionInterventionTime, nowMs);
    const [from, to] = [scene.subscription?.status?.installedCSV, upgradeDue(intent, scene)];
    const isSettled = settlesAtMs(lastChange) <= nowMs;
    return {
      ...result,
      status: { ...status, subscriptionInterventionTime: intervention && kubeTime(intervention.atMs) },
      workloads: rulings
        .filter(({ part, reason }) => JUDGED_PARTS.includes(part) || reason === PLAN_FAILED)
        .flatMap(({ rows }) => rows),
      consent: { name, namespace, versions, upgrades },
      underway: underway(intent, scene, isSettled),
      changesAtMs: intervention?.atMs ?? (isSettled ? undefined : settlesAtMs(lastChange)),
      upgrade: from && to ? { from, to } : undefined,
      intervention,
    };
  }

  #invalid(message: string, cannotBeApplied: boolean): OperatorEvaluation {
    const rulings = invalidRulings(message);
    const result = this.#result(rulings, summary(rulings.slice(0, 1)));
    return {
      ...result,
      status: { ...result.status, lastChange: this.policy.status?.lastChange },
      cannotBeApplied,
    };
  }

  #result(rulings: Ruling[], { compliant, message }: ReturnType<typeof summary>): OperatorEvaluation {
    const conclusion = {
      compliant,
      message,
      rulings,
      earlierMessages: this.#messages,
      created: this.#created,
    };
    return {
      compliant,
      messages: [...this.#messages, message],
      status: statusOf(this.policy, conclusion, this.options.now().getTime()),
      cannotBeApplied: false,
      workloads: [],
      writes: this.#writes,
    };
  }

  #textOf(refusal: Refusal): string {
    return serverText(refusal, this.#sensitive ? 'anywhere' : 'none');
  }
}

function hasLostRace(refusal: Refusal, { verb }: Remedy): boolean {
  return isRefusal(refusal, 'Conflict', verb === 'create' ? 'AlreadyExists' : 'NotFound');
}
