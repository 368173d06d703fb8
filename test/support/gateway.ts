import { onTestFinished } from 'vitest';
import { startGateway, type GatewayOptions } from '#gateway';
import { createLogger, Metrics } from '#telemetry';
import { Channel, ChannelError, type Route } from '../../apps/agent/src/gateway/channel.js';
import { helloOf } from '../../apps/agent/src/gateway/dialler.js';
import type { Credentials } from '../../apps/agent/src/gateway/identity.js';
import { eventually } from './polling.js';

/** A gateway in this process, for one test. Resolves once it is ready, so the store must be open. */
export async function runGateway(databaseUrl: string, options: Partial<GatewayOptions> = {}) {
  const gateway = await startGateway({
    databaseUrl,
    listen: { host: '127.0.0.1', port: 0 },
    log: createLogger({ name: 'gateway', level: 'silent' }),
    metrics: new Metrics(),
    ...options,
  });
  let stopping: Promise<void>;
  const stop = () => (stopping ??= gateway.stop());
  onTestFinished(stop);
  await eventually(async () => (await fetch(`${gateway.url.replace('ws', 'http')}/readyz`)).ok);
  return { url: gateway.url, stop };
}

/** The agent's own end of a connection, for one test. `hints` collects what the gateway volunteers. */
export function dial(route: Route, cluster: string, credentials: Credentials) {
  const hints: (string[] | undefined)[] = [];
  const hello = (nonce: string) => helloOf(credentials, cluster, nonce);
  const channel = new Channel(route, hello, (policies) => hints.push(policies));
  channel.welcomed.catch(() => undefined);
  onTestFinished(() => channel.close(new ChannelError('the test is over')));
  return Object.assign(channel, { hints });
}
