import { Inject, Injectable, type OnModuleDestroy } from '@nestjs/common';
import { objectKey } from '#kube';
import type { CheckRun } from '#planner';
import { Metrics, type Counter, type Logger } from '#telemetry';
import { LOGGER } from '../logging.js';
import { Pacer } from '../rollouts/pacer.js';
import type { Planned } from '../rollouts/planning.js';
import { attemptOf, CheckResults } from './check-results.js';
import type { CheckSubject } from './placeholders.js';
import { Prober } from './prober.js';

/** For each rollout, so that one with hundreds of waves neither floods a server nor holds up another. */
const MAX_RUNS_AT_ONCE = 16;
/** A run lives only in its hub's memory. While one is due, passes come this often and start it if it was lost. */
const LOOK_AGAIN_MS = 5000;

/** Runs the checks that a plan calls for, beside the passes and never within one. */
@Injectable()
export class CheckRunner implements OnModuleDestroy {
  /** By rollout: the checks under way, each as `check wave`. */
  readonly #running = new Map<string, Set<string>>();
  readonly #stopping = new AbortController();
  readonly #runs: Counter<'result'>;

  constructor(
    private readonly prober: Prober,
    private readonly results: CheckResults,
    private readonly pacer: Pacer,
    @Inject(LOGGER) private readonly log: Logger,
    metrics: Metrics,
  ) {
    this.#runs = metrics.counter({
      name: 'tranche_check_runs_total',
      help: 'Runs of rollout checks, by result: passed or failed.',
      labelNames: ['result'],
    });
  }

  /**
   * Call this once the plan's record is committed.
   *
   * @returns When the rollout needs another pass, should no result call for one first.
   */
  start(planned: Planned): number {
    const { checkRuns } = planned.plan;
    if (checkRuns.length === 0) return Infinity;
    const key = objectKey(planned.basis.metadata);
    const running = this.#running.get(key) ?? new Set<string>();
    this.#running.set(key, running);
    for (const run of checkRuns) {
      const id = `${run.check.name} ${run.wave}`;
      if (running.has(id) || running.size >= MAX_RUNS_AT_ONCE) continue;
      running.add(id);
      void this.#run(key, planned, run).then((ended) => {
        running.delete(id);
        if (running.size === 0) this.#running.delete(key);
        if (ended) this.pacer.now(key);
      });
    }
    return Date.now() + LOOK_AGAIN_MS;
  }

  onModuleDestroy(): void {
    this.#stopping.abort();
  }

  /** @returns False if the run was lost. Calling for a pass then would repeat it without a pause. */
  async #run(key: string, planned: Planned, { check, wave }: CheckRun): Promise<boolean> {
    const { signal } = this.#stopping;
    const attempt = attemptOf({ ...planned.basis, status: planned.plan.record });
    const startedAtMs = Date.now();
    try {
      const verdict = await this.prober.probe(check, subjectOf(planned, wave), signal);
      this.#runs.inc({ result: verdict.passed ? 'passed' : 'failed' });
      const measurement = { name: check.name, wave, startedAtMs, ...verdict };
      await this.results.store(key, { check, attempt, measurement }, signal);
      return true;
    } catch (err) {
      if (!signal.aborted) this.log.warn({ key, check: check.name, wave, err }, 'a run of a check was lost');
      return false;
    }
  }
}

function subjectOf({ content: { rollout }, plan }: Planned, wave: string): CheckSubject {
  const { group = wave, clusters = [] } = plan.board.waves.find(({ name }) => name === wave) ?? {};
  return {
    namespace: rollout.namespace,
    policy: rollout.owner.metadata.name,
    rollout: rollout.name,
    rolloutUID: plan.record.rolloutUID,
    wave,
    group,
    clusters: clusters.flatMap(({ released, target }) => (released ? target.name : [])),
  };
}
