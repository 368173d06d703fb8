import { createParamDecorator } from '@nestjs/common';
import { ApiParam } from '@nestjs/swagger';
import type { Request } from 'express';
import type { Resource } from '#api';
import { SteeringError } from '#steering';

export interface ObjectName {
  namespace: string;
  name: string;
}

const pathParameter =
  (name: string): ParameterDecorator =>
  (controller, method) => {
    const descriptor = method === undefined ? undefined : Object.getOwnPropertyDescriptor(controller, method);
    if (method && descriptor) ApiParam({ name, type: String })(controller, method, descriptor);
  };

/** The namespace and name in a route's path, which the guard has already checked. */
export const PathTarget = createParamDecorator(
  (_: unknown, context) => ({ ...context.switchToHttp().getRequest<Request>().params }),
  [pathParameter('namespace'), pathParameter('name')],
);

export function found<T>(object: T | undefined, resource: Resource, target: Partial<ObjectName>): T {
  if (object === undefined) throw notFound(resource, target);
  return object;
}

export function notFound({ kind }: Resource, { namespace, name }: Partial<ObjectName>): SteeringError {
  const where = namespace ? ` in namespace ${namespace}` : '';
  const hint = kind === 'PolicyRollout' ? ' A rollout is named policy-<name> or policyset-<name>.' : '';
  return new SteeringError('not-found', `There is no ${kind} "${name}"${where}.${hint}`);
}
