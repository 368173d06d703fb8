import { Controller, Get, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Response } from 'express';
import { Readiness } from './readiness.js';

@ApiExcludeController()
@Controller()
export class HealthController {
  constructor(private readonly readiness: Readiness) {}

  /** Depends on nothing: a restart would not bring back an API server or a Redis. */
  @Get('healthz')
  alive(@Res() response: Response): void {
    response.type('text').send('ok\n');
  }

  @Get('readyz')
  ready(@Res() response: Response): void {
    const problems = this.readiness.problems();
    response.status(problems.length === 0 ? 200 : 503);
    response.type('text').send(`${problems.join('\n') || 'ok'}\n`);
  }
}
