import { Controller, Get, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Response } from 'express';
import { Readiness } from './readiness.js';

@ApiExcludeController()
@Controller()
export class HealthController {
  constructor(private readonly readiness: Readiness) {}

  /** Depends on nothing: a restart would not bring back an API server or a Redis. */
  @Get('livez')
  alive(@Res() response: Response): void {
    answer(response, true, []);
  }

  /** It may be someone's liveness probe, so a server that is merely away shows in the text alone. */
  @Get('healthz')
  healthy(@Res() response: Response): void {
    answer(response, !this.readiness.hasFault, this.readiness.problems());
  }

  @Get('readyz')
  ready(@Res() response: Response): void {
    const problems = this.readiness.problems();
    answer(response, problems.length === 0, problems);
  }
}

function answer(response: Response, ok: boolean, problems: string[]): void {
  response.status(ok ? 200 : 503);
  response.type('text').send(`${problems.join('\n') || 'ok'}\n`);
}
