import { readFile } from 'node:fs/promises';
import { KINDS, type Secret } from '#api';
import type { KubeClient } from '#kube';
import { AgentKey, tokenHash } from '#protocol/gateway';
import type { Runtime } from '../context.js';

const CALL = { timeoutMs: 6000 } as const;
const CHECK_MS = 300_000;

/** With what an agent introduces itself. */
export interface Credentials {
  key: AgentKey;
  /** Until the hub has recorded `key`, the one that it replaces. */
  previous?: AgentKey;
  token?: string;
}

export interface Identity {
  /** For the next connection. */
  credentials(): Promise<Credentials>;
  /** The hub has let the key in. */
  accepted(): Promise<void>;
  /** In how long the agent should connect again, with a new key. */
  readonly rotationInMs: number;
}

export interface IdentityOptions {
  secretName: string;
  /** Read each time, so that a new join needs no restart. */
  tokenFile?: string;
  keyLifetimeMs: number;
}

interface Held extends Pick<Credentials, 'key' | 'previous'> {
  madeAtMs: number;
  /** The hash of the latest join token that the agent has seen. */
  joinedBy?: string;
}

/** The agent's key, in a Secret on its own cluster. A key is stored before it is shown, so a crash loses none. */
export class StoredIdentity implements Identity {
  #held?: Held;
  #isAccepted = false;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly local: KubeClient,
    private readonly runtime: Pick<Runtime, 'clock' | 'log'>,
    private readonly options: IdentityOptions,
  ) {}

  get rotationInMs(): number {
    return (this.#held?.madeAtMs ?? Infinity) + this.options.keyLifetimeMs - this.runtime.clock.now();
  }

  async credentials(): Promise<Credentials> {
    const { tokenFile } = this.options;
    // The token is of no use once the agent has joined, so its file may be gone.
    const text = tokenFile && (await readFile(tokenFile, 'utf8').catch((err: unknown) => this.#noToken(err)));
    const token = text?.trim() || undefined;
    const { key, previous } = await this.#inTurn(() => this.#choose(token && tokenHash(token)));
    this.#isAccepted = false;
    return { key, previous, token };
  }

  accepted(): Promise<void> {
    this.#isAccepted = true;
    return this.#inTurn(async () => {
      if (!this.#held?.previous) return;
      await this.#save({ ...this.#held, previous: undefined });
      this.runtime.log.info({}, 'rotated the key for the hub');
    });
  }

  /** A deleted Secret would go unnoticed until a restart shut the cluster out. Resolves to when to look again. */
  async keepStored(): Promise<number> {
    await this.#inTurn(async () => {
      if (!this.#held || (await this.#load())) return;
      await this.#save(this.#held);
      this.runtime.log.warn(this.#ref, 'the Secret with the key for the hub was gone; stored it again');
    });
    return CHECK_MS;
  }

  /** An older key must never be stored over a newer one. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#turn.then(work);
    this.#turn = result.catch(() => undefined);
    return result;
  }

  async #choose(joinedBy: string | undefined): Promise<Held> {
    const { clock, log } = this.runtime;
    const fresh = (previous?: Held): Held => ({
      key: new AgentKey(),
      previous: previous?.key,
      madeAtMs: clock.now(),
      joinedBy: joinedBy ?? previous?.joinedBy,
    });
    const held = (this.#held ??= await this.#load());
    if (!held) return this.#save(fresh());
    // A new token must not bring a revoked key back. While a key waits to be recorded, it is new already.
    if (joinedBy && joinedBy !== held.joinedBy)
      return this.#save(held.previous ? { ...held, joinedBy } : fresh(held));
    // Only a key that the hub knows can vouch for the next.
    if (!this.#isAccepted || this.rotationInMs > 0) return held;
    return this.#save(fresh(held)).catch((err: unknown) => {
      // The write may have been made. The old key is in it either way, so it stays good.
      log.warn({ err }, 'cannot store a new key for the hub; keeping the present one');
      return held;
    });
  }

  get #ref(): { namespace: string; name: string } {
    return { namespace: this.local.defaultNamespace, name: this.options.secretName };
  }

  #noToken(error: unknown): undefined {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  }

  async #load(): Promise<Held | undefined> {
    const {
      key,
      previous,
      madeAt = '',
      joinedBy,
    } = (await this.local.get<Secret>(KINDS.Secret, this.#ref, CALL))?.data ?? {};
    if (!key) return undefined;
    const keyOf = (text: string): AgentKey => new AgentKey(Buffer.from(text, 'base64'));
    return {
      key: keyOf(key),
      previous: previous ? keyOf(previous) : undefined,
      madeAtMs: Date.parse(atob(madeAt)) || 0,
      joinedBy: joinedBy ? atob(joinedBy) : undefined,
    };
  }

  async #save(held: Held): Promise<Held> {
    const { apiVersion, kind } = KINDS.Secret;
    const data = {
      key: held.key.secret.toString('base64'),
      previous: held.previous?.secret.toString('base64') ?? '',
      madeAt: btoa(new Date(held.madeAtMs).toISOString()),
      joinedBy: btoa(held.joinedBy ?? ''),
    };
    const secret = { apiVersion, kind, metadata: this.#ref, data };
    await this.local.patch(KINDS.Secret, this.#ref, secret, { ...CALL, type: 'apply', force: true });
    return (this.#held = held);
  }
}
