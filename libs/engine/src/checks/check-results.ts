import { sameJson, type PolicyRollout } from '#api';
import { recordCheck, type Check, type Measurement } from '#planner';
import { backoffMs, sleep } from '#scheduling';
import type { DesiredState } from '../desired-state.js';
import { splitKey } from '../keys.js';
import type { Records } from '../records.js';
import type { Ports } from '../ports.js';
import { failedAs } from '../store-error.js';

export interface Finding {
  check: Check;
  /** The `attemptOf` the rollout when the run began. */
  attempt: string;
  measurement: Measurement;
}

interface Batch {
  findings: Finding[];
  stored: Promise<void>;
}

const MAX_CONFLICTS = 8;

/** Changes whenever the planner starts checks over: with a new rollout, a new round or a retry. */
export function attemptOf({ metadata, status }: PolicyRollout): string {
  return [metadata.uid, status?.rolloutUID, status?.bookkeeping.round, status?.bookkeeping.retry].join(' ');
}

/** Stores results on the PolicyRollout. Those that arrive during one write share the next. */
export class CheckResults {
  readonly #waiting = new Map<string, Batch>();
  readonly #latest = new Map<string, Batch>();

  constructor(
    private readonly ports: Ports,
    private readonly desiredState: DesiredState,
    private readonly records: Records,
  ) {}

  /** Resolves once the finding is stored, or dropped for being out of date. */
  store(key: string, finding: Finding, signal: AbortSignal): Promise<void> {
    const batch = this.#waiting.get(key) ?? this.#openBatch(key, signal);
    batch.findings.push(finding);
    return batch.stored;
  }

  #openBatch(key: string, signal: AbortSignal): Batch {
    const findings: Finding[] = [];
    const stored = Promise.allSettled([this.#latest.get(key)?.stored])
      .then(() => {
        this.#waiting.delete(key);
        return this.#write(key, findings, signal);
      })
      .finally(() => this.#latest.get(key)?.stored === stored && this.#latest.delete(key));
    const batch: Batch = { findings, stored };
    this.#waiting.set(key, batch);
    this.#latest.set(key, batch);
    return batch;
  }

  async #write(key: string, findings: readonly Finding[], signal: AbortSignal): Promise<void> {
    for (let conflicts = 1; ; conflicts++) {
      const rollout = this.records.latest(key);
      if (!rollout?.status || rollout.status.halt || rollout.status.finishedAt) return;
      const current = findings.filter((finding) => this.#isCurrent(key, rollout, finding));
      if (current.length === 0) return;
      const status = current.reduce(
        (record, each) => recordCheck(record, each.measurement, each.check.failureLimit),
        rollout.status,
      );
      try {
        await this.ports.records.saveStatus({ ...rollout, status }, signal);
        return;
      } catch (error) {
        if (!failedAs(error, 'Conflict') || conflicts === MAX_CONFLICTS) throw error;
      }
      // Reading past the cache would be quicker, and would hide an order from those who follow the watch.
      await sleep(this.ports.clock, backoffMs(conflicts, 20, 1000, this.ports.random), signal);
    }
  }

  #isCurrent(key: string, rollout: PolicyRollout, { check, attempt }: Finding): boolean {
    const { namespace, name } = splitKey(key);
    const checks = this.desiredState.targeting(namespace).rollout(name)?.strategy.checks ?? [];
    return attempt === attemptOf(rollout) && checks.some((other) => sameJson(other, check));
  }
}
