import type { KubeObject } from '#api';
import type { ClusterReader } from '#compliance';
import { objectKeyOf } from '#protocol';

/** A reader's methods and nothing else, to build a port on. */
export function readsOf(reader: ClusterReader): ClusterReader {
  return {
    resolve: (...call) => reader.resolve(...call),
    get: (...call) => reader.get(...call),
    list: (...call) => reader.list(...call),
    schemaOf: (...call) => reader.schemaOf(...call),
    managedFields: (...call) => reader.managedFields(...call),
    dryRunUpdate: (...call) => reader.dryRunUpdate(...call),
  };
}

export function keyOf({ apiVersion, kind, metadata }: KubeObject): string {
  return objectKeyOf({ apiVersion, kind, ...metadata });
}
