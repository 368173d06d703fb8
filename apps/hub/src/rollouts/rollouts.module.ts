import { Module } from '@nestjs/common';
import { DesiredState, LastGood, RolloutViews } from '#engine';
import { Prober } from '../checks/prober.js';
import { OutboundModule } from '../outbound/outbound.module.js';
import { RenderingModule } from '../rendering/rendering.module.js';
import { TrackingCleaner } from '../transport/tracking-cleaner.js';
import { Announcer } from './announcer.js';
import { HubEngine } from './hub-engine.js';
import { LookupSecrets } from './lookup-secrets.js';
import { RolloutMetrics } from './rollout-metrics.js';
import { RuleMetrics } from './rule-metrics.js';

@Module({
  imports: [OutboundModule, RenderingModule],
  providers: [
    Announcer,
    HubEngine,
    LookupSecrets,
    Prober,
    RolloutMetrics,
    RuleMetrics,
    TrackingCleaner,
    { provide: DesiredState, inject: [HubEngine], useFactory: ({ desiredState }: HubEngine) => desiredState },
    { provide: LastGood, inject: [HubEngine], useFactory: ({ lastGood }: HubEngine) => lastGood },
    { provide: RolloutViews, inject: [HubEngine], useFactory: ({ views }: HubEngine) => views },
  ],
  exports: [DesiredState, LastGood, RolloutViews],
})
export class RolloutsModule {}
