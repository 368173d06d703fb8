import { readFileSync } from 'node:fs';
import proxies from 'https-proxy-agent';
import { proxyFor, type KubeClient } from '#kube';
import type { Runtime } from '../context.js';
import type { Way } from '../hub/way.js';
import type { Route } from './channel.js';
import { keepDialling } from './dialler.js';
import { GatewayLink } from './gateway-link.js';
import { StoredIdentity } from './identity.js';

export interface GatewayWayOptions {
  hubUrl: string;
  hubCaFile?: string;
  joinTokenFile?: string;
  /** Keeps the agent's key, in the pod's or the context's namespace. */
  hubKeySecret: string;
  hubKeyLifetimeMs: number;
}

export function gatewayWay(options: GatewayWayOptions, runtime: Runtime, local: KubeClient): Way {
  const { hubUrl: url, hubCaFile, joinTokenFile: tokenFile, hubKeySecret, hubKeyLifetimeMs } = options;
  const proxy = proxyFor(new URL(url));
  if (proxy?.startsWith('socks'))
    throw new Error('HTTPS_PROXY must be an http:// or https:// proxy to reach --hub-url');
  // Node takes it for an Agent, though its type lacks the methods for sockets that are kept.
  const agent = proxy ? (new proxies.HttpsProxyAgent(proxy) as unknown as Route['agent']) : undefined;
  // The file is read for each connection, so that a new CA needs no restart.
  const route = (): Route => ({ url, agent, ca: hubCaFile && readCa(hubCaFile) });
  route();
  const identity = new StoredIdentity(local, runtime, {
    secretName: hubKeySecret,
    tokenFile,
    keyLifetimeMs: hubKeyLifetimeMs,
  });
  const link = new GatewayLink(runtime, (callee) => keepDialling(runtime, route, identity, callee));
  return { link, board: link };
}

function readCa(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    throw new Error(`cannot read --hub-ca-file: ${(error as Error).message}`, { cause: error });
  }
}
