import { Module } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_PIPE } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { REST_LIMITS } from '#steering';
import { DashboardModule } from '../dashboard/dashboard.module.js';
import { RenderingModule } from '../rendering/rendering.module.js';
import { RolloutsModule } from '../rollouts/rollouts.module.js';
import { AccessGuard } from './access/access.guard.js';
import { Authentication } from './access/authentication.js';
import { Authorization } from './access/authorization.js';
import { IdentityController } from './access/identity.controller.js';
import { RightsController } from './access/rights.controller.js';
import { AuditReader } from './audit/audit-reader.js';
import { ComplianceReader } from './audit/compliance-reader.js';
import { ExportsController } from './audit/exports.controller.js';
import { ClusterReader } from './clusters/cluster-reader.js';
import { ClustersController } from './clusters/clusters.controller.js';
import { FleetReader } from './clusters/fleet-reader.js';
import { FleetController } from './clusters/fleet.controller.js';
import { ApiDescription, OpenApiController } from './http/openapi.js';
import { Problems } from './http/problems.js';
import { SchemaPipe } from './http/validation.js';
import { PoliciesController } from './policies/policies.controller.js';
import { PolicySetsController } from './policies/policy-sets.controller.js';
import { ReplicasController } from './replicas/replicas.controller.js';
import { OrderDesk } from './rollouts/order-desk.js';
import { OrdersController } from './rollouts/orders.controller.js';
import { RevisionReader } from './rollouts/revision-reader.js';
import { RevisionsController } from './rollouts/revisions.controller.js';
import { RolloutListsController } from './rollouts/rollout-lists.controller.js';
import { RolloutReader } from './rollouts/rollout-reader.js';
import { RolloutController } from './rollouts/rollout.controller.js';
import { ExceptionsController } from './rules/exceptions.controller.js';
import { RuleDesk } from './rules/rule-desk.js';
import { RULE_CONTROLLERS } from './rules/rules.controller.js';
import { EventStreams } from './streams/event-streams.js';
import { Feeds } from './streams/feeds.js';
import { StreamsController } from './streams/streams.controller.js';

@Module({
  imports: [DashboardModule, RenderingModule, RolloutsModule],
  controllers: [
    RolloutListsController,
    RolloutController,
    OrdersController,
    RevisionsController,
    ...RULE_CONTROLLERS,
    ExceptionsController,
    StreamsController,
    PoliciesController,
    PolicySetsController,
    ClustersController,
    FleetController,
    ReplicasController,
    ExportsController,
    IdentityController,
    RightsController,
    OpenApiController,
  ],
  providers: [
    ApiDescription,
    AuditReader,
    Authentication,
    Authorization,
    ClusterReader,
    ComplianceReader,
    EventStreams,
    Feeds,
    FleetReader,
    OrderDesk,
    Problems,
    RevisionReader,
    RolloutReader,
    RuleDesk,
    { provide: APP_FILTER, useExisting: Problems },
    { provide: APP_GUARD, useClass: AccessGuard },
    { provide: APP_PIPE, useClass: SchemaPipe },
  ],
})
export class RestModule {}

/** What only the application object can do. Call it before `init`. */
export function setUpRest(app: NestExpressApplication): void {
  // Any body is read as JSON: `curl -d` calls it a form, and to skip it would drop its rolloutUID.
  app.useBodyParser('json', { limit: REST_LIMITS.bodyBytes, type: () => true, inflate: false });
  app.get(ApiDescription).describes(app);
}
