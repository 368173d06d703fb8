/** The live items that may fit a wanted one. Equal wanted items share these, so they are searched only once. */
export interface Candidates {
  positions: number[];
  fits: (live: number) => boolean;
}

/** Gives each wanted item a live item of its own, among those that fit it. Items are known by their index. */
export class Matching {
  /** From a wanted item to its live one. */
  readonly pairs = new Map<number, number>();
  readonly #holders = new Map<number, number>();
  readonly #pinned = new Set<number>();
  /** Candidates that a failed search has been through. Until the pairs change, they lead nowhere. */
  readonly #exhausted = new Set<Candidates>();

  constructor(private readonly candidatesOf: (wanted: number) => Candidates) {}

  isFree(live: number): boolean {
    return !this.#holders.has(live);
  }

  /** Makes a pair that no later item can break up. */
  pin(wanted: number, live: number): void {
    this.#pair(wanted, live);
    this.#pinned.add(wanted);
  }

  /** Finds the item a partner, if need be by moving earlier items to other ones: an augmenting path. */
  add(start: number): boolean {
    const displacedBy = new Map<number, number | undefined>([[start, undefined]]);
    for (const wanted of displacedBy.keys()) {
      const candidates = this.candidatesOf(wanted);
      if (this.#exhausted.has(candidates)) continue;
      this.#exhausted.add(candidates);
      const free = candidates.positions.find((live) => this.isFree(live) && candidates.fits(live));
      if (free !== undefined) {
        this.#shift(wanted, free, displacedBy);
        return true;
      }
      for (const live of candidates.positions) {
        const holder = this.#holders.get(live);
        if (holder === undefined || displacedBy.has(holder) || this.#pinned.has(holder)) continue;
        if (candidates.fits(live)) displacedBy.set(holder, wanted);
      }
    }
    return false;
  }

  #shift(last: number, free: number, displacedBy: Map<number, number | undefined>): void {
    let wanted: number | undefined = last;
    let live: number | undefined = free;
    while (wanted !== undefined && live !== undefined) {
      const vacated = this.pairs.get(wanted);
      this.#pair(wanted, live);
      [wanted, live] = [displacedBy.get(wanted), vacated];
    }
    this.#exhausted.clear();
  }

  #pair(wanted: number, live: number): void {
    this.pairs.set(wanted, live);
    this.#holders.set(live, wanted);
  }
}
