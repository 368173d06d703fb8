import { hash } from 'node:crypto';
import { WebSocket } from 'ws';
import { KINDS, sameJson, type Policy } from '#api';
import { AgentKey, MEMBERSHIP, manifestDigest, SUBPROTOCOL } from '#protocol/gateway';
import type { Calls, GatewayMessage } from '#protocol/gateway';
import { backoffMs } from '#scheduling';
import { RENEWALS_AFTER_SOAK_MS, soakMsOf } from './agents.js';
import { healthyCluster, SIMULATED_AGENT, statusFor, type Script } from './report.js';

const RETRY_MS = 1000;
const LONGEST_RETRY_MS = 15_000;

/** Anyone can work it out, which suits only clusters that do not exist. They share it, since a key is slow to make. */
const KEY = new AgentKey(hash('sha512', 'simulated', 'buffer'));

/** The annotations of a simulated cluster that has joined through a gateway. */
export function diallingAnnotations(): Record<string, string> {
  return { [MEMBERSHIP.transport]: 'gateway', [MEMBERSHIP.agentKey]: KEY.publicKey };
}

/** An agent on a real socket that evaluates nothing: a script says what it reports, at once. */
export class DiallingAgent {
  /** Whether it has synced on its present connection. */
  isSynced = false;
  readonly #versions = new Map<string, number>();
  readonly #timers = new Set<NodeJS.Timeout>();
  #socket?: WebSocket;
  #answer?: (message: GatewayMessage | undefined) => void;
  #work: Promise<unknown> = Promise.resolve();
  #failures = 0;
  #isRenewing = false;
  #isStopped = false;

  constructor(
    private readonly url: string,
    private readonly cluster: string,
    private readonly script: Script = healthyCluster,
  ) {
    this.#dial();
  }

  /** Has it begin as one that has reported on these versions of its replicas. */
  holding(versions: Record<string, number>): this {
    for (const [policy, version] of Object.entries(versions)) this.#versions.set(policy, version);
    return this;
  }

  stop(): void {
    this.#isStopped = true;
    for (const timer of this.#timers) clearTimeout(timer);
    this.#socket?.terminate();
  }

  #dial(): void {
    const socket = (this.#socket = new WebSocket(this.url, SUBPROTOCOL, { perMessageDeflate: false }));
    let askedMs = 0;
    socket.on('error', () => undefined);
    socket.once('unexpected-response', (_, { headers }) => {
      askedMs = Number(headers['retry-after'] ?? 0) * 1000 * (1 + Math.random());
      socket.terminate();
    });
    socket.on('message', (data: Buffer) => this.#take(JSON.parse(data.toString()) as GatewayMessage));
    socket.once('close', () => {
      this.isSynced = false;
      this.#answer?.(undefined);
      this.#after(Math.max(askedMs, backoffMs(++this.#failures, 500, LONGEST_RETRY_MS)), () => this.#dial());
    });
  }

  #take(message: GatewayMessage): void {
    const { cluster } = this;
    if (message.type === 'challenge')
      this.#socket?.send(JSON.stringify({ type: 'hello', cluster, ...KEY.sign(message.nonce, cluster) }));
    else if (message.type === 'welcome') this.#do(() => this.#begin());
    else if (message.type !== 'changed') this.#answer?.(message);
    else if (!message.policies) this.#do(() => this.#sync());
    else for (const policy of message.policies) this.#do(() => this.#evaluate(policy));
  }

  async #begin(): Promise<void> {
    const periodMs = (await this.#renew()) * 1000;
    this.#failures = 0;
    this.isSynced = true;
    const beat = (): void => {
      if (this.isSynced) this.#do(() => this.#renew());
      this.#after(periodMs, beat);
    };
    // Clusters that connect together must not go on renewing together.
    if (!this.#isRenewing) this.#after(Math.random() * periodMs, beat);
    this.#isRenewing = true;
  }

  async #sync(): Promise<Calls['sync']['result']> {
    const result = await this.#call('sync', { digest: manifestDigest(this.#versions) });
    const { versions } = result;
    for (const policy of versions ? new Set([...this.#versions.keys(), ...Object.keys(versions)]) : [])
      if (versions?.[policy] !== this.#versions.get(policy)) await this.#evaluate(policy);
    return result;
  }

  /** Resolves to the seconds between renewals. */
  async #renew(): Promise<number> {
    const { nowMs, leaseSeconds } = await this.#sync();
    const sign = { agent: SIMULATED_AGENT, proof: String(nowMs) };
    await this.#call('renew', { sign, holder: 'simulated', atMs: nowMs });
    return leaseSeconds;
  }

  async #evaluate(policy: string): Promise<void> {
    const { offer } = await this.#call('read', { policy });
    const { spec, ...content } = offer?.assignment.content ?? {};
    if (!offer || !spec) return void this.#versions.delete(policy);
    const { apiVersion, kind } = KINDS.Policy;
    const metadata = { name: policy, namespace: this.cluster, ...content };
    const replica: Policy = { apiVersion, kind, metadata, spec, status: offer.report };
    const said = this.script(replica, this.cluster);
    const report = said && statusFor(replica, said);
    if (!report || sameJson(report, offer.report)) return void this.#versions.set(policy, offer.version);
    const { version } = await this.#call('report', { policy, over: offer.version, report });
    if (version === undefined) return this.#evaluate(policy);
    this.#versions.set(policy, version);
    const soakMs = report.rolloutStatus === 'Succeeded' ? soakMsOf(replica) : 0;
    for (const afterMs of soakMs > 0 ? RENEWALS_AFTER_SOAK_MS : [])
      this.#after(soakMs + afterMs, () => this.isSynced && this.#do(() => this.#renew()));
  }

  /** One thing at a time. What fails on a connection that is still open is tried again. */
  #do(task: () => Promise<unknown>): void {
    const socket = this.#socket;
    const isOpen = (): boolean => socket?.readyState === WebSocket.OPEN;
    this.#work = this.#work
      .then(() => isOpen() && task())
      .catch(() => this.#after(RETRY_MS, () => isOpen() && this.#do(task)));
  }

  #call<Type extends keyof Calls>(
    type: Type,
    request: Calls[Type]['request'],
  ): Promise<Calls[Type]['result']> {
    return new Promise((resolve, reject) => {
      this.#answer = (message) =>
        message?.type === 'reply' ? resolve(message.result) : reject(new Error(`the ${type} failed`));
      this.#socket?.send(JSON.stringify({ type, id: 0, ...request }), (error) => error && reject(error));
    });
  }

  #after(delayMs: number, run: () => unknown): void {
    if (this.#isStopped) return;
    const timer = setTimeout(() => this.#timers.delete(timer) && run(), delayMs);
    this.#timers.add(timer);
  }
}
