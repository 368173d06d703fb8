import { DEFAULT_LEASE_DURATION_SECONDS, sameJson } from '#api';
import type { Assignment, Integrity, Report, SignOfLife } from '#protocol';
import type { HubEvent, HubLink, Keys, Offer } from '../hub/link.js';

/** A stand-in for all that a hub holds under one cluster's name, for scenarios and the simulation. */
export class MemoryHub {
  leaseDurationMs = DEFAULT_LEASE_DURATION_SECONDS * 1000;
  keys?: Keys;
  sign: SignOfLife = {};
  /** Runs for each report that changes what the hub holds. */
  onReport?: (policy: string, report: Report) => void;
  /** Runs for each renewal, with all that the hub then holds: an unproven one keeps the last proof. */
  onRenewal?: (sign: SignOfLife) => void;
  readonly offers = new Map<string, Offer>();
  readonly #listeners = new Set<(policy: string, offer: Offer | undefined) => void>();
  #position = 0;

  /** Keeps the report that is held, as a write of a replica's spec does. */
  assign(assignment: Assignment, integrity: Integrity = 'Sealed'): void {
    const { id = `offer-${this.#position}`, report } = this.offers.get(assignment.policy) ?? {};
    this.#set(assignment.policy, { assignment, integrity, id, report });
  }

  /** The assignment is gone, with no word on why. */
  drop(policy: string): void {
    this.#set(policy, undefined);
  }

  reportOf(policy: string): Report | undefined {
    return this.offers.get(policy)?.report;
  }

  store(policy: string, report: Report): void {
    const offer = this.offers.get(policy);
    if (!offer || sameJson(offer.report, report)) return;
    this.#set(policy, { ...offer, report });
    this.onReport?.(policy, report);
  }

  listen(listener: (policy: string, offer: Offer | undefined) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #set(policy: string, next: Omit<Offer, 'position'> | undefined): void {
    const offer = next && { ...next, position: ++this.#position };
    if (offer) this.offers.set(policy, offer);
    else this.offers.delete(policy);
    for (const listener of this.#listeners) listener(policy, offer);
  }
}

/** One agent's link to a `MemoryHub`. After an outage it replays all that it missed, as a watch does. */
export class MemoryLink implements HubLink {
  synced = false;
  readonly #heard = new Map<string, Offer>();
  readonly #backlog: [string, Offer | undefined][] = [];
  #listener?: (event: HubEvent) => void;

  /** Once `closed` aborts, nothing more gets through. */
  constructor(
    private readonly hub: MemoryHub,
    private readonly closed: AbortSignal,
    private isCut = false,
  ) {}

  get connected(): boolean {
    return this.synced && !this.isCut;
  }

  get leaseDurationMs(): number {
    return this.hub.leaseDurationMs;
  }

  set cut(cut: boolean) {
    const isBack = this.isCut && !cut;
    this.isCut = cut;
    if (isBack) void this.#connect();
  }

  start(listener: (event: HubEvent) => void): void {
    this.#listener = listener;
    void this.#connect();
  }

  offered(policy: string): Offer | undefined {
    return this.#heard.get(policy);
  }

  offers(): Offer[] {
    return [...this.#heard.values()];
  }

  async confirm(policy: string): Promise<Offer | undefined> {
    await this.#reach();
    return this.hub.offers.get(policy);
  }

  async report(policy: string, report: Report): Promise<void> {
    if (sameJson(this.offered(policy)?.report, report)) return;
    await this.#reach();
    this.hub.store(policy, report);
  }

  async renew(sign: SignOfLife, holder: string): Promise<SignOfLife> {
    await this.#reach();
    const before = this.hub.sign;
    if ((before.instance ?? holder) !== holder) return before;
    this.hub.sign = { ...sign, proof: sign.proof ?? before.proof };
    this.hub.onRenewal?.(this.hub.sign);
    return before;
  }

  async contest(rival: string): Promise<void> {
    await this.#reach();
    this.hub.sign = { ...this.hub.sign, rival };
  }

  async keys(): Promise<Keys | undefined> {
    await this.#reach();
    return this.hub.keys;
  }

  async #reach(): Promise<void> {
    await Promise.resolve();
    if (this.isCut || this.closed.aborted) throw new Error('cannot reach the hub');
  }

  async #connect(): Promise<void> {
    await Promise.resolve();
    if (!this.#listener || this.isCut || this.closed.aborted) return;
    if (!this.synced) {
      for (const [policy, offer] of this.hub.offers) this.#heard.set(policy, offer);
      this.synced = true;
      const end = this.hub.listen((...change) => {
        this.#backlog.push(change);
        void this.#replay();
      });
      this.closed.addEventListener('abort', end);
      for (const policy of this.#heard.keys()) this.#listener({ type: 'offer', policy });
    }
    if (this.hub.keys) this.#listener({ type: 'keys', keys: this.hub.keys });
    this.#listener({ type: 'connected' });
    await this.#replay();
  }

  /** One change at a time, so that the agent may act on one that a later one takes back. */
  async #replay(): Promise<void> {
    while (this.#backlog.length > 0) {
      for (let turn = 0; turn < 8; turn++) await Promise.resolve();
      const change = this.isCut || this.closed.aborted ? undefined : this.#backlog.shift();
      if (!change) return;
      const [policy, offer] = change;
      if (offer) this.#heard.set(policy, offer);
      else this.#heard.delete(policy);
      this.#listener?.({ type: 'offer', policy });
    }
  }
}
