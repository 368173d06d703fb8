import { digest } from '#api';
import type { KubeObject, ObjectMeta, Resource, RolloutInput } from '#api';

/** An object, or with no name a collection. */
export type InputTarget = Omit<RolloutInput, 'version'>;

type Versioned = Pick<ObjectMeta, 'uid' | 'generation' | 'resourceVersion'>;

/**
 * Reads from the API server, past any cache, the metadata of what a target names: none, one or many.
 * Undefined means that it cannot be checked, because the caller may not read it.
 */
export type InputReader = (target: InputTarget) => Promise<readonly Versioned[] | undefined>;

/** The `version` of an input that consists of these objects. */
export function inputVersion(target: InputTarget, objects: readonly Versioned[]): string {
  if (target.name !== undefined && objects.length <= 1) return objects[0]?.resourceVersion ?? '';
  // Only an override's spec counts, and its status is the hub's own doing.
  const bySpec = target.kind === 'PolicyOverride';
  const versions = objects.map((each) => `${each.uid} ${bySpec ? each.generation : each.resourceVersion}`);
  return versions.length === 0 ? '' : digest(versions.sort());
}

/** As much of a `KubeClient` and its `Discovery` as it takes to check inputs. */
export interface InputServer {
  resolve(apiVersion: string, kind: string): Promise<Resource | undefined>;
  client: {
    get(
      resource: Resource,
      ref: { namespace?: string; name: string },
      options: { metadataOnly: true },
    ): Promise<KubeObject | undefined>;
    list(
      resource: Resource,
      options: Pick<InputTarget, 'namespace' | 'labelSelector'> & {
        fieldSelector?: string;
        metadataOnly: true;
      },
    ): Promise<KubeObject[]>;
  };
}

/** Asks for metadata alone, so that no Secret's data is sent. */
export function liveInputReader(server: InputServer): InputReader {
  const metadataOnly = true;
  return async ({ apiVersion, kind, namespace, name, labelSelector }) => {
    const resource = await server.resolve(apiVersion, kind);
    if (!resource) return [];
    try {
      if (name !== undefined && (namespace !== undefined || !resource.namespaced)) {
        const object = await server.client.get(resource, { namespace, name }, { metadataOnly });
        return object ? [object.metadata] : [];
      }
      const selection = { namespace, labelSelector, fieldSelector: nameSelector(name) };
      return (await server.client.list(resource, { ...selection, metadataOnly })).map(
        (each) => each.metadata,
      );
    } catch (error) {
      if ((error as { status?: number }).status === 403) return undefined;
      throw error;
    }
  };
}

/** The field selector for objects of one name. */
export function nameSelector(name: string | undefined): string | undefined {
  return name === undefined ? undefined : `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
}
