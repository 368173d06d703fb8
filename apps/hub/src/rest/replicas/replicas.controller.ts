import { Controller, Get, Inject, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Response } from 'express';
import { KINDS, stringifyJson } from '#api';
import { replicaPageSchema, replicaQuerySchema, type ReplicaQuery } from '#steering/schemas';
import type { DatabaseSide } from '../../database/database-side.js';
import { DATABASE_SIDE } from '../../transport/transport.module.js';
import { Authorization } from '../access/authorization.js';
import { CurrentCaller, Needs, type Caller } from '../access/permission.js';
import { Answers } from '../http/openapi.js';

const LIST_POLICIES = { verb: 'list', resource: KINDS.Policy } as const;

@ApiTags('clusters')
@Controller('api/v1')
export class ReplicasController {
  constructor(
    private readonly authorization: Authorization,
    @Inject(DATABASE_SIDE) private readonly database: DatabaseSide | null,
  ) {}

  /** It takes the right that kubectl would need if these were objects in the clusters' namespaces. */
  @Get('gateway-replicas')
  @Needs({ ...LIST_POLICIES, filters: true })
  @Answers('The replicas that are in the database, where kubectl cannot see them', replicaPageSchema)
  async listGatewayReplicas(
    @CurrentCaller() caller: Caller,
    @Query({ schema: replicaQuerySchema }) query: ReplicaQuery,
    @Res() response: Response,
  ): Promise<void> {
    const { cluster, policies } = query;
    await this.authorization.require(caller, LIST_POLICIES, { namespace: cluster });
    const page = await this.database?.transport.rows.readPage(
      { cluster, policies: policies?.split(',') },
      query.continue,
    );
    // A spec may hold integers that only this keeps exact.
    response.type('json').send(stringifyJson(page ?? { items: [] }));
  }
}
