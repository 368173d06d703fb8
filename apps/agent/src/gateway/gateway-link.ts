import { DEFAULT_LEASE_DURATION_SECONDS, digest, sameJson, type ManagedClusterStatus } from '#api';
import { reportStatus, type Report, type SignOfLife } from '#protocol';
import type { AgentKey, Calls } from '#protocol/gateway';
import type { Runtime } from '../context.js';
import type { HubEvent, HubLink, Keys, Offer } from '../hub/link.js';
import type { StatusBoard } from '../hub/way.js';
import { WorkQueue } from '../work-queue.js';
import { ChannelError, type Channel } from './channel.js';
import type { Callee } from './dialler.js';
import { Offers } from './offers.js';

/** No replica has this name. */
const SYNC = 'all policies';
/** An answer that took longer may have lain in a frozen gateway, and the order may have been taken back since. */
const CONFIRMATION_MS = 6000;

/** The hub as a gateway. The agent asks for state, and takes what the gateway volunteers only as a hint to ask. */
export class GatewayLink implements HubLink, StatusBoard {
  synced = false;
  /** Whether the last sync worked. A gateway that has lost its database is as good as none. */
  connected = false;
  leaseDurationMs = DEFAULT_LEASE_DURATION_SECONDS * 1000;
  #line?: { channel: Channel; key: AgentKey };
  #listener: (event: HubEvent) => void = () => undefined;
  #onBack = (): void => undefined;
  #keys?: { sealed: string; keys: Keys };
  #status?: ManagedClusterStatus;
  readonly #offers = new Offers((policy) => this.#listener({ type: 'offer', policy }));
  /** An older gateway drops fields that it does not know. What it made of a report counts as that report. */
  readonly #written = new Map<string, { version: number; digest: string }>();
  /** Policies with a report that got no answer. It may be stored yet, unless a later one gets there first. */
  readonly #unanswered = new Set<string>();
  readonly #queue: WorkQueue;

  constructor(
    private readonly runtime: Runtime,
    /** Keeps a connection until the agent stops. */
    private readonly dial: (callee: Callee) => Promise<void>,
  ) {
    this.#queue = new WorkQueue(runtime, 'cannot read from the gateway', async (key) => {
      if (this.#line) await (key === SYNC ? this.#sync() : this.#read(key));
      return undefined;
    });
  }

  start(listener: (event: HubEvent) => void): void {
    this.#listener = listener;
    this.#queue.start();
    void this.dial({
      onOpen: (channel, key) => {
        this.#line = { channel, key };
        this.#queue.add(SYNC);
      },
      onChanged: (policies = [SYNC]) => policies.forEach((policy) => this.#queue.add(policy)),
      onClose: () => {
        this.#line = undefined;
        this.connected = false;
      },
    }).finally(() => this.#queue.stop());
  }

  offered(policy: string): Offer | undefined {
    return this.#offers.get(policy)?.offer;
  }

  offers(): Offer[] {
    return this.#offers.list();
  }

  async confirm(policy: string): Promise<Offer | undefined> {
    const askedAtMs = this.runtime.clock.monotonic();
    await this.#read(policy);
    if (this.runtime.clock.monotonic() - askedAtMs > CONFIRMATION_MS)
      throw new Error('the gateway answered too late');
    return this.offered(policy);
  }

  async report(policy: string, report: Report): Promise<void> {
    const status = reportStatus(report);
    // A hub that writes the replica meanwhile is no failure, unless it does so again.
    for (let attempt = 0; attempt < 2; attempt++) {
      const held = this.#offers.get(policy);
      if (!held || held.offer.assignment.stamp !== report.stamp) return;
      const over = held.offer.position;
      const isHeld =
        sameJson(held.status, status) ||
        sameJson(this.#written.get(policy), { version: over, digest: digest(status) });
      if (isHeld && !this.#unanswered.has(policy)) return;
      if (this.#line) this.#unanswered.add(policy);
      const { version } = await this.#call('report', { policy, over, report: status });
      this.#unanswered.delete(policy);
      if (version !== undefined) {
        this.#written.set(policy, { version, digest: digest(status) });
        return this.#offers.reported(held, status, version);
      }
      await this.#read(policy);
    }
    throw new Error('the replica keeps changing');
  }

  async renew(sign: SignOfLife, holder: string): Promise<SignOfLife> {
    const { clock } = this.runtime;
    const givenAtMs = clock.monotonic();
    const { nowMs, answeredAtMs, heldOthers } = await this.#sync();
    if (sign.proof && heldOthers)
      throw new Error('the hub held other reports than those that the proof was for');
    const atMs = Math.floor(nowMs - (answeredAtMs - givenAtMs));
    return (await this.#call('renew', { sign, holder, atMs })).before;
  }

  async contest(instance: string): Promise<void> {
    await this.#call('contest', { instance });
  }

  async keys(): Promise<Keys | undefined> {
    await this.#sync();
    return this.#keys?.keys;
  }

  /** Runs whenever the link is back, since the hub may have lost the status. */
  onChange(listener: () => void): void {
    this.#onBack = listener;
  }

  async post(revise: Parameters<StatusBoard['post']>[0]): Promise<undefined> {
    const status = revise(this.#status, true);
    if (!this.connected || sameJson(status, this.#status)) return;
    // What is known to be empty is sent as empty, since what is left out stays as the hub has it.
    const { capacity = {}, allocatable = {}, clusterClaims = [] } = status;
    const facts = {
      ...('capacity' in status && { capacity, allocatable }),
      ...('clusterClaims' in status && { clusterClaims }),
    };
    await this.#call('status', { status: { ...status, ...facts } });
    this.#status = status;
  }

  async #read(policy: string): Promise<void> {
    const asked = this.#offers.get(policy);
    const { offer } = await this.#call('read', { policy, specHash: asked?.specHash });
    if (!offer) this.#written.delete(policy);
    this.#offers.take(policy, offer, asked);
  }

  async #sync(): Promise<{ nowMs: number; answeredAtMs: number; heldOthers: boolean }> {
    const line = this.#line;
    const { versions, leaseSeconds, sealedKeys, nowMs } = await this.#call('sync', {
      digest: this.#offers.digest,
    });
    const answeredAtMs = this.runtime.clock.monotonic();
    const surprises = await Promise.all(
      (versions ? this.#offers.differingFrom(versions) : []).map(async (policy) => {
        const believed = this.#offers.get(policy)?.status;
        await this.#read(policy);
        const held = this.#offers.get(policy)?.status;
        return held !== undefined && !sameJson(believed, held);
      }),
    );
    if (line && sealedKeys && sealedKeys !== this.#keys?.sealed) {
      this.#keys = { sealed: sealedKeys, keys: JSON.parse(line.key.unseal(sealedKeys)) as Keys };
      this.#listener({ type: 'keys', keys: this.#keys.keys });
    }
    if (leaseSeconds * 1000 !== this.leaseDurationMs) {
      this.leaseDurationMs = leaseSeconds * 1000;
      this.#listener({ type: 'leaseDuration' });
    }
    if (!this.connected && line === this.#line) {
      this.connected = this.synced = true;
      this.#status = undefined;
      this.#listener({ type: 'connected' });
      this.#onBack();
    }
    return { nowMs, answeredAtMs, heldOthers: surprises.includes(true) };
  }

  async #call<Type extends keyof Calls>(
    type: Type,
    request: Calls[Type]['request'],
  ): Promise<Calls[Type]['result']> {
    if (!this.#line) throw new Error('not connected to the gateway');
    try {
      return await this.#line.channel.call(type, request);
    } catch (error) {
      if (error instanceof ChannelError && this.connected) {
        this.connected = false;
        this.#queue.add(SYNC);
      }
      throw error;
    }
  }
}
