import {
  LAST_STAGE,
  selectorProblem,
  type FleetStrategy,
  type RolloutStrategy,
  type StrategySetting,
} from '#api';
import { parseCount, resolveCount } from './count.js';
import { closedBy, groupsNamedBy, readStrategy, type Strategy } from './strategy.js';
import { fieldsOf, tighten, type OwnGroups } from './tightening.js';

const FLEET_DEFAULTS = { waitingClusters: 'Preview', removal: 'Staged' } as const;
const VALUE_LENGTH = 300;

const AS_NAMED: OwnGroups = { expand: (names) => [...names], leading: [] };

/** The fleet's strategy, made stricter by the policy's own. Under Default, a policy that has its own gets none. */
export function strategyInEffect(
  given: RolloutStrategy | undefined,
  fleetStrategy: FleetStrategy | undefined,
  groups = AS_NAMED,
): Strategy {
  const own = readStrategy(given);
  if (!fleetStrategy) return own;
  const fleet = readFleetStrategy(fleetStrategy);
  if (fleet.problem || !given) return fleet;
  if (own.problem) {
    // It releases nothing, but a removal needs no release, and must stay within the fleet's terms.
    const stagedRemoval = own.stagedRemoval || fleet.stagedRemoval;
    return { ...own, stagedRemoval, maxRemovals: fleet.maxRemovals, fleet: fleet.fleet };
  }
  const { strategy, counted } = tighten(fleet, own, groups);
  const { name = '', mode = '', settings = [] } = fleet.fleet ?? {};
  const owns = settingsOf(given, 'Policy')
    .filter(
      (setting) => !settings.some(({ name, value }) => name === setting.name && value === setting.value),
    )
    .map((setting) => (counted.has(setting.name) ? setting : { ...setting, overruled: true }));
  return { ...strategy, fleet: { name, mode, settings: [...settings, ...owns] } };
}

const known = new WeakMap<FleetStrategy, Strategy>();

/** Trusts nothing. One that makes no sense releases nothing of any policy that it may select. */
export function readFleetStrategy(fleetStrategy: FleetStrategy): Strategy {
  const strategy = known.get(fleetStrategy) ?? parse(fleetStrategy);
  known.set(fleetStrategy, strategy);
  return strategy;
}

function parse({ metadata: { name }, spec }: FleetStrategy): Strategy {
  const { mode, stages, rolloutStrategy: given } = spec ?? {};
  const written = { ...FLEET_DEFAULTS, ...given };
  const strategy = readStrategy(written);
  const defaults = settingsOf(FLEET_DEFAULTS, 'Default').filter(
    (setting) => !(setting.name in (given ?? {})),
  );
  const fleet = { name, mode: String(mode), settings: [...settingsOf(given, 'FleetStrategy'), ...defaults] };
  const problem = strategy.problem ?? problemOf(spec, strategy);
  return problem
    ? { ...closedBy(`FleetStrategy ${name}: ${problem}`, FLEET_DEFAULTS), fleet }
    : { ...strategy, stages, fleet };
}

function problemOf(spec: FleetStrategy['spec'] | undefined, strategy: Strategy): string | undefined {
  if (!spec?.rolloutStrategy) return 'spec.rolloutStrategy: is missing';
  if (spec.mode !== 'Required' && spec.mode !== 'Default') return 'spec.mode: must be Required or Default';
  for (const field of ['namespaceSelector', 'policySelector'] as const) {
    const problem = selectorProblem(spec[field]);
    if (problem) return `spec.${field}: ${problem}`;
  }
  return spec.stages && stagesProblem(spec.stages, strategy);
}

function stagesProblem(stages: NonNullable<Strategy['stages']>, strategy: Strategy): string | undefined {
  if (strategy.type === 'All') return 'spec.rolloutStrategy.type: All has no order for stages to give';
  const names = [...stages.map(({ name }) => name), LAST_STAGE];
  for (const [index, { name, clusterSelector, waveSizes = [] }] of stages.entries()) {
    const field = `spec.stages[${index}]`;
    if (!name || names.lastIndexOf(name) !== index)
      return `${field}.name: "${name}" is taken; choose another`;
    const problem = clusterSelector ? selectorProblem(clusterSelector) : 'is missing';
    if (problem) return `${field}.clusterSelector: ${problem}`;
    if (waveSizes.some((size) => resolveCount(parseCount(size) ?? { clusters: 0 }, 1) === 0))
      return `${field}.waveSizes: each must be a count from 1, or a percentage from 1% to 100%`;
  }
  const mandatory = strategy.mandatory.map(
    ({ groupName, groupIndex = 0 }) => groupName ?? names[groupIndex] ?? `${groupIndex}`,
  );
  const unknown = [...groupsNamedBy(strategy), ...mandatory].find((name) => !names.includes(name));
  return unknown && `spec.rolloutStrategy: names "${unknown}", and the stages are ${names.join(', ')}`;
}

function settingsOf(written: RolloutStrategy | undefined, from: StrategySetting['from']): StrategySetting[] {
  return fieldsOf(written).map(([name, value]) => ({
    name,
    value: (typeof value === 'string' ? value : JSON.stringify(value)).slice(0, VALUE_LENGTH),
    from,
  }));
}
