interface Account {
  used: number;
  waiting: { amount: number; grant: () => void }[];
}

/** How much each tenant may have under way at once. A tenant's requests are granted in the order of asking. */
export class Allowances {
  readonly #accounts = new Map<string, Account>();

  constructor(private readonly capacity: number) {}

  /** Runs `work` once the tenant has room for it: at once if it has now. `amount` may not exceed the capacity. */
  async within<T>(tenant: string, amount: number, work: () => Promise<T>): Promise<T> {
    const account = this.#accounts.get(tenant) ?? { used: 0, waiting: [] };
    this.#accounts.set(tenant, account);
    if (account.waiting.length === 0 && account.used + amount <= this.capacity) account.used += amount;
    else await new Promise<void>((grant) => account.waiting.push({ amount, grant }));
    try {
      return await work();
    } finally {
      account.used -= amount;
      this.#grant(account);
      if (account.used === 0) this.#accounts.delete(tenant);
    }
  }

  #grant(account: Account): void {
    for (
      let next = account.waiting[0];
      next && account.used + next.amount <= this.capacity;
      next = account.waiting[0]
    ) {
      account.waiting.shift();
      account.used += next.amount;
      next.grant();
    }
  }
}
