import type { CertificatePolicy } from '#api';
import { evaluateCertificates } from '#compliance';
import { Observer } from '../cluster/observer.js';
import type { Assignment, Evaluator, EvaluatorTools } from './evaluator.js';
import type { Outcome } from './outcome.js';

export class CertificateEvaluator implements Evaluator {
  status: object = {};
  readonly #observer: Observer;
  #last?: { version: string; outcome: Outcome; changesAt?: Date };

  constructor(
    private readonly tools: EvaluatorTools,
    wake: () => void,
  ) {
    this.#observer = new Observer(tools.direct, tools.watches, wake);
  }

  get dueInMs(): number | undefined {
    return this.#last?.changesAt && this.#last.changesAt.getTime() - Date.now();
  }

  async run({ definition, version }: Assignment): Promise<Outcome> {
    const observer = this.#observer;
    if (this.#last?.version === version && !observer.outdated && (this.dueInMs ?? 1) > 0)
      return this.#last.outcome;
    this.#last = undefined;
    this.tools.count('evaluations');
    const result = await observer.round(() =>
      evaluateCertificates(definition as CertificatePolicy, observer, { now: () => new Date() }),
    );
    if (result.outcome === 'interrupted') throw result.error;
    const { compliant, messages, status, cannotBeApplied, changesAt } = result;
    this.status = status;
    this.#last = { version, changesAt, outcome: { compliant, messages, failed: cannotBeApplied } };
    return this.#last.outcome;
  }

  suspend(): void {
    this.#last = undefined;
    this.#observer.close();
  }
}
