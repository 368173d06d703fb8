import { KINDS, type KubeObject, type Resource } from '#api';
import { Discovery } from '#kube';
import { inputsAreCurrent, type InputReader } from '#replica/inputs';
import type { Connection } from '../../connection.js';
import { ifAllowed } from '../../live-objects.js';
import { warn } from '../../output.js';
import type { HubReader } from './verdict.js';

/** Gives a reader for each look at the hub, whose requests take at most that many milliseconds. */
export function hubReader({ client, namespace }: Connection): (timeoutMs: number) => HubReader {
  const discovery = new Discovery(client);
  const warned = new Set<string>();

  const inputReader =
    (timeoutMs: number): InputReader =>
    async ({ apiVersion, kind, namespace, name, labelSelector }) => {
      const resource = await discovery.resolve(apiVersion, kind);
      if (resource === undefined) return [];
      const options = { metadataOnly: true, timeoutMs };
      const found = await ifAllowed(
        name === undefined
          ? client.list(resource, { namespace, labelSelector, ...options })
          : client.get(resource, { namespace, name }, options).then((object) => (object ? [object] : [])),
      );
      const what = name === undefined ? `list ${resource.plural}` : `get ${kind} ${name}`;
      if (found === undefined && !warned.has(what)) {
        warn(`you may not ${what}, so a very recent change there could be missed`);
        warned.add(what);
      }
      return found?.map(({ metadata }) => metadata);
    };

  return (timeoutMs) => {
    const get = <T extends KubeObject>(resource: Resource, name: string): Promise<T | undefined> =>
      client.get<T>(resource, { namespace, name }, { timeoutMs });
    return {
      policy: (name) => get(KINDS.Policy, name),
      policySet: (name) => get(KINDS.PolicySet, name),
      rollout: (name) => get(KINDS.PolicyRollout, name),
      inputsAreCurrent: (inputs) => inputsAreCurrent(inputs, inputReader(timeoutMs)),
    };
  };
}
