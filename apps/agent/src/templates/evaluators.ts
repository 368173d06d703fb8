import { isKind, KINDS, type ConfigurationPolicy, type OperatorPolicy, type Unstructured } from '#api';
import { RecentWriters } from '#compliance';
import { templateKey } from '../assignments/plan.js';
import { CertificateEvaluator } from './certificate-evaluator.js';
import { ConfigurationEvaluator } from './configuration-evaluator.js';
import type { Evaluator, EvaluatorTools } from './evaluator.js';
import { OperatorEvaluator } from './operator-evaluator.js';
import type { OperatorPeers } from './operator-peers.js';

/** One evaluator for each native template, by name, so that it outlives a local object deleted by hand. */
export class Evaluators {
  readonly #byKey = new Map<string, Evaluator>();
  readonly #writers = new RecentWriters();

  constructor(
    private readonly tools: EvaluatorTools,
    readonly operators: OperatorPeers,
    private readonly wake: (template: Unstructured) => void,
  ) {}

  /** The first call must give the object as it was found: its spec and status are what gets adopted. */
  for(stored: Unstructured): Evaluator {
    const key = templateKey(stored);
    const evaluator = this.#byKey.get(key) ?? this.#create(stored);
    this.#byKey.set(key, evaluator);
    return evaluator;
  }

  /** Undefined for any other kind, none of which prunes. */
  configuration(stored: Unstructured): ConfigurationEvaluator | undefined {
    const evaluator = isKind(stored, KINDS.ConfigurationPolicy) ? this.for(stored) : undefined;
    return evaluator instanceof ConfigurationEvaluator ? evaluator : undefined;
  }

  suspend(template: Unstructured): void {
    this.#byKey.get(templateKey(template))?.suspend();
    if (isKind(template, KINDS.OperatorPolicy)) this.operators.state(template.metadata.name, {});
  }

  distrust(template: Unstructured): void {
    this.#byKey.get(templateKey(template))?.distrust();
  }

  drop(template: Unstructured): void {
    this.suspend(template);
    this.#byKey.delete(templateKey(template));
  }

  #create(stored: Unstructured): Evaluator {
    const { apiVersion, kind, metadata } = stored;
    const identity = { apiVersion, kind, metadata: { name: metadata.name } };
    const wake = (): void => this.wake(identity);
    if (isKind(stored, KINDS.ConfigurationPolicy))
      return new ConfigurationEvaluator(stored as ConfigurationPolicy, this.tools, this.#writers, wake);
    if (isKind(stored, KINDS.OperatorPolicy))
      return new OperatorEvaluator(
        stored as OperatorPolicy,
        { ...this.tools, peers: this.operators },
        this.#writers,
        wake,
      );
    return new CertificateEvaluator(this.tools, wake);
  }
}
