import {
  KINDS,
  sameJson,
  type ConfigurationPolicy,
  type ConfigurationPolicyStatus,
  type Inventory,
  type RelatedObject,
} from '#api';
import { evaluate, inspect, objectKey, selectNamespaces, type RecentWriters } from '#compliance';
import type {
  ClusterPort,
  ClusterReader,
  Evaluated,
  Evaluation,
  EvaluationOptions,
  Fights,
  KnownPrecedent,
} from '#compliance';
import { backoffMs, sleep } from '#scheduling';
import { hasEncrypted } from '#templates';
import { Observer } from '../cluster/observer.js';
import type { TemplateTask, Evaluator, EvaluatorTools } from './evaluator.js';
import { fightsOf } from './fights.js';
import { intervalOf } from './interval.js';
import { adoptedInventory, leftovers, nextInventory, pruneBehaviorOf } from './inventory.js';
import { LastWord } from './last-word.js';
import { previewWrites } from './preview.js';
import { settle } from './settle.js';
import type { TemplateResult } from './template-result.js';

/** No watch shows when a refused write would be accepted, so it is tried again at least this often. */
const MAX_WRITE_RETRY_MS = 15_000;
const MAX_READ_RETRY_MS = 300_000;

interface LastRun {
  version: string;
  outcome: TemplateResult;
  /** On the monotonic clock. */
  dueAtMs: number;
  /** Whether any change that the observer sees makes it due, or only one of the selected namespaces. */
  watching: boolean;
  /** It was enforced, and is sure of which objects it names. */
  mayPrune: boolean;
}

/** Decides when a ConfigurationPolicy is evaluated, and keeps its inventory. */
export class ConfigurationEvaluator implements Evaluator {
  inventory: Inventory;
  /** Its objects are being pruned, and some are slow to go. */
  terminating = false;
  #evaluated: ConfigurationPolicyStatus;
  /** Whether `#evaluated` comes from enforcing. A preview's rows must never pass for managed objects. */
  #enforced = false;
  #adopted: boolean;
  #handledSecrets: boolean | undefined;
  #last?: LastRun;
  #lastWord?: LastWord;
  #neverRan = true;
  #precedents: KnownPrecedent[];
  #failures = 0;
  #namespaces?: string[];
  #keyVersion?: { used: string | undefined };
  readonly #fights: Fights;
  readonly #observer: Observer;

  constructor(
    stored: ConfigurationPolicy,
    private readonly tools: EvaluatorTools,
    writers: RecentWriters,
    wake: () => void,
  ) {
    const { inventory, handledSecrets, precedents = [], ...evaluated } = stored.status ?? {};
    this.#precedents = precedents;
    this.#handledSecrets = handledSecrets;
    this.#evaluated = evaluated;
    this.#adopted = !inventory;
    this.#lastWord = LastWord.on(stored);
    this.inventory = inventory ?? adoptedInventory(stored);
    this.#observer = new Observer(tools.cluster, wake);
    this.#fights = fightsOf(stored, writers, tools);
  }

  get status(): ConfigurationPolicyStatus {
    const precedents = this.#precedents.filter(({ secret }) => !secret);
    return {
      ...this.#evaluated,
      // While OCM's verdict stands, so does its status, and a restart finds both again.
      ...(!this.#lastWord && { inventory: this.inventory }),
      ...(precedents.length > 0 && { precedents }),
      ...(this.#handledSecrets && { handledSecrets: true }),
      ...(this.terminating && { compliant: 'Terminating' }),
    };
  }

  get related(): RelatedObject[] {
    return this.#evaluated.relatedObjects ?? [];
  }

  get precedents(): KnownPrecedent[] {
    return this.#precedents;
  }

  get dueInMs(): number | undefined {
    const dueAtMs = this.#last?.dueAtMs ?? Infinity;
    return dueAtMs === Infinity ? undefined : dueAtMs - this.tools.clock.monotonic();
  }

  /** What the enforced spec no longer names. */
  get leftovers(): RelatedObject[] {
    return this.#last?.mayPrune ? leftovers(this.inventory, this.related) : [];
  }

  /** Its inventory is another agent's, of which its first release prunes nothing. */
  get isAdopted(): boolean {
    return this.#adopted;
  }

  /** Whether `related` shows all that this version names. */
  knows(version: string): boolean {
    return this.#last?.version === version && !this.#last.outcome.failed;
  }

  async run(task: TemplateTask): Promise<TemplateResult> {
    const policy = task.definition as ConfigurationPolicy;
    if (this.#lastWord) await this.#uphold(this.#lastWord, task);
    if (this.#neverRan && task.reported) await this.#resume(policy, task.version);
    this.#neverRan = false;
    const last = this.#last;
    const isNew = last?.version !== task.version;
    if (isNew || this.#observer.outdated) this.#failures = 0;
    // Unset until the run is through, so that after a failure the template is due.
    this.#last &&= { ...this.#last, dueAtMs: 0, mayPrune: false };
    if (last && !isNew && !(await this.#isDue(last, policy))) return (this.#last = last).outcome;

    this.#lastWord = undefined;
    await this.tools.secretHolders.load();
    this.#fights.startEvaluation({ isNew });
    const followsSelector = policy.spec.evaluationInterval && policy.spec.namespaceSelector;
    if (followsSelector) this.#namespaces = await selection(policy, this.tools.cluster.objects);
    const watches = [undefined, 'Compliant'].some((state) => intervalOf(policy.spec, state) === 'watch');
    const result = watches
      ? await this.#observer.round(() => this.#evaluate(task, this.#observer, isNew), { fresh: isNew })
      : await this.#evaluate(task, this.tools.cluster.objects, isNew);
    return this.#conclude(task, result);
  }

  /** Lets go of its objects, so that whoever has the template next cannot prune them. */
  disown(): void {
    this.#lastWord = undefined;
    this.inventory = { ...this.inventory, objects: [] };
    this.#evaluated = { ...this.#evaluated, relatedObjects: undefined };
  }

  /** After an undo, it remembers no more than this of the revisions that were abandoned. */
  rewind(objects: RelatedObject[], precedents: KnownPrecedent[]): void {
    this.disown();
    this.inventory = { ...this.inventory, objects };
    this.#precedents = precedents;
    this.#enforced = false;
  }

  distrust(): void {
    this.#observer.distrust();
  }

  suspend(): void {
    this.#last = undefined;
    this.#neverRan = false;
    this.#observer.close();
  }

  /** Takes OCM's verdict for that of this version, unless the template has been edited. */
  async #uphold(word: LastWord, { definition, version, waiting }: TemplateTask): Promise<void> {
    const policy = definition as ConfigurationPolicy;
    if (waiting || this.#last?.version === version) return;
    if (!(await word.covers(policy, () => this.tools.keyring.keys({ fresh: true })))) return;
    if (!this.#last) await this.#selectionChanged(policy);
    if (hasEncrypted(policy.spec)) {
      await this.tools.secretHolders.load();
      for (const { object } of this.related) await this.tools.secretHolders.add(object);
    }
    this.#evaluated = { ...this.#evaluated, lastEvaluatedGeneration: policy.metadata.generation };
    this.#last = { version, outcome: word.outcome, dueAtMs: Infinity, watching: false, mayPrune: false };
  }

  /** A restart is no reason to evaluate before the interval is over. */
  async #resume(policy: ConfigurationPolicy, version: string): Promise<void> {
    const { compliant, history, lastEvaluated = '', lastEvaluatedGeneration } = this.#evaluated;
    const interval = intervalOf(policy.spec, compliant);
    const sinceMs = this.tools.clock.now() - Date.parse(lastEvaluated);
    const message = history?.[0]?.message;
    const isVerdict = compliant === 'Compliant' || compliant === 'NonCompliant';
    const isCurrent = lastEvaluatedGeneration === policy.metadata.generation && sinceMs >= 0;
    const isSettled = !this.#adopted && leftovers(this.inventory, this.related).length === 0;
    if (interval === 'watch' || !message || !isVerdict || !isCurrent || !isSettled) return;
    await this.#selectionChanged(policy);
    const outcome = { compliant, messages: [message], related: this.related };
    const dueAtMs = this.tools.clock.monotonic() + interval - sinceMs;
    this.#last = { version, outcome, dueAtMs, watching: false, mayPrune: false };
  }

  async #isDue({ dueAtMs, watching }: LastRun, policy: ConfigurationPolicy): Promise<boolean> {
    const keysChanged = this.#keyVersion && this.#keyVersion.used !== this.tools.keyring.version;
    if (keysChanged || dueAtMs <= this.tools.clock.monotonic()) return true;
    return this.#observer.outdated && (watching || this.#selectionChanged(policy));
  }

  /** Leaves the observer watching the namespaces and nothing else. */
  async #selectionChanged(policy: ConfigurationPolicy): Promise<boolean> {
    const before = this.#namespaces;
    this.#namespaces = await this.#observer.round(() => selection(policy, this.#observer));
    return !sameJson(before, this.#namespaces);
  }

  async #evaluate(task: TemplateTask, port: ClusterReader, isNew: boolean): Promise<Evaluated> {
    const policy = task.definition as ConfigurationPolicy;
    const options = this.#options(task, isNew);
    const isEnforce = !task.waiting && policy.spec.remediationAction?.toLowerCase() === 'enforce';
    this.tools.count('evaluations');
    if (!task.waiting)
      this.inventory = { ...this.inventory, pruneObjectBehavior: pruneBehaviorOf(policy.spec) };

    if (!isEnforce) {
      const result = this.#record(await inspect({ ...policy, status: this.#evaluated }, port, options));
      if (!task.waiting) this.#precedents = result.precedents;
      this.#enforced = false;
      if (!task.waiting) this.#takeInventory();
      return { ...result, pruningSuspended: true };
    }

    const foresee = (rehearsal: ClusterPort): Promise<unknown> => previewWrites(policy, rehearsal, options);
    const recording = task.recording && { ...task.recording, foresee };
    const enforce = (): Promise<Evaluated> =>
      this.#enforce(policy, this.tools.writer.objects(port, task.mayWrite, recording), options);
    const result = await enforce();
    return port === this.#observer ? settle(result, enforce) : result;
  }

  async #enforce(
    policy: ConfigurationPolicy,
    port: ClusterPort,
    options: EvaluationOptions,
  ): Promise<Evaluated> {
    const status = {
      ...this.#evaluated,
      relatedObjects: this.#enforced ? this.related : this.inventory.objects,
    };
    const attempt = await evaluate({ ...policy, status }, port, { ...options, precedents: this.#precedents });
    this.#enforced = true;
    this.#precedents = attempt.precedents;
    for (const { verb, object } of attempt.writes) {
      this.tools.log.info({ template: policy.metadata.name, verb, object: objectKey(object) }, 'enforced');
    }
    this.#evaluated =
      attempt.outcome === 'evaluated'
        ? attempt.status
        : { ...status, relatedObjects: attempt.relatedObjects };
    this.#takeInventory();
    return this.#record(attempt);
  }

  #options({ createdBySiblings, waiting }: TemplateTask, isNew: boolean): EvaluationOptions {
    const { clock } = this.tools;
    this.#keyVersion = undefined;
    return {
      now: () => new Date(clock.now()),
      sleep: (durationMs) => sleep(clock, durationMs),
      handledSecrets: this.#handledSecrets,
      secretHolders: this.tools.secretHolders,
      precedents: this.#precedents,
      preview: waiting,
      fights: this.#fights,
      remembered: [...createdBySiblings(), ...this.inventory.objects],
      decryptionKeys: async () => {
        const keys = await this.tools.keyring.keys({ fresh: isNew });
        this.#keyVersion = { used: this.tools.keyring.version };
        return keys;
      },
    };
  }

  #record(result: Evaluation): Evaluated {
    if (result.outcome === 'interrupted') throw result.error;
    this.#evaluated = result.status;
    this.#handledSecrets = result.handledSecrets;
    return result;
  }

  /** What another agent related to and we do not was not dropped by any change, so adoption prunes nothing. */
  #takeInventory(): void {
    const inventory = this.#adopted ? { ...this.inventory, objects: [] } : this.inventory;
    this.inventory = nextInventory(inventory, this.related);
    this.#adopted = false;
  }

  async #conclude(task: TemplateTask, result: Evaluated): Promise<TemplateResult> {
    const policy = task.definition as ConfigurationPolicy;
    const { compliant, messages, cannotBeApplied: failed, pruningSuspended, loggedDiffs } = result;
    for (const diff of loggedDiffs)
      this.tools.log.info({ template: policy.metadata.name, diff }, 'difference');

    const interval = intervalOf(policy.spec, compliant);
    const watching = interval === 'watch';
    let delayMs = watching ? Infinity : interval;
    if (failed && watching) {
      const maxMs = this.#enforced ? MAX_WRITE_RETRY_MS : MAX_READ_RETRY_MS;
      delayMs = backoffMs(++this.#failures, 250, maxMs, this.tools.random);
    }
    if (watching && result.unsettled) delayMs = 0;
    if (interval !== Infinity)
      delayMs = Math.min(delayMs, this.#fights.dueAtMs - this.tools.clock.monotonic());
    if (!watching && (await this.#selectionChanged(policy)) && policy.spec.namespaceSelector) delayMs = 0;

    const outcome = { compliant, messages, failed, related: this.related, differences: result.differences };
    this.#last = {
      version: task.version,
      outcome: { ...outcome, messages: messages.slice(-1) },
      dueAtMs: this.tools.clock.monotonic() + delayMs,
      watching,
      mayPrune: !pruningSuspended,
    };
    return outcome;
  }
}

async function selection({ spec }: ConfigurationPolicy, port: ClusterReader): Promise<string[] | undefined> {
  return spec.namespaceSelector && selectNamespaces(spec.namespaceSelector, await port.list(KINDS.Namespace));
}
