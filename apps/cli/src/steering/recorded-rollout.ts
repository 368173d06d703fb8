import type { PolicyRollout } from '#api';
import { Targeting, type HubObjects, type Rollout } from '#targeting';

/**
 * The rollout under the FleetStrategy that its record names. Choosing one anew would take the namespace's labels,
 * which few may read. If that one is not among the objects, `wavesKnown` is false.
 */
export function recordedRollout(
  objects: HubObjects,
  { metadata: { namespace = '', name }, status }: PolicyRollout,
): { rollout: Rollout | undefined; wavesKnown: boolean } {
  const named = status?.fleetStrategy?.name;
  const strategies = objects
    .fleetStrategies()
    .filter(({ metadata }) => metadata.name === named)
    .map((strategy) => ({ ...strategy, spec: { ...strategy.spec, namespaceSelector: undefined } }));
  return {
    rollout: new Targeting({ ...objects, fleetStrategies: () => strategies }, namespace).rollout(name),
    wavesKnown: named === undefined || strategies.length > 0,
  };
}
