import { startLoneGateway, type GatewayProcessOptions } from '#hub/gateway';
import { parseAddress } from '../../address.js';
import { parseCount, runUntilStopped } from '../../serving.js';

export interface GatewayFlags extends Omit<
  GatewayProcessOptions,
  'listen' | 'metricsListen' | 'maxConnections'
> {
  listen: string;
  metricsListen?: string;
  maxConnections: string;
}

export async function run({ listen, metricsListen, maxConnections, ...flags }: GatewayFlags): Promise<void> {
  const options = {
    ...flags,
    listen: parseAddress(listen),
    metricsListen: metricsListen ? parseAddress(metricsListen, '--metrics-listen') : undefined,
    maxConnections: parseCount('--max-connections', maxConnections),
  };
  await runUntilStopped(() => startLoneGateway(options));
}
