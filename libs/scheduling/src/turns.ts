interface Line<Item> {
  items: Set<Item>;
  /** Kept, since a new iterator would step over every item that has been deleted from the front. */
  front: Iterator<Item, undefined>;
}

/**
 * Shares workers among tenants, who are served in turn. `concurrency` workers are for anyone. As many again
 * are kept for tenants that hold none, one each. So with 8, a tenant with 40 slow items holds 8 workers, and
 * 8 more tenants can each begin at once.
 */
export class Turns<Item> {
  /** In the order of their turns. */
  readonly #lines = new Map<string, Line<Item>>();
  readonly #held = new Map<string, number>();
  #waitingCount = 0;
  #busyCount = 0;

  constructor(
    private readonly concurrency: number,
    private readonly tenantOf: (item: Item) => string,
  ) {}

  get waitingCount(): number {
    return this.#waitingCount;
  }

  /** False if the item was waiting already, in which case it keeps its place. */
  add(item: Item): boolean {
    const tenant = this.tenantOf(item);
    const line = this.#lines.get(tenant) ?? emptyLine<Item>();
    if (line.items.has(item)) return false;
    line.items.add(item);
    this.#lines.set(tenant, line);
    this.#waitingCount++;
    return true;
  }

  delete(item: Item): boolean {
    const tenant = this.tenantOf(item);
    const line = this.#lines.get(tenant);
    if (!line?.items.delete(item)) return false;
    if (line.items.size === 0) this.#lines.delete(tenant);
    this.#waitingCount--;
    return true;
  }

  /** Gives a worker to the next item that may have one. `release` gives it back, however often it is called. */
  next(): { item: Item; release: () => void } | undefined {
    if (this.#busyCount >= 2 * this.concurrency) return undefined;
    const onlySpares = this.#busyCount >= this.concurrency;
    for (const [tenant, line] of this.#lines) {
      if (onlySpares && this.#held.has(tenant)) continue;
      return { item: this.#shift(tenant, line), release: this.#hold(tenant) };
    }
    return undefined;
  }

  /** Removes items in turn, and gives them no worker. */
  take(limit: number): Item[] {
    const items: Item[] = [];
    for (const [tenant, line] of this.#lines) {
      if (items.length >= limit) break;
      items.push(this.#shift(tenant, line));
    }
    return items;
  }

  #shift(tenant: string, line: Line<Item>): Item {
    const item = line.front.next().value as Item;
    this.delete(item);
    if (this.#lines.delete(tenant)) this.#lines.set(tenant, line);
    return item;
  }

  #hold(tenant: string): () => void {
    let held = true;
    this.#count(tenant, 1);
    return () => {
      if (held) this.#count(tenant, -1);
      held = false;
    };
  }

  #count(tenant: string, change: number): void {
    const count = (this.#held.get(tenant) ?? 0) + change;
    if (count > 0) this.#held.set(tenant, count);
    else this.#held.delete(tenant);
    this.#busyCount += change;
  }
}

/** The tenant of a `namespace/name` key. Keys with no namespace share one. */
export function namespaceOfKey(key: string): string {
  return key.slice(0, Math.max(key.indexOf('/'), 0));
}

function emptyLine<Item>(): Line<Item> {
  const items = new Set<Item>();
  return { items, front: items.values() };
}
