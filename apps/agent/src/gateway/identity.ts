import { readFile } from 'node:fs/promises';
import { KINDS, type Secret } from '#api';
import type { KubeClient } from '#kube';
import { AgentKey } from '#protocol/gateway';
import type { Runtime } from '../context.js';

const CALL = { timeoutMs: 6000 } as const;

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

type Held = Pick<Credentials, 'key' | 'previous'> & { madeAtMs: number };

/** The agent's key, in a Secret on its own cluster. A key is stored before it is shown, so a crash loses none. */
export class StoredIdentity implements Identity {
  #held?: Held;
  #isAccepted = false;

  constructor(
    private readonly local: KubeClient,
    private readonly runtime: Pick<Runtime, 'clock' | 'log'>,
    private readonly options: IdentityOptions,
  ) {}

  get rotationInMs(): number {
    return (this.#held?.madeAtMs ?? Infinity) + this.options.keyLifetimeMs - this.runtime.clock.now();
  }

  async credentials(): Promise<Credentials> {
    const { clock, log } = this.runtime;
    const { tokenFile } = this.options;
    let held = (this.#held ??= await this.#load());
    held ??= await this.#save({ key: new AgentKey(), madeAtMs: clock.now() });
    // Only a key that the hub knows can vouch for the next.
    if (this.#isAccepted && this.rotationInMs <= 0) {
      const old = held;
      held = await this.#save({ key: new AgentKey(), previous: old.key, madeAtMs: clock.now() }).catch(
        (err: unknown) => {
          // The write may have been made. The old key is in it either way, so it stays good.
          log.warn({ err }, 'cannot store a new key for the hub; keeping the present one');
          return old;
        },
      );
    }
    this.#isAccepted = false;
    // The token is of no use once the agent has joined, so its file may be gone.
    const token =
      tokenFile && (await readFile(tokenFile, 'utf8').catch((err: unknown) => this.#noToken(err)));
    return { key: held.key, previous: held.previous, token: token?.trim() || undefined };
  }

  async accepted(): Promise<void> {
    this.#isAccepted = true;
    if (!this.#held?.previous) return;
    await this.#save({ ...this.#held, previous: undefined });
    this.runtime.log.info({}, 'rotated the key for the hub');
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
    } = (await this.local.get<Secret>(KINDS.Secret, this.#ref, CALL))?.data ?? {};
    if (!key) return undefined;
    const keyOf = (text: string): AgentKey => new AgentKey(Buffer.from(text, 'base64'));
    return {
      key: keyOf(key),
      previous: previous ? keyOf(previous) : undefined,
      madeAtMs: Date.parse(atob(madeAt)) || 0,
    };
  }

  async #save(held: Held): Promise<Held> {
    const { apiVersion, kind } = KINDS.Secret;
    const data = {
      key: held.key.secret.toString('base64'),
      previous: held.previous?.secret.toString('base64') ?? '',
      madeAt: btoa(new Date(held.madeAtMs).toISOString()),
    };
    const secret = { apiVersion, kind, metadata: this.#ref, data };
    await this.local.patch(KINDS.Secret, this.#ref, secret, { ...CALL, type: 'apply', force: true });
    return (this.#held = held);
  }
}
