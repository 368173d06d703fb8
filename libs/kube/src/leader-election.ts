import { KINDS, type Lease } from '#api';
import { pause } from './backoff.js';
import type { KubeClient } from './client.js';
import { isAlreadyExists, isConflict } from './errors.js';

export interface LeaderElectionOptions {
  namespace: string;
  name: string;
  /** Unique to this process. */
  identity: string;
  /** How long others wait for a leader that has gone quiet. It is asked at each renewal. */
  leaseSeconds: () => number;
  onChange: (leading: boolean) => void;
  onError?: (error: Error) => void;
}

/** Shares of the lease's duration. A leader gives up before anyone else may take over. */
const RENEW_EVERY = 0.2;
const POLL_EVERY = 0.05;
const GIVE_UP_AFTER = 0.8;
const RELEASE_TIMEOUT_MS = 2000;

/** Picks one process by a Lease. Each times the lease on its own clock, so clocks need not agree. */
export class LeaderElection {
  readonly #stopping = new AbortController();
  #leaseMs = 0;
  #loop?: Promise<void>;
  #lease?: Lease;
  #changeSeenAtMs = 0;
  #leadsUntilMs = 0;
  #announced = false;
  #expiry?: NodeJS.Timeout;
  #error?: Error;

  constructor(
    private readonly client: KubeClient,
    private readonly options: LeaderElectionOptions,
  ) {}

  /** Reads the clock, so it is right even in a process that has just woken from a freeze. */
  get leading(): boolean {
    return performance.now() < this.#leadsUntilMs;
  }

  /** Who held the lease at the last look. */
  get holder(): string | undefined {
    return this.#lease?.spec?.holderIdentity || undefined;
  }

  /** Why the last attempt failed, if it did. */
  get error(): Error | undefined {
    return this.#error;
  }

  start(): void {
    this.#loop ??= this.#run(this.#stopping.signal);
  }

  /** Gives up the lease, so that another process need not wait for it to run out. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#loop;
    this.#leadUntil(0);
    if (this.holder !== this.options.identity) return;
    // A renewal that was cut short may have been applied, so the holder is tested and not the version.
    const release = [
      { op: 'test', path: '/spec/holderIdentity', value: this.options.identity },
      { op: 'replace', path: '/spec/holderIdentity', value: '' },
    ];
    await this.client
      .patch(KINDS.Lease, this.options, release, { timeoutMs: RELEASE_TIMEOUT_MS })
      .catch((error: Error) => this.options.onError?.(error));
  }

  async #run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.#contend(signal);
        this.#error = undefined;
      } catch (error) {
        if (signal.aborted) return;
        this.#error = isConflict(error) || isAlreadyExists(error) ? undefined : (error as Error);
        if (this.#error) this.options.onError?.(this.#error);
      }
      await pause(this.#leaseMs * (this.leading || this.#error ? RENEW_EVERY : POLL_EVERY), signal);
    }
  }

  async #contend(signal: AbortSignal): Promise<void> {
    this.#leaseMs = this.options.leaseSeconds() * 1000;
    const call = { signal, timeoutMs: this.#leaseMs / 2 };
    const found = await this.client.get<Lease>(KINDS.Lease, this.options, call);
    if (found?.metadata.resourceVersion !== this.#lease?.metadata.resourceVersion) {
      this.#changeSeenAtMs = performance.now();
    }
    this.#lease = found;
    if (this.#isHeldByAnother()) return this.#leadUntil(0);
    const sentAtMs = performance.now();
    this.#lease = found
      ? await this.client.update(KINDS.Lease, this.#claim(found), call)
      : await this.client.create(KINDS.Lease, this.#claim(), call);
    this.#leadUntil(sentAtMs + this.#leaseMs * GIVE_UP_AFTER);
  }

  #isHeldByAnother(): boolean {
    if (this.holder === undefined || this.holder === this.options.identity) return false;
    const durationMs = (this.#lease?.spec?.leaseDurationSeconds ?? 0) * 1000;
    return performance.now() < this.#changeSeenAtMs + durationMs;
  }

  #claim(found?: Lease): Lease {
    const { namespace, name, identity } = this.options;
    const { holderIdentity, acquireTime, leaseTransitions = 0 } = found?.spec ?? {};
    const renews = holderIdentity === identity;
    const microTime = new Date().toISOString().replace('Z', '000Z');
    return {
      apiVersion: KINDS.Lease.apiVersion,
      kind: KINDS.Lease.kind,
      metadata: found?.metadata ?? { namespace, name },
      spec: {
        holderIdentity: identity,
        leaseDurationSeconds: this.#leaseMs / 1000,
        acquireTime: renews ? acquireTime : microTime,
        renewTime: microTime,
        leaseTransitions: leaseTransitions + (found && !renews ? 1 : 0),
      },
    };
  }

  #leadUntil(timeMs: number): void {
    clearTimeout(this.#expiry);
    this.#leadsUntilMs = timeMs;
    const { leading } = this;
    if (leading) this.#expiry = setTimeout(() => this.#leadUntil(0), timeMs - performance.now());
    if (leading === this.#announced) return;
    this.#announced = leading;
    this.options.onChange(leading);
  }
}
