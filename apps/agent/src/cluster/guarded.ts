import type { KubeObject } from '#api';
import type { ClusterPort } from '#compliance';
import { objectKey } from '#kube';

/** Ends a pass whose spec has been replaced. It is no fault: the new spec gets a pass of its own. */
export class Superseded extends Error {
  constructor() {
    super('the policy changed while it was being enforced');
  }
}

/** A port that asks before each write, so that a policy which is downgraded midway writes nothing more. */
export function guarded(port: ClusterPort, mayWrite: () => boolean): ClusterPort {
  const keyOf = ({ kind, metadata }: KubeObject): string => `${kind} ${objectKey(metadata)}`;
  // A recreation is always finished. Stopping halfway would lose the object.
  const deleted = new Set<string>();
  return {
    resolve: (...call) => port.resolve(...call),
    schemaOf: (...call) => port.schemaOf(...call),
    get: (...call) => port.get(...call),
    list: (...call) => port.list(...call),
    managedFields: (...call) => port.managedFields(...call),
    dryRunUpdate: (...call) => port.dryRunUpdate(...call),
    async create(resource, object, options) {
      if (!mayWrite() && !deleted.has(keyOf(object))) throw new Superseded();
      return port.create(resource, object, options);
    },
    async update(resource, object) {
      if (!mayWrite()) throw new Superseded();
      return port.update(resource, object);
    },
    async delete(resource, object) {
      if (!mayWrite()) throw new Superseded();
      deleted.add(keyOf(object));
      return port.delete(resource, object);
    },
  };
}
