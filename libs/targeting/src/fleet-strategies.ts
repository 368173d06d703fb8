// Which FleetStrategy governs a rollout.
import { compareNames, digest, matchesSelector, selectorProblem } from '#api';
import type { FleetStrategy, KubeObject, LabelSelector, Policy, PolicySet } from '#api';
import type { Requirement } from '#planner';
import type { HubObjects } from './hub-objects.js';

type Labels = KubeObject['metadata']['labels'];

/**
 * Required beats Default, and then the first by name.
 *
 * @param roots A set is selected through any of its members too, or it would be a way around the rule.
 */
export function governingStrategy(
  objects: HubObjects,
  owner: Policy | PolicySet,
  roots: readonly Policy[],
): FleetStrategy | undefined {
  return coveringStrategies(objects, owner)
    .filter(
      (strategy) =>
        (isRequired(strategy) || !owner.spec.rolloutStrategy) && selects(strategy, [owner, ...roots]),
    )
    .sort(
      (a, b) =>
        Number(isRequired(b)) - Number(isRequired(a)) || compareNames(a.metadata.name, b.metadata.name),
    )[0];
}

export function requirementOf(strategy: FleetStrategy | undefined, own: string): Requirement | undefined {
  return strategy && isRequired(strategy)
    ? { name: strategy.metadata.name, selector: selectorOf(strategy), own }
    : undefined;
}

/** Whether that FleetStrategy is as it was, and only the policies' labels keep it from selecting them. */
export function evades(
  objects: HubObjects,
  { name, selector }: Requirement,
  owner: Policy | PolicySet,
  roots: readonly Policy[],
): boolean {
  const strategy = coveringStrategies(objects, owner).find(({ metadata }) => metadata.name === name);
  return (
    strategy !== undefined &&
    isRequired(strategy) &&
    selectorOf(strategy) === selector &&
    !selects(strategy, [owner, ...roots])
  );
}

function coveringStrategies(
  objects: HubObjects,
  { metadata: { namespace = '' } }: KubeObject,
): FleetStrategy[] {
  const labels = {
    ...objects.namespace(namespace)?.metadata.labels,
    'kubernetes.io/metadata.name': namespace,
  };
  return objects.fleetStrategies().filter(({ spec }) => mayMatch(spec?.namespaceSelector, labels));
}

function selects({ spec }: FleetStrategy, owners: readonly KubeObject[]): boolean {
  return owners.some(({ metadata }) => mayMatch(spec?.policySelector, metadata.labels));
}

/** Nobody can tell whom a malformed selector was meant for, so it takes in all. */
function mayMatch(selector: LabelSelector | undefined, labels: Labels): boolean {
  return matchesSelector(selector, labels) || selectorProblem(selector) !== undefined;
}

function isRequired({ spec }: FleetStrategy): boolean {
  return spec?.mode !== 'Default';
}

function selectorOf({ spec }: FleetStrategy): string {
  return digest([spec?.policySelector]).slice(0, 8);
}
