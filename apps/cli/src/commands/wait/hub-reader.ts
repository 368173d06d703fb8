import { KINDS, type KubeObject, type Resource } from '#api';
import { Discovery } from '#kube';
import { InputChecker } from '#replica/input-checker';
import { liveInputReader, type InputReader } from '#replica/inputs';
import type { Connection } from '../../connection.js';
import { warn } from '../../output.js';
import type { HubReader } from './verdict.js';

/** Gives a reader for each look at the hub, which waits at most that long for a policy or a record. */
export function hubReader({ client, namespace }: Connection): (timeoutMs: number) => HubReader {
  const discovery = new Discovery(client);
  const warned = new Set<string>();

  const readLive = liveInputReader({
    client,
    resolve: (apiVersion, kind) => discovery.resolve(apiVersion, kind),
  });
  const readInput: InputReader = async (target) => {
    const found = await readLive(target);
    const what =
      target.name === undefined ? `list ${target.kind} objects` : `read ${target.kind} ${target.name}`;
    if (found === undefined && !warned.has(what)) {
      warn(`you may not ${what}, so a very recent change there could be missed`);
      warned.add(what);
    }
    return found;
  };
  const checker = new InputChecker(readInput);

  return (timeoutMs) => {
    const get = <T extends KubeObject>(resource: Resource, name: string): Promise<T | undefined> =>
      client.get<T>(resource, { namespace, name }, { timeoutMs });
    return {
      policy: (name) => get(KINDS.Policy, name),
      policySet: (name) => get(KINDS.PolicySet, name),
      rollout: (name) => get(KINDS.PolicyRollout, name),
      inputsAreCurrent: (inputs) => checker.areCurrent(inputs, performance.now()),
    };
  };
}
