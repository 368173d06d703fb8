import { Controller, Get, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { KINDS } from '#api';
import { CurrentCaller, Needs, type Caller } from '../access/permission.js';
import { Streams } from '../http/openapi.js';
import { PathTarget, type ObjectName } from '../http/targets.js';
import { READ_ROLLOUT } from '../rollouts/rollout.controller.js';
import { EventStreams } from './event-streams.js';
import { Feeds } from './feeds.js';

@ApiTags('streams')
@Controller('api/v1')
export class StreamsController {
  constructor(
    private readonly streams: EventStreams,
    private readonly feeds: Feeds,
  ) {}

  @Get('events')
  @Needs({ verb: 'list', resource: KINDS.PolicyRollout, filters: true })
  @Streams(
    'Follow every rollout that the caller may see',
    '`rollouts` first, then `changes`, `ping` and `end`.',
  )
  streamRollouts(
    @Req() request: Request,
    @Res() response: Response,
    @CurrentCaller() caller: Caller,
  ): Promise<void> {
    return this.streams.serve(request, response, caller, this.feeds.allRollouts());
  }

  @Get('namespaces/:namespace/rollouts/:name/events')
  @Needs(READ_ROLLOUT)
  @Streams(
    'Follow one rollout and its clusters',
    '`rollout` and `grid` first, then `update`, `cells`, `grid`, `ping` and `end`.',
  )
  streamRollout(
    @PathTarget() target: ObjectName,
    @Req() request: Request,
    @Res() response: Response,
    @CurrentCaller() caller: Caller,
  ): Promise<void> {
    return this.streams.serve(request, response, caller, this.feeds.oneRollout(target));
  }
}
