import { KINDS, type Secret } from '#api';
import { KubeError, loadKubeConfig, requestToken } from '#kube';
import type { KubeClient, KubeConfig, KubeConfigSource, RequestEvent } from '#kube';
import type { Context } from '../context.js';
import { WorkQueue } from '../work-queue.js';
import { HUB_CALL } from './follow.js';
import { readToken, renewalDelayMs, tokensToTry, type Token } from './token-choice.js';

export interface RenewalContext extends Context {
  hub: KubeClient;
  /** The namespace that the agent runs in. */
  home: string;
}

/**
 * Trades the agent's token for a new one long before it expires. The new one goes in a Secret of its own,
 * because the kubeconfig may belong to a GitOps tool, which would put the old one back.
 */
export class TokenRenewal {
  /** For the hub's client, which reads the token from it now and then, and at once after a 401. */
  readonly config: KubeConfig;
  #renewed?: Token;
  #isAccepted = false;
  #queue?: WorkQueue;

  constructor(
    private readonly source: KubeConfigSource,
    private readonly secretName: string,
  ) {
    const config = loadKubeConfig(source);
    this.config = { ...config, user: { ...config.user } };
    this.#joinedToken();
  }

  start(context: RenewalContext): void {
    this.#queue = new WorkQueue(context, 'cannot renew the token for the hub', (step) =>
      step === 'renew' ? this.#renew(context) : this.#save(context),
    );
    this.#queue.add('renew');
    this.#queue.start();
  }

  async stop(): Promise<void> {
    await this.#queue?.stop();
  }

  /** A refusal may mean that the cluster has joined anew, and that the kubeconfig holds a better token. */
  hear({ status }: RequestEvent): void {
    if (status !== 401 || !this.#isAccepted) return;
    this.#isAccepted = false;
    this.#queue?.add('renew');
  }

  async #renew(context: RenewalContext): Promise<number> {
    this.#isAccepted = false;
    this.#renewed ??= await this.#load(context);
    const tokens = tokensToTry(this.#joinedToken(), this.#renewed);
    this.#use(tokens[0]);
    for (const token of tokens) {
      const renewed = await trade(context, token);
      if (!renewed) continue;
      this.#use((this.#renewed = renewed));
      this.#isAccepted = true;
      this.#queue?.add('save');
      return renewalDelayMs(renewed, context.random());
    }
    throw new Error(`it has expired or was revoked: run "tranche join ${context.clusterName}" again`);
  }

  #use({ text }: Token): void {
    Object.assign(this.config.user, { token: text });
  }

  /** Read each time, so that a new join needs no restart. */
  #joinedToken(): Token {
    const { cluster, user } = loadKubeConfig(this.source);
    if (cluster.server !== this.config.cluster.server) {
      throw new Error(`${this.source.kubeconfig} now names another hub: restart the agent`);
    }
    const token = readToken(user.token);
    if (token) return token;
    throw new Error(`--hub-token-secret needs a token from "tranche join" in ${this.source.kubeconfig}`);
  }

  async #load({ cluster, home, hub, log }: RenewalContext): Promise<Token | undefined> {
    const ref = { namespace: home, name: this.secretName };
    try {
      const { server, token } = (await cluster.get<Secret>(KINDS.Secret, ref, HUB_CALL))?.data ?? {};
      // One hub's token must never be shown to another.
      return server === btoa(hub.server) ? readToken(atob(token ?? '')) : undefined;
    } catch (err) {
      log.warn({ err }, 'cannot read the renewed token; trying the one in the kubeconfig');
      return undefined;
    }
  }

  async #save({ writer, home, hub, log }: RenewalContext): Promise<undefined> {
    const { apiVersion, kind } = KINDS.Secret;
    const metadata = { namespace: home, name: this.secretName };
    const data = { server: btoa(hub.server), token: btoa(this.#renewed?.text ?? '') };
    const secret = { apiVersion, kind, metadata, data };
    await writer.apply(KINDS.Secret, secret);
    log.info({ lifetimeSeconds: this.#renewed?.lifetimeSeconds }, 'renewed the token for the hub');
  }
}

/** Undefined if the hub no longer knows the token. */
async function trade({ hub }: RenewalContext, token: Token): Promise<Token | undefined> {
  try {
    return readToken(await requestToken(hub.withToken(token.text), token, HUB_CALL));
  } catch (error) {
    if (error instanceof KubeError && error.status === 401) return undefined;
    throw error;
  }
}
