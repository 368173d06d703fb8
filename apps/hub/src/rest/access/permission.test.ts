import 'reflect-metadata';
import { RequestMethod } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { expect, it } from 'vitest';
import { AppModule } from '../../app.module.js';
import { AccessGuard } from './access.guard.js';
import { PERMISSION } from './permission.js';

function controllersOf(module) {
  const listed = (key) => [
    ...(Reflect.getMetadata(key, module.module ?? module) ?? []),
    ...(module[key] ?? []),
  ];
  return [...listed('controllers'), ...listed('imports').flatMap(controllersOf)];
}

const routes = [...new Set(controllersOf(AppModule))].flatMap((controller) =>
  Object.getOwnPropertyNames(controller.prototype)
    .map((name) => Object.getOwnPropertyDescriptor(controller.prototype, name).value)
    .filter((handler) => handler && Reflect.hasMetadata('method', handler))
    .map((handler) => ({
      method: RequestMethod[Reflect.getMetadata('method', handler)],
      path: ['', Reflect.getMetadata('path', controller), Reflect.getMetadata('path', handler)]
        .join('/')
        .replace(/\/+/g, '/'),
      permission: Reflect.getMetadata(PERMISSION, handler),
    })),
);

it('has a permission declared on every route but the probes and the metrics', () => {
  const undeclared = routes.filter(({ permission }) => permission === undefined).map(({ path }) => path);
  expect(undeclared.sort()).toEqual(['/healthz', '/livez', '/metrics', '/readyz']);
});

it('opens no route of the API to strangers but its description', () => {
  const open = routes.filter(({ path, permission }) => path.startsWith('/api/') && permission === 'nothing');
  expect(open.map(({ path }) => path)).toEqual(['/api/v1/openapi.json']);
});

it('asks for a right to write on every route that changes something', () => {
  const writes = routes.filter(({ method }) => method !== 'GET');
  expect(writes).not.toHaveLength(0);
  for (const { path, permission } of writes) {
    const verb = expect.stringMatching(/^(create|update|patch|delete|expedite)$/);
    expect(permission, path).toEqual({ verb, resource: expect.anything() });
  }
});

it('refuses a route of the API that declares nothing', async () => {
  const context = {
    getHandler: () => function forgotten() {},
    switchToHttp: () => ({ getRequest: () => ({ route: { path: '/api/v1/forgotten' } }) }),
  };
  expect(await new AccessGuard(new Reflector()).canActivate(context)).toBe(false);
});
