import { Module } from '@nestjs/common';
import { AutomationModule } from './automation/automation.module.js';
import { CacheModule } from './cache/cache.module.js';
import { ClustersModule } from './clusters/clusters.module.js';
import { DashboardModule } from './dashboard/dashboard.module.js';
import { HealthModule } from './health/health.module.js';
import { MetricsModule } from './metrics/metrics.module.js';
import { PlacementsModule } from './placements/placements.module.js';
import { QueueModule } from './queue/queue.module.js';
import { RenderingModule } from './rendering/rendering.module.js';
import { RestModule } from './rest/rest.module.js';
import { RolloutsModule } from './rollouts/rollouts.module.js';
import { TransportModule } from './transport/transport.module.js';

@Module({
  imports: [
    // What these five provide is global, as is everything in `ProcessModule`.
    HealthModule,
    MetricsModule,
    CacheModule,
    QueueModule,
    TransportModule,
    // One module for each feature.
    DashboardModule,
    RenderingModule,
    RolloutsModule,
    ClustersModule,
    PlacementsModule,
    AutomationModule,
    RestModule,
  ],
})
export class AppModule {}
