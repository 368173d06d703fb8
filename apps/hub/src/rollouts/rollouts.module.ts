import { Module } from '@nestjs/common';
import { CheckResults } from '../checks/check-results.js';
import { CheckRunner } from '../checks/check-runner.js';
import { Prober } from '../checks/prober.js';
import { OutboundModule } from '../outbound/outbound.module.js';
import { RenderingModule } from '../rendering/rendering.module.js';
import { Announcer } from './announcer.js';
import { Catalog } from './catalog.js';
import { Cleanup } from './cleanup.js';
import { Freshness } from './freshness.js';
import { LastGood } from './last-good.js';
import { Memories } from './memory.js';
import { Pacer } from './pacer.js';
import { Planning } from './planning.js';
import { RolloutReconciler } from './reconciler.js';
import { Records } from './records.js';
import { ReplicaStore } from './replica-store.js';
import { ReplicaWriter } from './replica-writer.js';
import { RolloutMetrics } from './rollout-metrics.js';
import { RolloutViews } from './rollout-views.js';
import { RootStatus } from './root-status.js';
import { Triggers } from './triggers.js';

export { Catalog, ReplicaStore, RolloutViews };

/** A change flows `Triggers`, `Pacer`, `RolloutReconciler`, `Planning`, `Records`, `ReplicaWriter`, `RootStatus`. */
@Module({
  imports: [OutboundModule, RenderingModule],
  providers: [
    Announcer,
    Catalog,
    CheckResults,
    CheckRunner,
    Cleanup,
    Freshness,
    LastGood,
    Memories,
    Pacer,
    Planning,
    Prober,
    Records,
    ReplicaStore,
    ReplicaWriter,
    RolloutMetrics,
    RolloutReconciler,
    RolloutViews,
    RootStatus,
    Triggers,
  ],
  exports: [Catalog, ReplicaStore, RolloutViews],
})
export class RolloutsModule {}
