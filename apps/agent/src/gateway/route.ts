import proxies from 'https-proxy-agent';
import { proxyFor } from '#kube';
import type { Route } from './channel.js';

/** Leads to a gateway through the environment's proxy. Undefined if there is none for this URL. */
export function routeAgent(url: string): Route['agent'] {
  const proxy = proxyFor(new URL(url));
  if (proxy?.startsWith('socks'))
    throw new Error('HTTPS_PROXY must be an http:// or https:// proxy to reach a gateway');
  // Node takes it for an Agent, though its type lacks the methods for sockets that are kept.
  return proxy ? (new proxies.HttpsProxyAgent(proxy) as unknown as Route['agent']) : undefined;
}
