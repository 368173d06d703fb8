import { digest, OLM_KINDS, type OperatorPolicy, type OperatorPolicyStatus } from '#api';
import { evaluateOperator, inspectOperator, objectKey } from '#compliance';
import type { Fights, OperatorEvaluation, OperatorOptions, RecentWriters } from '#compliance';
import { UNDERWAY_MARK } from '#protocol';
import { Observer } from '../cluster/observer.js';
import type { Evaluator, EvaluatorTools, TemplateTask } from './evaluator.js';
import { fightsOf } from './fights.js';
import type { OperatorPeers } from './operator-peers.js';
import type { TemplateResult } from './template-result.js';

/** No watch shows a change in a catalog, or when a refused request would be accepted. */
const UNSETTLED_RECHECK_MS = 15_000;
const SETTLED_RECHECK_MS = 300_000;

interface LastRun {
  /** A digest of all that it depended on and no watch shows. */
  basis: string;
  result: OperatorEvaluation;
  /** On the monotonic clock. */
  dueAtMs: number;
}

/** Decides when an OperatorPolicy is evaluated. */
export class OperatorEvaluator implements Evaluator {
  status: OperatorPolicyStatus;
  readonly #observer: Observer;
  readonly #fights: Fights;
  #last?: LastRun;
  #version?: string;

  constructor(
    stored: OperatorPolicy,
    private readonly tools: EvaluatorTools & { peers: OperatorPeers },
    writers: RecentWriters,
    wake: () => void,
  ) {
    this.status = stored.status ?? {};
    this.#observer = new Observer(tools.cluster, wake);
    this.#fights = fightsOf(stored, writers, tools);
  }

  get dueInMs(): number | undefined {
    return this.#last && this.#last.dueAtMs - this.tools.clock.monotonic();
  }

  async run(task: TemplateTask): Promise<TemplateResult> {
    const { peers, keyring, secretHolders } = this.tools;
    const policy = { ...task.definition, status: this.status } as OperatorPolicy;
    const { name } = policy.metadata;
    const last = this.#last;
    const others = peers.of(name);
    const basis = digest([task.version, others, keyring.version]);
    if (last?.basis === basis && !this.#observer.outdated && (this.dueInMs ?? 0) > 0)
      return resultOf({ ...last.result, messages: last.result.messages.slice(-1) }, task);

    // Unset until the run is through, so that after a failure the template is due.
    this.#last = undefined;
    const isNew = this.#version !== task.version;
    this.#version = task.version;
    const isEnforce = !task.waiting && policy.spec.remediationAction?.toLowerCase() === 'enforce';
    const options = { ...this.#options(isNew), peers: others };
    await secretHolders.load();
    this.#fights.startEvaluation({ isNew });
    this.tools.count('evaluations');
    const result = await this.#observer.round(
      () =>
        isEnforce ? this.#enforce(policy, task, options) : inspectOperator(policy, this.#observer, options),
      { fresh: isNew },
    );
    this.status = result.status;
    const { resolvedSubscriptionLabel } = result.status;
    peers.state(
      name,
      isEnforce ? { resolvedSubscriptionLabel, consent: result.consent, stands: task.mayWrite } : {},
    );
    this.#last = { basis, result, dueAtMs: this.#dueAtMs(result) };
    return resultOf(result, task);
  }

  distrust(): void {
    this.#observer.distrust();
  }

  suspend(): void {
    this.#last = this.#version = undefined;
    this.#observer.close();
  }

  #options(isNew: boolean): OperatorOptions {
    const { clock, keyring, secretHolders, cluster } = this.tools;
    return {
      now: () => new Date(clock.now()),
      decryptionKeys: () => keyring.keys({ fresh: isNew }),
      secretHolders,
      catalogs: cluster.objects,
      fights: this.#fights,
    };
  }

  async #enforce(
    policy: OperatorPolicy,
    task: TemplateTask,
    options: OperatorOptions,
  ): Promise<OperatorEvaluation> {
    const { writer, log, clock } = this.tools;
    const template = policy.metadata.name;
    const result = await evaluateOperator(
      policy,
      writer.objects(this.#observer, task.mayWrite, task.recording),
      options,
    );
    for (const { verb, object } of result.writes)
      log.info({ template, verb, object: objectKey(object) }, 'enforced');
    const { intervention } = result;
    if (!intervention || intervention.atMs > clock.now()) return result;
    await writer.repairStatus(OLM_KINDS.Subscription, intervention.subscription, task.mayWrite);
    log.info(
      { template, object: objectKey(intervention.subscription) },
      'pointed a Subscription at its installed version',
    );
    return {
      ...result,
      changesAtMs: undefined,
      status: { ...result.status, subscriptionInterventionTime: undefined },
    };
  }

  #dueAtMs({ compliant, underway, changesAtMs = Infinity }: OperatorEvaluation): number {
    const { clock } = this.tools;
    const recheckMs = compliant === 'Compliant' && !underway ? SETTLED_RECHECK_MS : UNSETTLED_RECHECK_MS;
    return Math.min(clock.monotonic() + Math.min(recheckMs, changesAtMs - clock.now()), this.#fights.dueAtMs);
  }
}

/** What OLM does after a release has succeeded, such as an upgrade from the catalog, is no part of that release. */
function resultOf(result: OperatorEvaluation, { succeeded }: TemplateTask): TemplateResult {
  const { compliant, status, cannotBeApplied: failed, workloads } = result;
  const underway = succeeded ? undefined : result.underway;
  // OCM's message names every part, and a halt quotes only its start.
  const violations = succeeded ? undefined : result.violations;
  const lead = (underway ? UNDERWAY_MARK + underway : '') + (violations ? `; ${violations}` : '');
  const messages = result.messages.map((message, index, all) =>
    lead && index === all.length - 1 ? message.replace('; ', () => `${lead}; `) : message,
  );
  return { compliant, messages, failed, related: status.relatedObjects, workloads, underway };
}
