import { isKind, KINDS, type KubeObject, type Resource } from '#api';
import { refusalFor, type ClusterPort, type ManagedFields } from '#compliance';
import { Discovery, isNotServed, KubeError, type KubeClient } from '#kube';
import { sleep, systemClock } from '#scheduling';
import { Schemas } from './schemas.js';

/** How long after we create a CRD its kind may still be missing from discovery. */
const ESTABLISHING_MS = 3000;
const STRICT = { fieldValidation: 'Strict' } as const;

/** A cluster as it is now: every call is a request, and nothing is watched. */
export function directCluster(
  client: KubeClient,
  discovery = new Discovery(client),
  clock = systemClock,
): ClusterPort {
  const schemas = new Schemas(client, clock);
  let establishedByMs = 0;

  async function ask<T>(resource: Resource, request: Promise<T>): Promise<T> {
    try {
      return await request;
    } catch (error) {
      // The CRD went away after the kind was resolved. The next evaluation will find that out.
      if (isNotServed(error)) discovery.forget(resource.apiVersion);
      if (isNotServed(error) || !(error instanceof KubeError)) throw error;
      if (error.status >= 500) throw withoutContent(error, resource);
      throw refusalFor(error) ?? error;
    }
  }

  return {
    async resolve(apiVersion, kind) {
      for (;;) {
        const resource = await discovery.resolve(apiVersion, kind);
        if (resource || clock.monotonic() > establishedByMs) return resource;
        await sleep(clock, 100);
      }
    },
    schemaOf: (resource) => schemas.of(resource),
    get: (resource, name, namespace) => ask(resource, client.get(resource, { name, namespace })).then(slim),
    list: async (resource, namespace, options) =>
      (await ask(resource, client.list(resource, { ...options, namespace }))).map(slim),
    async managedFields(resource, { metadata }) {
      const object = await ask(resource, client.get(resource, metadata, { metadataOnly: true }));
      return (object?.metadata.managedFields ?? []) as ManagedFields[];
    },
    dryRunUpdate: (resource, object) =>
      ask(resource, client.update(resource, object, { ...STRICT, dryRun: true })).then(slim),
    async create(resource, object, options) {
      const created = await ask(resource, client.create(resource, object, { ...STRICT, ...options }));
      if (isKind(created, KINDS.CustomResourceDefinition))
        establishedByMs = clock.monotonic() + ESTABLISHING_MS;
      return slim(created);
    },
    update: (resource, object) => ask(resource, client.update(resource, object, STRICT)).then(slim),
    async delete(resource, { metadata }) {
      await ask(resource, client.delete(resource, metadata, { preconditions: { uid: metadata.uid } }));
    },
  };
}

/** `managedFields` is often half of an object, and a PUT without it leaves the stored value alone. */
function slim<T extends KubeObject | undefined>(object: T): T {
  if (!object) return object;
  const { managedFields, ...metadata } = object.metadata;
  return { ...object, metadata };
}

/** A server's failure may quote the object, secrets included, and this text goes into logs and reports. */
function withoutContent({ status, reason, message }: KubeError, { plural }: Resource): KubeError {
  const webhook = /webhook "[\w.-]+"/.exec(message)?.[0];
  const text = `the API server answered ${status} (${reason}) for ${plural}${webhook ? `, at ${webhook}` : ''}`;
  return new KubeError(text, status, reason);
}
