import { Module } from '@nestjs/common';
import { DesiredState, RolloutViews } from '#engine';
import { Prober } from '../checks/prober.js';
import { OutboundModule } from '../outbound/outbound.module.js';
import { RenderingModule } from '../rendering/rendering.module.js';
import { Announcer } from './announcer.js';
import { HubEngine } from './hub-engine.js';
import { RolloutMetrics } from './rollout-metrics.js';

@Module({
  imports: [OutboundModule, RenderingModule],
  providers: [
    Announcer,
    HubEngine,
    Prober,
    RolloutMetrics,
    { provide: DesiredState, inject: [HubEngine], useFactory: ({ desiredState }: HubEngine) => desiredState },
    { provide: RolloutViews, inject: [HubEngine], useFactory: ({ views }: HubEngine) => views },
  ],
  exports: [DesiredState, RolloutViews],
})
export class RolloutsModule {}
