import { Controller, Get, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import {
  REST_LIMITS,
  revisionsOf,
  type Leftovers,
  type Revision,
  type RevisionDiff,
  type RollbackEffect,
} from '#steering';
import * as schemas from '#steering/schemas';
import { Costs, CurrentCaller, Needs, type Caller } from '../access/permission.js';
import { Answers } from '../http/openapi.js';
import { PathTarget, type ObjectName } from '../http/targets.js';
import { RevisionReader } from './revision-reader.js';
import { RolloutReader } from './rollout-reader.js';
import { READ_ROLLOUT } from './rollout.controller.js';

@ApiTags('revisions')
@Controller('api/v1/namespaces/:namespace/rollouts/:name')
export class RevisionsController {
  constructor(
    private readonly rollouts: RolloutReader,
    private readonly revisions: RevisionReader,
  ) {}

  @Get('revisions')
  @Needs(READ_ROLLOUT)
  @Answers('The current revision, and those that a rollback can go to', schemas.revisionListSchema)
  listRevisions(@PathTarget() target: ObjectName): { items: Revision[] } {
    return { items: revisionsOf(this.rollouts.rollout(target)) };
  }

  @Get('revisions/diff')
  @Needs(READ_ROLLOUT)
  @Costs(REST_LIMITS.liveReadCost)
  @Answers('How two revisions differ, in the objects that the caller may read', schemas.revisionDiffSchema)
  getRevisionDiff(
    @PathTarget() target: ObjectName,
    @Query({ schema: schemas.revisionDiffQuerySchema }) query: { from: string; to: string },
    @CurrentCaller() caller: Caller,
  ): Promise<RevisionDiff> {
    return this.revisions.diff(this.rollouts.rollout(target), query, caller);
  }

  @Get('rollback')
  @Needs(READ_ROLLOUT)
  @Costs(REST_LIMITS.liveReadCost)
  @Answers('What a rollback would do. Nothing is stored', schemas.rollbackEffectSchema)
  getRollbackEffect(
    @PathTarget() target: ObjectName,
    @Query({ schema: schemas.rollbackQuerySchema }) { to }: { to?: string },
    @CurrentCaller() caller: Caller,
  ): Promise<RollbackEffect> {
    return this.revisions.effect(this.rollouts.rollout(target), to, caller);
  }

  @Get('leftovers')
  @Needs(READ_ROLLOUT)
  @Costs(REST_LIMITS.liveReadCost)
  @Answers('What undos left alone, by cluster', schemas.leftoversSchema)
  getLeftovers(
    @PathTarget() target: ObjectName,
    @Query({ schema: schemas.leftoversQuerySchema }) { cluster }: { cluster?: string },
  ): Promise<Leftovers> {
    return this.revisions.leftovers(this.rollouts.rollout(target), cluster);
  }
}
