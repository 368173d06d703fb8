import { createServer } from 'node:http';
import { once } from 'node:events';
import { Server as TlsServer } from 'node:tls';
import { startGateway, type RunningGateway } from '#gateway';
import { createLogger, Metrics, type Logger } from '#telemetry';
import type { HubOptions } from './options.js';
import { followServingCertificate, readServingCertificate } from './tls.js';

export interface GatewayProcessOptions extends Pick<
  HubOptions,
  'listen' | 'tlsCertFile' | 'tlsKeyFile' | 'logLevel'
> {
  databaseUrl: string;
  maxConnections?: number;
  /** Apart from `listen`, which faces the network. */
  metricsListen?: HubOptions['listen'];
}

/** A gateway in this process, with the same care of its certificate as the hub has. */
export async function serveAgents(
  options: GatewayProcessOptions,
  log: Logger,
  metrics: Metrics,
): Promise<RunningGateway> {
  const gateway = await startGateway({ ...options, tls: readServingCertificate(options), log, metrics });
  if (gateway.server instanceof TlsServer) followServingCertificate(gateway.server, options, log);
  return gateway;
}

/** A gateway and nothing else. It loads none of the hub, and needs no API server. */
export async function startLoneGateway(options: GatewayProcessOptions): Promise<{ stop(): Promise<void> }> {
  const log = createLogger({ name: 'gateway', level: options.logLevel });
  const metrics = new Metrics();
  const scraped = createServer((_, response) => {
    metrics.render().then(
      (text) => response.writeHead(200, { 'content-type': metrics.contentType }).end(text),
      () => response.writeHead(500).end(),
    );
  }).unref();
  if (options.metricsListen) {
    metrics.includeProcess();
    await once(scraped.listen(options.metricsListen), 'listening').catch((error: Error) => {
      throw new Error(`cannot use --metrics-listen: ${error.message}`);
    });
  }
  const gateway = await serveAgents(options, log, metrics);
  return { stop: () => gateway.stop().then(() => log.info('stopped')) };
}
