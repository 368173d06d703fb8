import 'reflect-metadata';
import { Server as TlsServer } from 'node:tls';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { KubeClient } from '#kube';
import { countApiRequests, createLogger, Metrics } from '#telemetry';
import { AppModule } from './app.module.js';
import { nestLogger } from './logging.js';
import type { HubOptions } from './options.js';
import { AllowList } from './outbound/allow-list.js';
import { ProcessModule } from './process.module.js';
import { redisSettings } from './queue/redis-settings.js';
import { setUpRest } from './rest/rest.module.js';
import { followServingCertificate, readServingCertificate } from './tls.js';

export type { HubOptions };

export interface RunningHub {
  /** With the port that was bound. */
  url: string;
  stop(): Promise<void>;
}

/**
 * Resolves once the hub listens; `/readyz` tells when it can work. A mistake in the options rejects. An
 * API server or a Redis that is out of reach does not: the hub keeps trying.
 */
export async function startHub(options: HubOptions): Promise<RunningHub> {
  const log = createLogger({ name: 'hub', level: options.logLevel });
  const httpsOptions = readServingCertificate(options);
  // Checked here, because Nest would log a mistake as a crash before it rejected.
  if (options.redisUrl) redisSettings({ ...options, redisUrl: options.redisUrl });
  else if (options.redisSentinels)
    throw new Error(
      "--redis-sentinels needs a --redis-url with the primary's name, such as redis://mymaster",
    );
  new AllowList(options.allowHost);
  const { databaseUrl, gatewayListen } = options;
  if (gatewayListen && !databaseUrl) throw new Error('--gateway-listen needs a --database-url');
  if (databaseUrl) (await import('#database')).checkDatabaseUrl(databaseUrl);
  // Only Tranche's own cluster controller can tell that a cluster with no Lease is available.
  if (databaseUrl && options.placement !== 'builtin')
    throw new Error('--database-url needs --placement builtin');
  const metrics = new Metrics();
  const client = KubeClient.fromKubeconfig({
    kubeconfig: options.kubeconfig,
    context: options.context,
    userAgent: 'tranche-hub',
    onRequest: countApiRequests(metrics),
  });
  const app = await NestFactory.create<NestExpressApplication>(
    { module: AppModule, imports: [ProcessModule.of({ options, log, metrics, client })] },
    {
      logger: nestLogger(log),
      httpsOptions,
      abortOnError: false,
      forceCloseConnections: true,
      bodyParser: false,
    },
  );
  app.disable('x-powered-by');
  setUpRest(app);
  let gateway: { stop(): Promise<void> } | undefined;
  const close = async (): Promise<void> => {
    await gateway?.stop();
    await app.close();
    await client.close();
  };
  try {
    await app.init();
    const url = await listen(app, options);
    const server = app.getHttpServer();
    if (server instanceof TlsServer) followServingCertificate(server, options, log);
    if (databaseUrl && gatewayListen) {
      const { serveAgents } = await import('./gateway.js');
      gateway = await serveAgents({ ...options, databaseUrl, listen: gatewayListen }, log, metrics);
    }
    log.info({ url, apiServer: client.server }, 'listening');
    return { url, stop: () => close().then(() => log.info('stopped')) };
  } catch (error) {
    await close();
    throw error;
  }
}

function listen(app: NestExpressApplication, { listen: address, tlsCertFile }: HubOptions): Promise<string> {
  const server = app.getHttpServer();
  return new Promise((resolve, reject) => {
    server.once('error', (error) => reject(new Error(`cannot use --listen: ${error.message}`)));
    server.listen(address, () => {
      const { address: host, port } = server.address() as { address: string; port: number };
      resolve(`${tlsCertFile ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}`);
    });
  });
}
