import { Turns } from '#scheduling';
import type { Lane } from './lane.js';

interface Claim {
  jobId?: string;
  key: string;
  controller: AbortController;
  /** Fires when the lock has run out unrenewed, as after a freeze or with a silent Redis. */
  expiry: NodeJS.Timeout;
  /** Ends the wait for a worker, and gives the function that frees it, if there was one to be had. */
  begin: (release?: () => void) => void;
}

/**
 * The jobs whose locks this hub holds. Redis hands out jobs in one line, so the hub claims more than it can
 * run, and lets namespaces take turns among those. If it dies, their locks run out like any other.
 */
export class Claims {
  readonly #all = new Set<Claim>();
  readonly #turns: Turns<Claim>;

  constructor(
    private readonly lane: Lane,
    private readonly lockMs: number,
  ) {
    this.#turns = new Turns(lane.concurrency, ({ key }) => lane.tenantOf(key));
  }

  get count(): number {
    return this.#all.size;
  }

  get waitingCount(): number {
    return this.#turns.waitingCount;
  }

  /** Resolves once the key has had its pass, or is due again. */
  async serve(key: string, jobId?: string): Promise<void> {
    const claim: Claim = {
      jobId,
      key,
      controller: new AbortController(),
      expiry: setTimeout(() => this.#loseLock(claim), this.lockMs),
      begin: () => undefined,
    };
    this.#all.add(claim);
    const release = await new Promise<(() => void) | undefined>((resolve) => {
      claim.begin = resolve;
      this.#turns.add(claim);
      this.#fill();
    });
    if (release) await this.lane.queue.run(key, claim.controller.signal);
    else this.lane.queue.add(key);
    clearTimeout(claim.expiry);
    this.#all.delete(claim);
    release?.();
    // A run of passes that wait for nothing must not starve I/O.
    setImmediate(() => this.#fill());
  }

  renewed(jobIds: string[]): void {
    for (const { expiry } of this.#claimsOf(jobIds)) expiry.refresh();
  }

  lost(jobIds: string[]): void {
    for (const claim of this.#claimsOf(jobIds)) this.#loseLock(claim);
  }

  /** Gives up the jobs that have not begun. */
  giveBack(): void {
    for (const { begin } of this.#turns.take(Infinity)) begin();
  }

  abort(reason: string): void {
    this.giveBack();
    for (const { controller } of this.#all) controller.abort(new Error(reason));
  }

  #fill(): void {
    for (let turn = this.#turns.next(); turn; turn = this.#turns.next()) turn.item.begin(turn.release);
  }

  #loseLock(claim: Claim): void {
    claim.controller.abort(new Error("the hub lost the key's lock"));
    if (this.#turns.delete(claim)) claim.begin();
  }

  #claimsOf(jobIds: string[]): Claim[] {
    const wanted = new Set<string | undefined>(jobIds);
    return [...this.#all].filter(({ jobId }) => wanted.has(jobId));
  }
}
