import { Controller, Get, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Response } from 'express';
import { z } from 'zod';
import { KINDS } from '#api';
import { REST_LIMITS, type Fleet } from '#steering';
import { fleetCsv } from '#steering/fleet-export';
import { fleetExportQuerySchema, fleetQuerySchema, fleetSchema } from '#steering/schemas';
import type { FleetExportQuery, FleetQuery } from '#steering/schemas';
import { Costs, CurrentCaller, Needs, type Caller } from '../access/permission.js';
import { cursorIn, linkToNext, tokenOf } from '../audit/cursor.js';
import { Answers, AnswersCsv } from '../http/openapi.js';
import { FleetReader } from './fleet-reader.js';

/** The last cluster of the page before. */
const cursorSchema = z.tuple([z.string().min(1)]);

@ApiTags('clusters')
@Controller('api/v1/fleet')
export class FleetController {
  constructor(private readonly reader: FleetReader) {}

  @Get()
  @Needs({ verb: 'list', resource: KINDS.ManagedCluster })
  @Costs(REST_LIMITS.liveReadCost)
  @Answers('Clusters with their compliance, health and agent, counted and worst first', fleetSchema)
  getFleet(
    @CurrentCaller() caller: Caller,
    @Query({ schema: fleetQuerySchema }) query: FleetQuery,
  ): Promise<Fleet> {
    return this.reader.page(caller, query, new Date());
  }

  @Get('export')
  @Needs({ verb: 'list', resource: KINDS.ManagedCluster })
  @Costs(REST_LIMITS.liveReadCost)
  @AnswersCsv('The matching clusters, or their verdicts, by name')
  async exportFleet(
    @CurrentCaller() caller: Caller,
    @Query({ schema: fleetExportQuerySchema }) query: FleetExportQuery,
    @Res() response: Response,
  ): Promise<void> {
    const now = new Date();
    const [after] = query.continue ? cursorIn(query.continue, cursorSchema) : [''];
    const survey = await this.reader.survey(caller, query, now);
    const { text, last } = fleetCsv(survey, query, after, now.toISOString());
    linkToNext(response, query, last && tokenOf([last]));
    response.type('text/csv').send(text);
  }
}
