import type { Custody, Head } from '#database';
import { isConflict } from '#kube';
import { backoffMs, KeyedQueue, systemClock } from '#scheduling';
import type { Logger } from '#telemetry';
import { throttledWarning } from '../logging.js';

/** Reports are witnessed this often at most, since nothing waits for that. */
const REPORTS_MS = 1000;
/** An idle store is compared with its witness this often. That writes nothing. */
const IDLE_MS = 30_000;
/** Tidying reads every replica. */
const TIDY_MS = 3_600_000;

/** Runs the store's custody whenever it is due. Every hub does, so that it needs neither the queue nor a leader. */
export class Custodian {
  /** Why the store cannot be kept, which says more than that it is closed. */
  problem?: Error;
  readonly #queue: KeyedQueue;
  #head?: Head;

  constructor(
    private readonly custody: Custody,
    private readonly log: Logger,
  ) {
    const warn = throttledWarning(log, 'cannot look after the database; retrying');
    this.#queue = new KeyedQueue({
      clock: systemClock,
      concurrency: 2,
      work: (key) => (key === 'keep' ? this.#keep() : this.custody.tidy().then(() => TIDY_MS)),
      retryInMs: (failures) => backoffMs(failures, 50, 3000),
      onFailure: ({ key, error }) => {
        // Another hub has witnessed the same.
        if (isConflict(error)) return;
        if (key === 'keep') this.problem = error as Error;
        warn(error as Error);
      },
    });
  }

  start(): void {
    this.#queue.add('keep');
    this.#queue.addAt('tidy', Date.now() + TIDY_MS);
    this.#queue.start();
  }

  stop(): void {
    void this.#queue.stop();
  }

  /** @param head Undefined if the store could not be read. */
  notice(head: Head | undefined): void {
    const isNews = head?.assigned !== this.#head?.assigned;
    this.#head = head;
    if (this.problem) return;
    if (!head || (isNews && head.assigned > head.witnessed)) this.#queue.add('keep');
    else if (head.reported > head.witnessed) this.#queue.addAt('keep', Date.now() + REPORTS_MS);
  }

  async #keep(): Promise<number> {
    const opening = await this.custody.keep();
    this.problem = undefined;
    if (opening?.loss) {
      this.log.warn(
        { policies: opening.dropped },
        'the database has gone back in time; dropped what was out of date, and clusters get these policies again in their turn',
      );
    } else if (opening) this.log.info('opened the database');
    return IDLE_MS;
  }
}
