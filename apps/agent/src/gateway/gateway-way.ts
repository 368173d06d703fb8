import { readFileSync } from 'node:fs';
import type { KubeClient } from '#kube';
import type { Runtime } from '../context.js';
import type { Way } from '../hub/way.js';
import { WorkQueue } from '../work-queue.js';
import type { Route } from './channel.js';
import { keepDialling } from './dialler.js';
import { GatewayLink } from './gateway-link.js';
import { StoredIdentity } from './identity.js';
import { routeAgent } from './route.js';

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
  const agent = routeAgent(url);
  // The file is read for each connection, so that a new CA needs no restart.
  const route = (): Route => ({ url, agent, ca: hubCaFile && readCa(hubCaFile) });
  route();
  const identity = new StoredIdentity(local, runtime, {
    secretName: hubKeySecret,
    tokenFile,
    keyLifetimeMs: hubKeyLifetimeMs,
  });
  const link = new GatewayLink(runtime, (callee) => keepDialling(runtime, route, identity, callee));
  const keeper = new WorkQueue(runtime, 'cannot check the Secret with the key for the hub', () =>
    identity.keepStored(),
  );
  const start = (): void => {
    keeper.add(hubKeySecret);
    keeper.start();
  };
  return { link, board: link, start, stop: () => keeper.stop() };
}

function readCa(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    throw new Error(`cannot read --hub-ca-file: ${(error as Error).message}`, { cause: error });
  }
}
