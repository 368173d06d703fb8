import { rolloutOwner } from '#api';
import { Allowances } from '#scheduling';
import type { DesiredState } from './desired-state.js';
import { splitKey } from './keys.js';
import type { Ports } from './ports.js';

/** A plan takes about 1 KB for each replica, and lives as long as its pass. */
const PLANNED_REPLICAS = 100_000;
/** Every worker of the queue can plan this many at once within the same memory, so these never wait. */
const SMALL = 5000;
/** A turn that had to wait first leaves the event loop one breath for each so many replicas. */
const REPLICAS_PER_BREATH = 5000;
const BREATH_MS = 10;

/** Has large rollouts take turns to be planned, so that a hub's memory does not grow with their number. */
export class Workload {
  readonly #allowances = new Allowances(PLANNED_REPLICAS);

  constructor(
    private readonly ports: Pick<Ports, 'clock' | 'transport'>,
    private readonly desiredState: DesiredState,
  ) {}

  /** `work` must not ask for another turn, since it would wait for itself. */
  inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
    const replicas = this.#replicasOf(key);
    if (replicas <= SMALL) return work();
    const share = Math.min(replicas, PLANNED_REPLICAS);
    let hasWaited = false;
    const turn = this.#allowances.within('', share, async () => {
      // Opening a watch takes many rounds of the event loop, and times out if each has a large plan in it.
      for (let left = hasWaited ? share : 0; left > 0; left -= REPLICAS_PER_BREATH)
        await new Promise<void>((resume) => this.ports.clock.after(BREATH_MS, resume));
      return work();
    });
    hasWaited = true;
    return turn;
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
