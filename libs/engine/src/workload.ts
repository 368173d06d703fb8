import { rolloutOwner, type RolloutRecord } from '#api';
import { Allowances } from '#scheduling';
import type { DesiredState } from './desired-state.js';
import { ROLLOUT_WORK, splitKey } from './keys.js';
import type { Memories } from './memory.js';
import type { Ports } from './ports.js';

/** A plan takes about 1 KB for each replica, and lives as long as its pass. */
const PLANNED_REPLICAS = 100_000;
/** Every worker of the queue can plan this many at once within the same memory, so these never wait. */
const SMALL = 5000;
/** A turn that had to wait first leaves the event loop one breath for each so many replicas. */
const REPLICAS_PER_BREATH = 5000;
const BREATH_MS = 10;
const CALL_AGAIN_MS = 1000;
/** Longer than the routine line ever takes, or each backup would add a pass to it. */
const BACKUP_MS = 600_000;

/**
 * Has large rollouts take turns to be planned, so that a hub's memory does not grow with their number.
 *
 * A hub's start, a sweep or one new cluster calls for a pass over every policy. That is routine work, and it has a
 * line of its own. Only the head of that line competes with the rollouts that someone awaits.
 */
export class Workload {
  readonly #allowances = new Allowances(PLANNED_REPLICAS);
  /** The replicas of the routine passes that have, or wait for, a turn. */
  #routineReplicas = 0;
  /** Routine passes that wait outside, oldest first, each with what drops its backup. */
  readonly #postponed = new Map<string, (() => void) | undefined>();
  /** Those that have been called back. */
  readonly #called = new Set<string>();

  constructor(
    private readonly ports: Pick<Ports, 'clock' | 'transport' | 'records' | 'queue'>,
    private readonly desiredState: DesiredState,
    private readonly memories: Memories,
  ) {}

  /** `work` must not ask for another turn, since it would wait for itself. */
  inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
    const share = this.#shareOf(key);
    if (share <= SMALL) return work();
    let hasWaited = false;
    const take = (): Promise<T> =>
      this.#allowances.within('all', share, async () => {
        // Opening a watch takes many rounds of the event loop, and times out if each has a large plan in it.
        for (let left = hasWaited ? share : 0; left > 0; left -= REPLICAS_PER_BREATH)
          await new Promise<void>((resume) => this.ports.clock.after(BREATH_MS, resume));
        return work();
      });
    const turn = this.#isAwaited(key) ? take() : this.#allowances.within('routine', share, take);
    hasWaited = true;
    return turn;
  }

  /**
   * The same for a pass. A routine one is postponed while others are under way, since it would hold a worker of the
   * queue as it waited, and keep an edit of its own policy waiting too.
   *
   * @returns Undefined if it is postponed. Its key is then enqueued in its turn.
   */
  async passInTurn<T>(key: string, pass: () => Promise<T>): Promise<T | undefined> {
    const share = this.#shareOf(key);
    const routine = share > SMALL && !this.#isAwaited(key) ? share : 0;
    const wasCalled = this.#called.delete(key);
    // One that was called goes before any that came meanwhile, but an outage may have left many called at once.
    const room = (wasCalled ? 2 : 1) * PLANNED_REPLICAS;
    this.#postponed.get(key)?.();
    if (routine > 0 && this.#routineReplicas >= room)
      return void this.#postponed.set(key, this.ports.queue.backUp?.(ROLLOUT_WORK, key, BACKUP_MS));
    this.#postponed.delete(key);
    this.#routineReplicas += routine;
    try {
      return await this.inTurn(key, pass);
    } finally {
      this.#routineReplicas -= routine;
      if (routine > 0 || wasCalled) this.#callNext();
    }
  }

  #callNext(): void {
    const [key] = this.#postponed.keys();
    if (key === undefined) return;
    this.#postponed.get(key)?.();
    this.#postponed.delete(key);
    this.#called.add(key);
    this.ports.queue.enqueue(ROLLOUT_WORK, key);
    // Another hub may take the key, and then no pass ends here to call the next.
    this.ports.clock.after(CALL_AGAIN_MS, () => this.#routineReplicas === 0 && this.#callNext());
  }

  #isAwaited(key: string): boolean {
    const record = this.ports.records.get(key)?.status;
    const memory = this.memories.of(key);
    const nowMs = this.ports.clock.now();
    if (!record || memory.interrupted || isChangeUnderWay(record)) memory.markAwaited(nowMs);
    return nowMs < memory.awaitedUntilMs;
  }

  #shareOf(key: string): number {
    return Math.min(this.#replicasOf(key), PLANNED_REPLICAS);
  }

  #replicasOf(key: string): number {
    const { namespace, name } = splitKey(key);
    const owner = rolloutOwner(name);
    if (!owner) return 0;
    const targeting = this.desiredState.targeting(namespace);
    const policies =
      owner.kind === 'Policy' ? [owner.name] : (targeting.set(owner.name)?.spec.policies ?? []);
    const sizeOf = (policy: string): number =>
      Math.max(targeting.reach(policy).clusters.size, this.ports.transport.of(`${namespace}/${policy}`).size);
    return policies.reduce((sum, policy) => sum + sizeOf(policy), 0);
  }
}

/** A few newcomers are no change. A record with no clusters, as of a member of a set, never finishes. */
function isChangeUnderWay({ finishedAt, reason, summary, bookkeeping }: RolloutRecord): boolean {
  if (finishedAt || !summary?.clusters || reason === 'RolledBack') return false;
  return (
    !bookkeeping.newcomersOnly || reason === 'RollingBack' || summary.toApply + summary.progressing > SMALL
  );
}
