import { Controller, Get, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { KINDS } from '#api';
import { REST_LIMITS, type Cluster, type ClusterDetail, type Page, type PageQuery } from '#steering';
import { clusterDetailSchema, clusterPageSchema, pageQuerySchema } from '#steering/schemas';
import { Costs, CurrentCaller, Needs, type Caller } from '../access/permission.js';
import { Answers } from '../http/openapi.js';
import { ClusterReader } from './cluster-reader.js';

@ApiTags('clusters')
@Controller('api/v1/clusters')
export class ClustersController {
  constructor(private readonly reader: ClusterReader) {}

  @Get()
  @Needs({ verb: 'list', resource: KINDS.ManagedCluster })
  @Answers('The fleet', clusterPageSchema)
  listClusters(@Query({ schema: pageQuerySchema }) query: PageQuery): Page<Cluster> {
    return this.reader.page(query);
  }

  @Get(':name')
  @Needs({ verb: 'get', resource: KINDS.PolicyRollout, filters: true })
  @Costs(REST_LIMITS.liveReadCost)
  @Answers(
    'One cluster: its heartbeat, its policies, why each applies and what it reports',
    clusterDetailSchema,
  )
  getCluster(@Param('name') name: string, @CurrentCaller() caller: Caller): Promise<ClusterDetail> {
    return this.reader.detail(name, caller);
  }
}
