import { isKind, KINDS, type FleetStrategy, type KubeObject, type Policy, type Resource } from '#api';
import { Discovery, isNotServed } from '#kube';
import { readFleetStrategy } from '#planner';
import { InputChecker } from '#replica/input-checker';
import { liveInputReader, type InputReader } from '#replica/inputs';
import { governingStrategy, hubObjectsFrom } from '#targeting';
import type { Connection } from '../../connection.js';
import { ifAllowed } from '../../live-objects.js';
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

  const fleetProblem: HubReader['fleetProblem'] = async (owners, record) => {
    const strategies = await ifAllowed(client.list<FleetStrategy>(KINDS.FleetStrategy)).catch(
      (error: unknown) => {
        if (isNotServed(error)) return [];
        throw error;
      },
    );
    if (strategies === undefined && record.fleetStrategy && !warned.has('strategies')) {
      warn('you may not list FleetStrategy objects, so a very recent change there could be missed');
      warned.add('strategies');
    }
    const [owner] = owners;
    if (!strategies?.length || !owner) return strategies && '';
    const home = await ifAllowed(client.get(KINDS.Namespace, { name: namespace }, { metadataOnly: true }));
    const roots = owners.filter((each): each is Policy => isKind(each, KINDS.Policy));
    // Without the namespace's labels, only the record tells which one it is.
    const governing = home
      ? governingStrategy(
          hubObjectsFrom([...strategies, { ...home, apiVersion: 'v1', kind: 'Namespace' }]),
          owner,
          roots,
        )
      : strategies.find(({ metadata }) => metadata.name === record.fleetStrategy?.name);
    return (governing && readFleetStrategy(governing).problem) ?? '';
  };

  return (timeoutMs) => {
    const get = <T extends KubeObject>(resource: Resource, name: string): Promise<T | undefined> =>
      client.get<T>(resource, { namespace, name }, { timeoutMs });
    return {
      policy: (name) => get(KINDS.Policy, name),
      policySet: (name) => get(KINDS.PolicySet, name),
      rollout: (name) => get(KINDS.PolicyRollout, name),
      fleetProblem,
      inputsAreCurrent: (inputs) => checker.areCurrent(inputs, performance.now()),
    };
  };
}
