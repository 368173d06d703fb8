/** A token bucket. */
export class Credit {
  #left: number;
  #atMs = performance.now();

  constructor(
    private readonly most: number,
    private readonly perSecond: number,
  ) {
    this.#left = most;
  }

  /** False, and nothing is spent, if too little is left. */
  spend(cost: number): boolean {
    const nowMs = performance.now();
    this.#left = Math.min(this.most, this.#left + ((nowMs - this.#atMs) / 1000) * this.perSecond);
    this.#atMs = nowMs;
    if (cost > this.#left) return false;
    this.#left -= cost;
    return true;
  }
}
