import {
  ForbiddenException,
  HttpException,
  Injectable,
  ServiceUnavailableException,
  type CanActivate,
  type ExecutionContext,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request, Response } from 'express';
import { REST_LIMITS } from '#steering';
import { HubCache } from '../../cache/hub-cache.js';
import { Standstill } from '../../health/standstill.js';
import { Authentication } from './authentication.js';
import { Authorization } from './authorization.js';
import { COST, PERMISSION, targetOf, type ApiRequest, type Permission } from './permission.js';
import { RateLimit } from './rate-limit.js';

/** Holds every route to the permission that it declares. */
@Injectable()
export class AccessGuard implements CanActivate {
  readonly #requests = new RateLimit(REST_LIMITS.requestBurst, REST_LIMITS.requestsPerSecond);

  constructor(
    private readonly reflector: Reflector,
    private readonly authentication: Authentication,
    private readonly authorization: Authorization,
    private readonly cache: HubCache,
    private readonly standstill: Standstill,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const request = context.switchToHttp().getRequest<ApiRequest>();
    const permission = this.reflector.get<Permission | undefined>(PERMISSION, context.getHandler());
    if (permission === undefined) return !(request.route as { path: string }).path.startsWith('/api/');
    if (permission === 'nothing') return true;

    const response = context.switchToHttp().getResponse<Response>();
    response.set({ 'Cache-Control': 'no-store', 'X-Content-Type-Options': 'nosniff' });
    if (!['GET', 'HEAD'].includes(request.method) && isCrossOrigin(request)) {
      throw new ForbiddenException("A browser may give orders only from the hub's own pages.");
    }
    const caller = (request.caller = await this.authentication.callerOf(request));
    if (
      !this.#requests.spend(
        caller.username,
        this.reflector.get<number | undefined>(COST, context.getHandler()),
      )
    ) {
      throw new HttpException(`Each user may make ${REST_LIMITS.requestsPerSecond} requests a second.`, 429);
    }
    const target = targetOf(request);
    if (permission !== 'token' && !permission.filters)
      await this.authorization.require(caller, permission, target);
    // An empty cache would pass for a hub with no rollouts.
    if (this.cache.hasSynced) return true;
    const { reason } = this.standstill;
    throw new ServiceUnavailableException(
      reason ? `The hub cannot start work: ${reason}.` : 'The hub is still starting.',
    );
  }
}

/** Behind a proxy that turns a cookie into a token, any other site could otherwise post in the user's name. */
function isCrossOrigin(request: Request): boolean {
  const site = request.get('sec-fetch-site');
  if (site !== undefined) return site !== 'same-origin' && site !== 'none';
  const origin = request.get('origin');
  const host = request.get('x-forwarded-host') ?? request.get('host');
  return origin !== undefined && URL.parse(origin)?.host !== host;
}
