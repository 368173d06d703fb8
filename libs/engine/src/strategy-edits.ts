import { digest, selectorProblem, type FleetStrategy, type Policy, type PolicySet } from '#api';
import { Targeting, type HubObjects } from '#targeting';
import { rolloutKey } from './keys.js';
import type { Ports } from './ports.js';

/**
 * The policies and sets for which an edit of a FleetStrategy changes anything. The others cost one match of its
 * selectors. Call it once the cache shows the edit.
 */
export function affectedByEdit(
  { desired: { cached }, records }: Pick<Ports, 'desired' | 'records'>,
  objects: HubObjects,
  name: string,
  previous: FleetStrategy | undefined,
): (Policy | PolicySet)[] {
  const others = objects.fleetStrategies().filter(({ metadata }) => metadata.name !== name);
  const before = { ...objects, fleetStrategies: () => (previous ? [...others, previous] : others) };
  const isAffected = (kind: 'Policy' | 'PolicySet', owner: Policy | PolicySet): boolean => {
    const { namespace = '' } = owner.metadata;
    const [was, is] = [before, objects].map((each) => new Targeting(each, namespace).fleetStrategyOf(owner));
    const { required } =
      records.get(rolloutKey(namespace, kind, owner.metadata.name))?.status?.bookkeeping ?? {};
    // One that has dropped the label which selected it is held until this very FleetStrategy changes.
    return termsOf(was) !== termsOf(is) || (required?.name === name && is?.metadata.name !== name);
  };
  return [
    ...cached.Policy.list().filter((root) => isAffected('Policy', root)),
    ...cached.PolicySet.list().filter((set) => isAffected('PolicySet', set)),
  ];
}

/** Which other namespaces it covers is nothing to a policy that it governs. */
function termsOf(strategy: FleetStrategy | undefined): string | undefined {
  return (
    strategy &&
    digest([
      strategy.metadata.name,
      { ...strategy.spec, namespaceSelector: undefined },
      selectorProblem(strategy.spec?.namespaceSelector),
    ])
  );
}
