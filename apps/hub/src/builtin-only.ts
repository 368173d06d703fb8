import type { FactoryProvider, Type } from '@nestjs/common';
import { HUB_OPTIONS, type HubOptions } from './options.js';

/** Provides a service unless `--placement external` leaves its work to Open Cluster Management's controllers. */
export function builtinOnly(service: Type): FactoryProvider {
  const tokens = (Reflect.getMetadata('self:paramtypes', service) ?? []) as {
    index: number;
    param: symbol;
  }[];
  const dependencies = (Reflect.getMetadata('design:paramtypes', service) as Type[]).map(
    (type, at) => tokens.find(({ index }) => index === at)?.param ?? type,
  );
  return {
    provide: service,
    inject: [HUB_OPTIONS, ...dependencies],
    useFactory: ({ placement }: HubOptions, ...injected: unknown[]): unknown =>
      placement === 'builtin' ? new service(...injected) : null,
  };
}
