import { Controller, Get, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { KINDS } from '#api';
import {
  page,
  REST_LIMITS,
  rolloutDetail,
  type DiffQuery,
  type Grid,
  type GroupedDiff,
  type Page,
  type RolloutCluster,
  type RolloutClusterQuery,
  type RolloutDetail,
  type RolloutHistory,
} from '#steering';
import * as schemas from '#steering/schemas';
import { Costs, Needs } from '../access/permission.js';
import { Answers } from '../http/openapi.js';
import { PathTarget, type ObjectName } from '../http/targets.js';
import { RolloutReader } from './rollout-reader.js';

export const READ_ROLLOUT = { verb: 'get', resource: KINDS.PolicyRollout } as const;

@ApiTags('rollouts')
@Controller('api/v1/namespaces/:namespace/rollouts/:name')
export class RolloutController {
  constructor(private readonly reader: RolloutReader) {}

  @Get()
  @Needs(READ_ROLLOUT)
  @Answers('One rollout, with its waves, checks, orders and timeline', schemas.rolloutDetailSchema)
  getRollout(@PathTarget() target: ObjectName): RolloutDetail {
    return rolloutDetail(this.reader.rollout(target), new Date());
  }

  @Get('history')
  @Needs(READ_ROLLOUT)
  @Answers('Past rollouts, and who ordered what', schemas.rolloutHistorySchema)
  getRolloutHistory(@PathTarget() target: ObjectName): RolloutHistory {
    const { timeline, history } = this.getRollout(target);
    return { timeline, history };
  }

  @Get('clusters')
  @Needs(READ_ROLLOUT)
  @Answers("A rollout's clusters, in wave order", schemas.rolloutClusterPageSchema)
  async listRolloutClusters(
    @PathTarget() target: ObjectName,
    @Query({ schema: schemas.rolloutClusterQuerySchema }) query: RolloutClusterQuery,
  ): Promise<Page<RolloutCluster>> {
    const clusters = await this.reader.clusters(target, query.wave);
    const waves = [...new Set(clusters.map(({ wave }) => wave))];
    const ranks = new Map(waves.map((wave, index) => [wave, String(index).padStart(6, '0')]));
    const matching = clusters
      .filter(({ rolloutStatus }) => !query.rolloutStatus || rolloutStatus === query.rolloutStatus)
      .filter(({ compliant = 'Unknown' }) => !query.compliant || compliant === query.compliant)
      .filter(({ health }) => !query.health || health === query.health);
    return page(matching, ({ wave, name }) => `${ranks.get(wave)} ${name}`, query, new Date());
  }

  @Get('grid')
  @Needs(READ_ROLLOUT)
  @Answers("All of a rollout's clusters at once, as two letters each", schemas.gridSchema)
  getRolloutGrid(@PathTarget() target: ObjectName): Promise<Grid> {
    return this.reader.grid(target);
  }

  @Get('diff')
  @Needs(READ_ROLLOUT)
  @Costs(REST_LIMITS.liveReadCost)
  @Answers(
    'What enforcing would change on the waiting clusters, identical diffs grouped',
    schemas.groupedDiffSchema,
  )
  getRolloutDiff(
    @PathTarget() target: ObjectName,
    @Query({ schema: schemas.diffQuerySchema }) query: DiffQuery,
  ): Promise<GroupedDiff> {
    return this.reader.diff(target, query);
  }
}
