import { readFile } from 'node:fs/promises';
import type { Authenticator } from '@kubernetes/client-node/dist/auth.js';
import { KubeError } from './errors.js';
import { ExecPlugin, PLUGIN_PATIENCE_MS, type ExecConfig } from './exec-plugin.js';
import type { KubeConfig, KubeUser } from './kubeconfig.js';

export type Headers = Record<string, string | string[]>;

export interface Credentials {
  headers: Headers;
  ca?: string;
  cert?: string;
  key?: string;
}

interface PluginOutput {
  headers: { Authorization?: string };
  cert?: string;
  key?: string;
}

const REREAD_MS = 30_000;
/** A server that refuses everything must not make every request run the plug-in. */
const MIN_AGE_FOR_RENEWAL_MS = 1000;

/** Keeps a kubeconfig's credentials current: files are read again, and plug-ins run when theirs expire. */
export class CredentialSource {
  #current?: Promise<Credentials>;
  #readAtMs = 0;
  #renewedAtMs = -Infinity;
  #provider?: Authenticator;
  readonly #exec?: ExecPlugin;

  constructor(private readonly config: KubeConfig) {
    const { exec, authProvider } = config.user as {
      exec?: ExecConfig;
      authProvider?: { config?: { exec?: ExecConfig } };
    };
    const block = exec ?? authProvider?.config?.exec;
    this.#exec = block && new ExecPlugin(block, config.cluster);
  }

  get(): Promise<Credentials> {
    if (this.#current && performance.now() - this.#readAtMs < REREAD_MS) return this.#current;
    this.#readAtMs = performance.now();
    this.#current = this.#read().catch((error: Error) => {
      this.#current = undefined;
      const why = error.message.replace(/\s+/g, ' ').trim() || 'its credential plug-in failed';
      throw new KubeError(`no credentials for user "${this.config.user.name}": ${why}`, 0, 'NoCredentials');
    });
    return this.#current;
  }

  /** The server refused what we hold, so it may have been rotated. */
  renew(): void {
    if (performance.now() - this.#renewedAtMs < MIN_AGE_FOR_RENEWAL_MS) return;
    this.#renewedAtMs = performance.now();
    this.#current = undefined;
    this.#provider = undefined;
    this.#exec?.forget();
  }

  async #read(): Promise<Credentials> {
    const { cluster, user } = this.config;
    const plugin = await this.#runPlugin();
    const authorization = (await staticAuthorization(user)) ?? plugin.headers.Authorization;
    return {
      headers: {
        ...(authorization && { authorization }),
        ...(user.impersonateUser && impersonationHeaders(user.impersonateUser, user.impersonateGroups)),
      },
      ca: await readPem(cluster.caData, cluster.caFile),
      cert: plugin.cert ?? (await readPem(user.certData, user.certFile)),
      key: plugin.key ?? (await readPem(user.keyData, user.keyFile)),
    };
  }

  async #runPlugin(): Promise<PluginOutput> {
    const { user } = this.config;
    if (this.#exec) {
      const { token, clientCertificateData: cert, clientKeyData: key } = await this.#exec.credential();
      return { headers: { Authorization: token && `Bearer ${token}` }, cert, key };
    }
    const output: PluginOutput = { headers: {} };
    if (!user.authProvider) return output;
    const provider = (this.#provider ??= await oidcProvider(user));
    let timer: NodeJS.Timeout | undefined;
    try {
      await new Promise((resolve, reject) => {
        timer = setTimeout(() => reject(new Error('its auth-provider did not answer')), PLUGIN_PATIENCE_MS);
        provider.applyAuthentication(user, output).then(resolve, reject);
      });
    } catch (error) {
      // JSON.parse quotes its input, which may be a token.
      throw error instanceof SyntaxError ? new Error("its auth-provider's token is malformed") : error;
    } finally {
      clearTimeout(timer);
    }
    return output;
  }
}

export function impersonationHeaders(user: string, groups: string[] = []): Headers {
  return { 'impersonate-user': user, ...(groups.length > 0 && { 'impersonate-group': groups }) };
}

async function oidcProvider(user: KubeUser): Promise<Authenticator> {
  const { OpenIDConnectAuth } = await import('@kubernetes/client-node/dist/oidc_auth.js');
  const oidc = new OpenIDConnectAuth();
  if (oidc.isAuthProvider(user)) return oidc;
  throw new Error('its auth-provider is not supported; use an exec plug-in');
}

async function staticAuthorization(user: KubeUser): Promise<string | undefined> {
  const token = user.tokenFile ? await readFile(user.tokenFile, 'utf8') : user.token;
  if (token) return `Bearer ${token.trim()}`;
  if (!user.username) return undefined;
  return `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
}

async function readPem(base64?: string, file?: string): Promise<string | undefined> {
  if (base64) return Buffer.from(base64, 'base64').toString();
  return file ? readFile(file, 'utf8') : undefined;
}
