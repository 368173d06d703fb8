import type { CertificatePolicy } from '#api';
import { evaluateCertificates } from '#compliance';
import { Observer } from '../cluster/observer.js';
import type { TemplateTask, Evaluator, EvaluatorTools } from './evaluator.js';
import type { TemplateResult } from './template-result.js';

export class CertificateEvaluator implements Evaluator {
  status: object = {};
  readonly #observer: Observer;
  #last?: { version: string; outcome: TemplateResult; changesAt?: Date };

  constructor(
    private readonly tools: EvaluatorTools,
    wake: () => void,
  ) {
    this.#observer = new Observer(tools.cluster, wake);
  }

  get dueInMs(): number | undefined {
    return this.#last?.changesAt && this.#last.changesAt.getTime() - this.tools.clock.now();
  }

  async run({ definition, version }: TemplateTask): Promise<TemplateResult> {
    const observer = this.#observer;
    if (this.#last?.version === version && !observer.outdated && (this.dueInMs ?? 1) > 0)
      return this.#last.outcome;
    this.#last = undefined;
    this.tools.count('evaluations');
    const result = await observer.round(() =>
      evaluateCertificates(definition as CertificatePolicy, observer, {
        now: () => new Date(this.tools.clock.now()),
      }),
    );
    if (result.outcome === 'interrupted') throw result.error;
    const { compliant, messages, status, cannotBeApplied, changesAt } = result;
    this.status = status;
    this.#last = { version, changesAt, outcome: { compliant, messages, failed: cannotBeApplied } };
    return this.#last.outcome;
  }

  distrust(): void {
    this.#observer.distrust();
  }

  suspend(): void {
    this.#last = undefined;
    this.#observer.close();
  }
}
