import { Module, type DynamicModule } from '@nestjs/common';
import { Discovery, KubeClient } from '#kube';
import { Metrics, type Logger } from '#telemetry';
import { LOGGER } from './logging.js';
import { HUB_OPTIONS, type HubOptions } from './options.js';

export interface ProcessParts {
  options: HubOptions;
  log: Logger;
  metrics: Metrics;
  client: KubeClient;
}

/** What a hub has before Nest starts, made injectable everywhere. */
@Module({})
export class ProcessModule {
  static of({ options, log, metrics, client }: ProcessParts): DynamicModule {
    const providers = [
      { provide: HUB_OPTIONS, useValue: options },
      { provide: LOGGER, useValue: log },
      { provide: Metrics, useValue: metrics },
      { provide: KubeClient, useValue: client },
      { provide: Discovery, useValue: new Discovery(client) },
    ];
    return { module: ProcessModule, global: true, providers, exports: providers };
  }
}
