import { isKind, KINDS, type ConfigurationPolicy, type Unstructured } from '#api';
import { RecentWriters } from '#compliance';
import { templateKey } from '../assignments/plan.js';
import { CertificateEvaluator } from './certificate-evaluator.js';
import { ConfigurationEvaluator } from './configuration-evaluator.js';
import type { Evaluator, EvaluatorTools } from './evaluator.js';

/** One evaluator for each native template, by name, so that it outlives a local object deleted by hand. */
export class Evaluators {
  readonly #byKey = new Map<string, Evaluator>();
  readonly #writers = new RecentWriters();

  constructor(
    private readonly tools: EvaluatorTools,
    private readonly wake: (template: Unstructured) => void,
  ) {}

  /** The first call must give the object as it was found: its spec and status are what gets adopted. */
  for(stored: Unstructured): Evaluator {
    const key = templateKey(stored);
    const { apiVersion, kind, metadata } = stored;
    const identity = { apiVersion, kind, metadata: { name: metadata.name } };
    const wake = (): void => this.wake(identity);
    const evaluator =
      this.#byKey.get(key) ??
      (isKind(stored, KINDS.ConfigurationPolicy)
        ? new ConfigurationEvaluator(stored as ConfigurationPolicy, this.tools, this.#writers, wake)
        : new CertificateEvaluator(this.tools, wake));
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
  }

  distrust(template: Unstructured): void {
    this.#byKey.get(templateKey(template))?.distrust();
  }

  drop(template: Unstructured): void {
    this.suspend(template);
    this.#byKey.delete(templateKey(template));
  }
}
