import { applyDecorators, createParamDecorator, SetMetadata } from '@nestjs/common';
import { ApiBearerAuth, ApiExtension } from '@nestjs/swagger';
import type { Request } from 'express';
import { groupOf, type Resource } from '#api';
import type { ObjectRef } from '#kube';
import { nameSchema, namespaceSchema } from '#steering/schemas';
import { parsed } from '../http/validation.js';

export interface Right {
  verb: 'get' | 'list' | 'patch' | 'create' | 'update' | 'delete' | 'expedite';
  resource: Resource;
}

/**
 * A right is checked for the namespace and name in the route's path. With `filters`, any valid token is let
 * in, and the route itself leaves out whatever the caller lacks that right on.
 */
export type Permission = 'nothing' | 'token' | (Right & { filters?: boolean });

export const PERMISSION = Symbol('Permission');
export const COST = Symbol('Cost');

/** Declares what a route needs. One under /api that declares nothing is refused to everyone. */
export function Needs(permission: Permission): MethodDecorator {
  const token = permission === 'nothing' ? [] : [ApiBearerAuth()];
  return applyDecorators(
    SetMetadata(PERMISSION, permission),
    ApiExtension('x-permission', inWords(permission)),
    ...token,
  );
}

/** Makes a route count for this many requests against the caller's rate. */
export function Costs(requests: number): MethodDecorator {
  return SetMetadata(COST, requests);
}

export function inWords(permission: Permission): string {
  if (typeof permission === 'string') return permission;
  const { verb, resource, filters } = permission;
  return `${filters ? 'token; shows only what it may ' : ''}${verb} ${resource.plural}.${groupOf(resource.apiVersion)}`;
}

/** Who a token belongs to, as TokenReview gives it. */
export interface Caller {
  username: string;
  uid?: string;
  groups?: string[];
  extra?: Record<string, string[]>;
}

export interface ApiRequest extends Request {
  caller?: Caller;
}

export const CurrentCaller = createParamDecorator(
  (_: unknown, context) => context.switchToHttp().getRequest<ApiRequest>().caller,
);

/** What a route's path names. */
export function targetOf({ params: { namespace, name } }: Request): Partial<ObjectRef> {
  return {
    namespace: parsed(namespaceSchema.optional(), namespace, 'namespace'),
    name: parsed(nameSchema.optional(), name, 'name'),
  };
}
