import type { CheckRun } from '#planner';
import type { Pacer } from '../pacer.js';
import type { Planned } from '../planning.js';
import { attemptOf, type CheckResults } from './check-results.js';
import { keyOf } from '../keys.js';
import type { CheckSubject, Ports } from '../ports.js';

/** For each rollout, so that one with hundreds of waves neither floods a server nor holds up another. */
const MAX_RUNS_AT_ONCE = 16;
/** A run lives only in its hub's memory. While one is due, passes come this often and start it if it was lost. */
const LOOK_AGAIN_MS = 5000;

/** Runs the checks that a plan calls for, beside the passes and never within one. */
export class CheckRunner {
  /** By rollout: the checks under way, each as `check wave`. */
  readonly #running = new Map<string, Set<string>>();
  readonly #stopping = new AbortController();

  constructor(
    private readonly ports: Ports,
    private readonly results: CheckResults,
    private readonly pacer: Pacer,
  ) {}

  /**
   * Call this once the plan's record is committed.
   *
   * @returns When the rollout needs another pass, should no result call for one first.
   */
  start(planned: Planned): number {
    const { checkRuns } = planned.plan;
    if (checkRuns.length === 0) return Infinity;
    const key = keyOf(planned.basis);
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
    return this.ports.clock.now() + LOOK_AGAIN_MS;
  }

  stop(): void {
    this.#stopping.abort();
  }

  /** @returns False if the run was lost. Calling for a pass then would repeat it without a pause. */
  async #run(key: string, planned: Planned, { check, wave }: CheckRun): Promise<boolean> {
    const { signal } = this.#stopping;
    const attempt = attemptOf({ ...planned.basis, status: planned.plan.record });
    const startedAtMs = this.ports.clock.now();
    try {
      const verdict = await this.ports.prober.probe(check, subjectOf(planned, wave), signal);
      const measurement = { name: check.name, wave, startedAtMs, ...verdict };
      await this.results.store(key, { check, attempt, measurement }, signal);
      return true;
    } catch (err) {
      if (!signal.aborted)
        this.ports.log.warn({ key, check: check.name, wave, err }, 'a run of a check was lost');
      return false;
    }
  }
}

function subjectOf({ content: { rollout }, plan }: Planned, wave: string): CheckSubject {
  const { group = wave, clusters = [] } = plan.progress.waves.find(({ name }) => name === wave) ?? {};
  return {
    namespace: rollout.namespace,
    policy: rollout.owner.metadata.name,
    rollout: rollout.name,
    rolloutUID: plan.record.rolloutUID,
    wave,
    group,
    clusters: clusters.flatMap(({ released, cluster }) => (released ? cluster.name : [])),
  };
}
