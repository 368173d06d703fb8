import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Identity } from '#steering';
import { identitySchema } from '#steering/schemas';
import { Standstill } from '../../health/standstill.js';
import { Answers } from '../http/openapi.js';
import { CurrentCaller, Needs, type Caller } from './permission.js';

@ApiTags('meta')
@Controller('api/v1')
export class IdentityController {
  constructor(private readonly standstill: Standstill) {}

  @Get('whoami')
  @Needs('token')
  @Answers("Who the token belongs to, and the hub's time", identitySchema)
  whoAmI(@CurrentCaller() { username, groups = [] }: Caller): Identity {
    return { username, groups, standstill: this.standstill.reason, now: new Date().toISOString() };
  }
}
